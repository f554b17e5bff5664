# shellcheck shell=sh
# gpulog-doctor where it has GPUs that work. With `simulated`, they are the stand-in's.
. "$SOURCE/tests/support/script.sh"

if [ "${1:-}" = simulated ]; then
  doctor=$BUILD/bin/simulated_doctor
  export GPULOG_RESCUE="$BUILD/bin/simulated_rescue" GPULOG_RING=1M
else
  "$BUILD/bin/require_gpu"
  doctor=$BUILD/bin/gpulog-doctor
fi

# examine SETTING...: it must find the machine sound.
examine() {
  env "$@" "$doctor" >said || fail "it exited with $?:$(echo && cat said)"
  contains said "This machine can log from kernels."
  of_each_gpu "logging: a kernel logged 64 records, and 64 came back correct"
}

# of_each_gpu PATTERN: an indented line starts with it, once for each GPU.
of_each_gpu() {
  gpus=$(grep -c '^device [0-9]' said) || fail "it lists no GPU:$(echo && cat said)"
  [ "$(grep -cE "^  $1" said)" = "$gpus" ] || fail "not each GPU has \"$1\":$(echo && cat said)"
}

# These settings would hide the records of its kernel, or write over the user's log.
examine GPULOG_LEVEL=error GPULOG_THREAD=5 GPULOG_FILE=run.log
[ ! -e run.log ] || fail "it wrote the user's log"
contains said "driver: supports CUDA"
of_each_gpu "size: [1-9][0-9]* SMs, [1-9][0-9]* MiB"
of_each_gpu "a block's limits: 1024 threads"
of_each_gpu "for nvcc: -gencode arch=compute_([0-9]+),code=sm_\1$"
of_each_gpu "rescue: works"
if [ "${1:-}" = simulated ]; then
  of_each_gpu "gpulog-run: does not work; a program under it said: "
else
  of_each_gpu "gpulog-run: works"
fi

examine GPULOG_RESCUE=off
of_each_gpu "rescue: off"

examine GPULOG_RESCUE=/nowhere/gpulog-rescue
of_each_gpu "rescue: not available, so the ring is in host memory"

refused env GPULOG_RING=lots "$doctor"
contains said "once the setting above is corrected"
