# shellcheck shell=sh
# The program in docs/host.md prints what that page shows.
. "$SOURCE/tests/support/script.sh"

awk '/^```$/ { inside = 0 } inside; /^```text$/ { inside = 1 }' "$SOURCE/docs/host.md" >expected
env -i LD_LIBRARY_PATH="${LD_LIBRARY_PATH-}" "$BUILD/bin/test_host_manual" >printed 2>&1
diff expected printed || fail "the page shows other output"
