# shellcheck shell=sh
# gpulog-run says where a program with no gpulog in it prints, is refused, fails or hangs.
. "$SOURCE/tests/run/common.sh"

export TRITON_CACHE_DIR="$work/triton" TMPDIR="$work/tmp"
mkdir tmp

# line_of FILE COMMENT
line_of() {
  echo "$1:$(grep -n "$2\$" "$here/$1" | cut -d : -f 1)"
}

# The host's line. Some versions of addr2line lose the name of nvcc's main file.
launched_from() {
  grep -qE "launched from: (failing.cu:|line )$(line_of failing.cu "$1" | cut -d : -f 2) in " said ||
    fail "it was not launched from $1: $(cat said)"
}

compile() {
  nvcc -arch=native -lineinfo -g "$here/failing.cu" -o failing
}

# in_python CASE OPTION...
in_python() {
  python3 -c 'import triton' || missing Triton
  name=$1
  shift
  refused gpulog-run --file run.gpulog "$@" python3 "$here/failing.py" "$name"
  lacks said "it went on 1"
  gpulog-dump --findings run.gpulog >findings || true
  for file in said findings; do
    contains $file "launched from: $(line_of failing.py "# $name fails") in $name"
  done
}

case $1 in
assert)
  compile
  gpulog-run ./failing assert >printed 2>said
  contains said "error 710"
  contains said "assert: \`row < rows\` at $(line_of failing.cu '// the assert')"
  contains said "failed in: 15384 threads of 61 blocks"
  contains said "block 3 thread 232, whose last lines were:"
  contains said "      row 1000 of 1000"
  contains said "kernel: lookup<<<(64, 1, 1), (256, 1, 1)>>>"
  launched_from '// the launch'
  [ "$(grep -c Assertion said)" -le 1 ] || fail "the driver printed: $(head said)"
  [ "$(wc -l <printed)" = 15384 ] || fail "$(wc -l <printed) lines were printed"
  gpulog-run ./failing both 2>said
  contains said "error 710"
  ;;
refused)
  compile
  gpulog-run ./failing block 2>said
  contains said "the launch of idle<<<(1, 1, 1), (2048, 1, 1), 0>>> was refused"
  contains said "the block has 2048 threads, and the limit is 1024"
  launched_from '// too large'
  [ "$(grep -c '^gpulog' said)" = 1 ] || fail "it was not reported once: $(cat said)"
  gpulog-run --file run.gpulog ./failing shared 2>said
  gpulog-dump --findings run.gpulog >findings || true
  contains findings "asks for 100000 bytes of dynamic shared memory"
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader | grep -q '^7' && other=80 || other=75
  nvcc -gencode="arch=compute_$other,code=sm_$other" "$here/failing.cu" -o failing
  gpulog-run ./failing lines 2>said
  contains said "twice was refused as it was loaded"
  contains said "neither machine code nor PTX"
  ;;
lines)
  compile
  in_kernel=$(line_of failing.cu '// in the kernel') in_function=$(line_of failing.cu '// in a function')
  gpulog-run --prefix --pattern '{file}:{line} {function} {message}' ./failing lines >printed
  printf '%s\n' "$in_kernel twice step 1" "$in_function tell step 2" | diff - printed
  [ "$(gpulog-run --site "$in_function" ./failing lines)" = "step 2" ] || fail "--site"
  gpulog-run --file run.gpulog ./failing lines
  [ "$(gpulog-dump --site "$in_kernel" run.gpulog)" = "step 1" ] || fail "--site in the viewer"
  ;;
stuck)
  compile
  refused gpulog-run --locate --timeout 0.5 ./failing stuck
  contains said "kernel: wait_for_peer<<<(2, 1, 1), (128, 1, 1)>>>"
  grep -A 1 'the odd ones first' said | grep -qF "2 at $(line_of failing.cu '// the spin')" ||
    fail "the spin is not first: $(cat said)"
  launched_from '// the capture'
  lacks said "error 0"
  [ -z "$(find tmp -name 'gpulog*')" ] || fail "it left $(ls tmp)"
  refused gpulog-run --locate --timeout 0.5 ./failing polled
  contains said "2 at $(line_of failing.cu '// the spin')"
  ;;
address | graph)
  in_python "$1" --locate
  contains said "at: $(line_of failing.py '# the load')"
  contains said "kernel: pick<<<(64, 1, 1)"
  ;;
index | triton_assert)
  in_python "$1"
  contains said "device-side assert triggered"
  contains said " of 64 blocks"
  [ "$(wc -l <said)" -lt 50 ] || fail "it said $(wc -l <said) lines"
  ;;
triton_lines)
  python3 -c 'import triton' || missing Triton
  gpulog-run --prefix --thread 0 --site "$(line_of failing.py '# the first print')" \
    python3 "$here/failing.py" triton_lines >printed
  contains printed "$(line_of failing.py '# the first print'): pid (0, 0, 0)"
  [ "$(grep -c pid printed)" = 1 ] || fail "it printed $(cat printed)"
  ;;
esac
cat said 2>/dev/null || true
