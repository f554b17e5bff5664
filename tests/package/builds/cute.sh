# shellcheck shell=sh
# examples/cute.cu: four threads of one warp print tensors at once, and each row stays whole.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
[ -x "$BUILD/bin/cute" ] || skip "CUTLASS's headers are not in $CUTLASS"

GPULOG_JOIN=on GPULOG_PATTERN='{message}' "$BUILD/bin/cute" >printed 2>&1
sort >expected <<'END'
thread 0 owns 2x4: [0, 16, 2, 18, 4, 20, 6, 22]
thread 1 owns 2x4: [8, 24, 10, 26, 12, 28, 14, 30]
thread 2 owns 2x4: [1, 17, 3, 19, 5, 21, 7, 23]
thread 3 owns 2x4: [9, 25, 11, 27, 13, 29, 15, 31]
    0.00    2.00    4.00    6.00
   16.00   18.00   20.00   22.00
    8.00   10.00   12.00   14.00
   24.00   26.00   28.00   30.00
    1.00    3.00    5.00    7.00
   17.00   19.00   21.00   23.00
    9.00   11.00   13.00   15.00
   25.00   27.00   29.00   31.00
END
sort printed | diff -u expected -
