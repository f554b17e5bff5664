# shellcheck shell=sh
# --diff finds the missing barrier, and nothing once it is there.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
GPULOG_FILE=racy.gpulog "$BUILD/bin/race"
GPULOG_FILE=a.gpulog "$BUILD/bin/race" fixed
GPULOG_FILE=b.gpulog "$BUILD/bin/race" fixed

refused "$BUILD/bin/gpulog-dump" --diff a.gpulog racy.gpulog
contains said 'The runs part in'
contains said 'race.cu:15'
"$BUILD/bin/gpulog-dump" --diff a.gpulog b.gpulog >same
shown_in docs/hunts.md same
