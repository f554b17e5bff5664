# shellcheck shell=sh
# gpulog-doctor where it can see no GPU.
. "$SOURCE/tests/support/script.sh"
doctor=$BUILD/bin/gpulog-doctor
export CUDA_VISIBLE_DEVICES=

status=0
GPULOG_FILE=run.log "$doctor" >said || status=$?
[ $status = 1 ] || fail "it exited with $status"
contains said "CUDA runtime"
if grep -q "driver: none" said; then
  contains said "no NVIDIA driver was found"
elif grep -q cudaErrorNoDevice said; then
  contains said 'CUDA_VISIBLE_DEVICES is ""'
fi
contains said "what to do: "
contains said "This machine cannot log from kernels."
[ ! -e run.log ] || fail "it wrote the user's log"

refused env GPULOG_RING=lots "$doctor"
contains said 'GPULOG_RING="lots" is not valid'

"$doctor" --help >said
contains said "usage: gpulog-doctor"
refused "$doctor" --unknown
contains said "usage: gpulog-doctor"
