# shellcheck shell=sh
# The README's program prints what the README shows.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
"$BUILD/bin/hello" >printed
[ "$(wc -l <printed)" = 4 ] || fail "it did not print four lines"
shown_in README.md printed
