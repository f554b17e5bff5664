# shellcheck shell=sh
# Process 1 adopts every orphan, but must not find gpulog-rescue among its children.
. "$SOURCE/tests/support/script.sh"

as_process_one() {
  timeout -s KILL 60 unshare --map-root-user --pid --kill-child --mount-proc "$@"
}
as_process_one true || skip "this needs a namespace of process ids"
GPULOG_DEVICES=none as_process_one "$BUILD/bin/test_process_one" 2>said
lacks said gpulog
