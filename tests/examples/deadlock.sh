# shellcheck shell=sh
# The hang report names the warp that left, live and from the log.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
refused env GPULOG_TIMEOUT=1 GPULOG_FILE=hang.gpulog "$BUILD/bin/deadlock"
"$BUILD/bin/gpulog-dump" --last hang.gpulog >last
for report in said last; do
  contains $report '1 warp (block 17, warp 3) at deadlock.cu:23'
  contains $report '127 warps at deadlock.cu:26'
done
"$BUILD/bin/gpulog-dump" --block 17 --thread 96 hang.gpulog >culprit 2>/dev/null
grep -v '^  on: ' said >on_any_gpu
shown_in docs/hunts.md on_any_gpu culprit
