# shellcheck shell=sh
# The static library takes no name from a program but those that start with gpulog_.
. "$SOURCE/tests/support/script.sh"

nm --extern-only --defined-only --format=posix "$BUILD/lib/libgpulog.a" >names
contains names 'gpulog_init '
# A leading underscore is the compiler's, as are the names that a sanitizer adds.
! grep -vE '^(gpulog_|_|DW\.ref\.)|:$' names || fail "libgpulog.a defines these"
