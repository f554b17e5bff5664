# shellcheck shell=sh
# For the tests of gpulog-run that need a GPU.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
PATH=$BUILD/bin:$PATH:$(dirname "$CUDACXX")

# taken COMMAND...: it prints the same with and without gpulog-run, where each line that starts with
# "device" has gone through the ring.
taken() {
  "$@" >plain
  gpulog-run --prefix --pattern 'taken {message}' "$@" >printed 2>said || fail "$*: $(cat said)"
  contains plain device
  sed 's/^device/taken &/' plain | diff -u - printed || fail "$* differs: $(cat said)"
  [ ! -s said ] || fail "$* said: $(cat said)"
}
