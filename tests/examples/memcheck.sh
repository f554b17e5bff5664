# shellcheck shell=sh
# compute-sanitizer finds nothing in the writer, wherever the ring is and however it fills.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
PATH=$PATH:$(dirname "$CUDACXX")
command -v compute-sanitizer >/dev/null || missing compute-sanitizer

check() {
  compute-sanitizer --tool "$tool" --error-exitcode 1 "$@" >printed 2>&1 || fail "$(tail printed)"
  contains printed 'ERROR SUMMARY: 0 errors'
}
for tool in initcheck memcheck; do
  check "$BUILD/bin/every_call_on_gpu"
  contains printed 'error 7'
done
export GPULOG_RESCUE=off
for mode in drop overwrite wait; do
  export GPULOG_ON_FULL=$mode GPULOG_RING=256KiB
  check "$BUILD/bin/race" fixed
  contains printed ' adds '
done
