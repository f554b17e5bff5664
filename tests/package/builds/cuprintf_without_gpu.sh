# shellcheck shell=sh
# An old program that checks no call still learns why it printed nothing, and what to do.
. "$SOURCE/tests/support/script.sh"

CUDA_VISIBLE_DEVICES=-1 "$BUILD/bin/old_program" >printed 2>said
grep -qiE 'driver|CUDA_VISIBLE_DEVICES' said || fail "it gave no cause: $(cat said)"
# The advice depends on whether the machine has a driver.
if grep -q cudaErrorNoDevice said; then
  contains said "what to do: compare with nvidia-smi -L"
else
  contains said gpulog-doctor
fi
contains printed 'all recorded 0'

"$BUILD/bin/old_program" early >printed 2>said
contains printed cudaErrorMissingConfiguration
contains said cudaPrintfInit
