# shellcheck shell=sh
# The record before an illegal address comes out, and then the diagnosis.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
refused "$BUILD/bin/overrun"
grep -B1 '^gpulog: a kernel failed' said >last
contains last 'position 2 reads row 4294967295 of 1000'
grep -v '^  on: ' said >on_any_gpu
shown_in docs/crashes.md on_any_gpu
