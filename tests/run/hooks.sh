# shellcheck shell=sh
# gpulog-run's hooks, in front of the stand-in driver.
. "$SOURCE/tests/support/script.sh"

export GPULOG_RING=64K
echo 'extern "C" __global__ void k(int x) { printf("%d", x); }' >k.cu
nvcc -include cstdio -arch=sm_90 -cubin k.cu
export LD_LIBRARY_PATH="$BUILD/tests/run"

# gives CASE IMAGE LINE...
gives() {
  "$BUILD/bin/gpulog-run" "$BUILD/bin/run_hooks" "$1" "$2" >printed 2>said || fail "$1: $(cat said)"
  shift 2
  printf '%s\n' "$@" | diff -u - printed || fail "$(cat said)"
}

# warned TEXT: once, and of nothing else.
warned() {
  contains said "$1"
  [ "$(grep -c '^gpulog' said)" = 1 ] || fail "it said: $(cat said)"
}

line='device 0'
GPULOG_FLUSH=off gives ways k.cubin before "$line" after before "$line" after before "$line" after "$line"
lacks said gpulog
for name in library early_library; do
  gives $name k.cubin "$line" "$line" "$line" "$line" "$line" "$line"
  lacks said gpulog
done
points="$line,query,$line,load,$line,unload,$line,function,$line,999,$line"
IFS=,
# shellcheck disable=SC2086
{
  GPULOG_FLUSH=off gives flush_points k.cubin $points launch "$line"
  GPULOG_FLUSH=off CUDA_LAUNCH_BLOCKING=1 gives flush_points k.cubin $points "$line" launch
}
unset IFS
gives cuda_11 k.cubin "$line"
warned "CUDA 11's runtime"
CUDA_MODULE_LOADING=eager gives early_library k.cubin "$line" "$line" "$line" "$line" "$line" "$line"
gives late k.cubin "$line" "$line"
gives stack k.cubin "$line" "$line" "$line"
gives fault k.cubin "$line"
warned 'a kernel failed while it ran'
GPULOG_LOCATE=on gives fault k.cubin "$line"
contains said 'GPULOG_LOCATE has no effect'
contains said 'not located: '
contains said 'suspects: '
gives refusals k.cubin "$line"
contains said 'the launch of k<<<(2, 1, 1), (1, 1, 1), 9>>> was refused'
[ "$(grep -c 'was refused' said)" = 1 ] || fail "it said: $(cat said)"
contains said 'noticed by: cuStreamQuery'
lacks said 'with these launches'
gives other_gpu k.cubin "$line"
contains said 'on: device 1'
lacks said 'device 0'
GPULOG_TIMEOUT=0.2 gives hang k.cubin "$line"
contains said 'the GPU is still busy after 0.2 s'
GPULOG_TIMEOUT=0.1 gives polls k.cubin "$line"
warned 'the GPU is still busy after 0.1 s'
contains said 'noticed by: cuStreamQuery'
"$BUILD/bin/gpulog-run" --timeout 0.1 "$BUILD/bin/run_hooks" polls_and_launches k.cubin >printed 2>said
lacks said gpulog
gives assert_then_fault k.cubin "$line"
warned 'error: cudaErrorAssert (710)'
contains said 'i < n` at k.cu:7'
contains said 'after the assert, another thread met: cudaErrorIllegalAddress'

gives early_graph k.cubin "$line" "$line" 'device 1' "$line" 'device 1' 'device 2'
GPULOG_KERNEL=k gives graph k.cubin "$line" "$line" 'device 1' "$line" 'device 1' 'device 2'
contains said '    a graph:'
GPULOG_THREAD=0 GPULOG_PREFIX=on GPULOG_PATTERN='{kernel}{launch}' gives replays k.cubin k1 k2 k3 k4 k5 k6 k7 k8 k9 k4 k5 k6 k10
set -- "$line" "$line" "$line"
GPULOG_FLUSH=off GPULOG_THREAD=0 gives host_node k.cubin "$@" own "$@" other "$@" own
gives repeats k.cubin "$line"
"$BUILD/bin/gpulog-run" "$BUILD/bin/run_hooks" sessions k.cubin >printed 2>said || fail "$(cat said)"
[ "$(grep -c "$line" printed)" = "$(tail -n 1 printed)" ] || fail "lines were lost: $(cat said)"
lacks said gpulog
GPULOG_FLUSH=off gives latecomer k.cubin "$line"
lacks said gpulog

# One copy of gpulog-run may start another.
mkdir -p copy/bin copy/lib
cp "$BUILD/bin/gpulog-run" copy/bin
cp "$BUILD/lib/libgpulog_preload.so" copy/lib
[ "$("$BUILD/bin/gpulog-run" copy/bin/gpulog-run "$BUILD/bin/run_hooks" twice k.cubin | xargs)" = "$line $line" ] ||
  fail "two copies do not work together"

# Another library that wraps dlsym works beside ours, before it or after it.
preload=$("$BUILD/bin/gpulog-run" printenv LD_PRELOAD)
for other in "$BUILD"/lib/libneighbour_NEXT.so "$BUILD"/lib/libneighbour_DEFAULT.so; do
  # A sanitizer calls dlsym before it has started, which no such library can bear.
  if ldd "$BUILD/bin/run_hooks" | grep -q 'lib.san'; then break; fi
  for order in "$other:$preload" "$preload:$other"; do
    "$BUILD/bin/gpulog-run" env LD_PRELOAD="$order" "$BUILD/bin/run_hooks" dlsym k.cubin >printed 2>said ||
      fail "$order: $(cat said)"
    [ "$(cat said printed | xargs)" = "neighbour $line" ] || fail "$order: $(cat said printed)"
  done
done

GPULOG_DEVICES=0 gives twice k.cubin built-in built-in
GPULOG_FILE=/no/such/log gives twice k.cubin built-in built-in
contains said 'printf stays the built-in one'
gives full_gpu k.cubin built-in built-in
warned 'cannot set up a ring'
gives old_gpu k.cubin built-in built-in
warned "printf stays the built-in one on device 1"

# Its one relocation of printf gets a type that does not exist.
python3 - <<'END'
import re
image = open("k.cubin", "rb").read()
image = bytearray(image)
for found in re.finditer(rb"(?s)(?<=\0{8})\x02\0\0\0[^\0]\0{11}", bytes(image)):
    image[found.start()] = 200 if found.start() % 8 == 0 else 2
open("odd.cubin", "wb").write(image)
END
gives twice odd.cubin built-in built-in
warned 'it refers to printf or assert in a way that gpulog does not know'

# Each process of one run keeps its log, though the first has ended before the second starts.
"$BUILD/bin/gpulog-run" --file run.gpulog sh -c \
  "mkdir elsewhere && cd elsewhere && for i in 1 2; do '$BUILD/bin/run_hooks' twice ../k.cubin; done"
[ "$("$BUILD/bin/gpulog-dump" run*.gpulog | grep -c "$line")" = 4 ] || fail "a log was replaced"

# An earlier run's logs never pass for those of one that has printed nothing.
refused "$BUILD/bin/gpulog-run" --file run.gpulog mistyped
[ -f run.gpulog ] || fail "a mistyped name moved the log"
"$BUILD/bin/gpulog-run" --file run.gpulog true
[ "$(echo run*.gpulog)" = 'run*.gpulog' ] || fail "these are left: $(echo run*)"
[ "$("$BUILD/bin/gpulog-dump" previous-run*.gpulog | grep -c "$line")" = 4 ] || fail "a log is gone"
"$BUILD/bin/gpulog-run" --file run.gpulog "$BUILD/bin/run_hooks" early_fault k.cubin 2>said
"$BUILD/bin/gpulog-dump" run.gpulog 2>replayed
contains replayed 'a kernel failed while it ran'

# A program that never waits for its kernels is steered by the control file, and held to the rate.
await_line() {
  for _ in $(seq 600); do
    if grep -q "$1" served; then return; fi
    sleep 0.1
  done
  fail "it never printed $1: $(cat served)"
}
: >served
"$BUILD/bin/gpulog-run" "$BUILD/bin/run_hooks" elsewhere k.cubin >served &
await_line 'device 0'
touch stop
wait $!
rm stop
: >served
"$BUILD/bin/gpulog-run" --on-full drop "$BUILD/bin/run_hooks" elsewhere k.cubin >served &
await_line 'device 0'
touch stop
wait $!
rm stop

allow_filters_to_change
echo thread=1 >control
: >served
"$BUILD/bin/gpulog-run" --control control "$BUILD/bin/run_hooks" service k.cubin >served &
await_line 'device 1'
echo thread=3 >control
await_line 'device 3'
touch stop
wait $!
[ "$(uniq served | xargs)" = 'device 1 device 3' ] || fail "it printed $(uniq served)"

rm stop
: >served
"$BUILD/bin/gpulog-run" --rate 3/h "$BUILD/bin/run_hooks" service k.cubin >served 2>&1 &
await_line 'more records\? from .*, over GPULOG_RATE'
touch stop
wait $!
[ "$(grep -c ^device served)" = 3 ] || fail "it printed $(cat served)"
