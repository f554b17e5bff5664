# shellcheck shell=sh
# An old program prints, restricts and shows ids as it did.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
"$BUILD/bin/old_program" >printed 2>&1

# Blocks run in any order.
sort >expected <<'END'
all 0 0
all 0 1
all 1 0
all 1 1
all recorded 4
thread 0 1
thread 1 1
thread recorded 2
[1, 1]: both 1 1
both recorded 1
cleared 0 0
cleared 0 1
cleared 1 0
cleared 1 1
cleared recorded 4
[1, 9]: wide 1099511627776 1.5 text
END
sort printed | diff -u expected -
