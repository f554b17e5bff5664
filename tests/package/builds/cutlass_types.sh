# shellcheck shell=sh
# Each type of cutlass_types.cu prints as its value. An argument runs it on the GPU.
. "$SOURCE/tests/support/script.sh"

[ -x "$BUILD/bin/cutlass_types" ] || skip "CUTLASS's headers are not in $CUTLASS"
export GPULOG_PATTERN='{message}'
if [ $# = 0 ]; then
  export GPULOG_DEVICES=none
else
  "$BUILD/bin/require_gpu"
fi

cat >expected <<END
1.5 3 0.5 7
2 [1.5, -2] (1, 2)
name=e2m1 packed(1)=-3 named=-2 packed=[-4, -3, -2, -1]
name=e3m2 packed(1)=-3 named=-2 packed=[-4, -3, -2, -1]
name=int4 packed(1)=-3 named=-2 packed=[-4, -3, -2, -1]
-3
printf -3
END
"$BUILD/bin/cutlass_types" "$@" | diff -u expected -
