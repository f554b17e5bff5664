# shellcheck shell=sh
# GPULOG_DISABLE and GPULOG_USE_PRINTF link with no library, and do what they promise.
. "$SOURCE/tests/support/script.sh"

cxx -O3 -DGPULOG_USE_PRINTF "$here/every_call.cpp" -o plain
./plain >printed
diff -u "$here/every_call.txt" printed
refused ./plain break the assert
# shellcheck disable=SC2016
contains said 'assertion `index % 100 == index` failed: index 107'

cxx -O3 -DGPULOG_DISABLE "$here/every_call.cpp" -o disabled
./disabled break the assert >printed
[ ! -s printed ] || fail "a disabled build printed $(cat printed)"

# evaluates COUNT FLAG...
evaluates() {
  count=$1
  shift
  cxx "$@" "$here/side_effects.cpp" -o counter
  [ "$(./counter | tail -n 1)" = "$count evaluated" ] || fail "with $*: $(./counter)"
}
evaluates 0 -DGPULOG_DISABLE
evaluates 10 -DGPULOG_USE_PRINTF -DGPULOG_MIN_LEVEL=GPULOG_LEVEL_TRACE
evaluates 5 -DGPULOG_USE_PRINTF -DGPULOG_MIN_LEVEL=GPULOG_LEVEL_WARN

for mode in -DGPULOG_DISABLE -DGPULOG_USE_PRINTF; do
  nvcc $mode -include "$SOURCE/device/cuprintf/cuPrintf.cuh" "$here/every_call.cu"
done
