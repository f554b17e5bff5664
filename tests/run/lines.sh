# shellcheck shell=sh
# Each instruction of random kernels has the lines that NVIDIA's disassembler gives it.
. "$SOURCE/tests/support/script.sh"

PATH=$(dirname "$CUDACXX"):$PATH
command -v nvdisasm >/dev/null || skip "there is no nvdisasm"

# check CUBIN: it adds the length of the longest chain to `depths`.
check() {
  python3 "$here/lines.py" check "$BUILD/bin/run_lines" "$1" >>depths || fail "$1"
}

compile() {
  "$CUDACXX" -w -Wno-deprecated-gpu-targets -arch=compute_75 -ptx "$@"
}

python3 "$here/lines.py" write "${SEED:-1}"
compile -lineinfo first.cu -o plain.ptx
for code in $("$CUDACXX" --list-gpu-code | grep -xE 'sm_(75|80|90|100|120)'); do
  ptxas -arch="$code" -lineinfo plain.ptx -o "$code.cubin"
  check "$code.cubin"
done
[ "$(sort -n depths | head -n 1)" -ge 3 ] || fail "these kernels inline too little"

compile -G first.cu -o debug.ptx
compile -lineinfo -rdc=true first.cu second.cu
# Relocations have no addends before sm_90.
for code in sm_80 sm_90; do
  ptxas -arch=$code -g --dont-merge-basicblocks --return-at-end debug.ptx -o debug.cubin
  check debug.cubin
  for unit in first second; do
    ptxas -arch=$code -lineinfo --compile-only $unit.ptx -o $unit.cubin
  done
  nvlink -arch=$code first.cubin second.cubin -o linked.cubin
  check linked.cubin
done

compile second.cu
ptxas -arch=sm_80 second.ptx -o bare.cubin
refused "$BUILD/bin/run_lines" bare.cubin
contains said .text
lacks said second.cu
