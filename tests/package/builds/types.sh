# shellcheck shell=sh
# Each type of types.cu prints as its value, live and from a log. An argument runs it on the GPU.
. "$SOURCE/tests/support/script.sh"

export GPULOG_PATTERN='{message}'
if [ $# = 0 ]; then
  export GPULOG_DEVICES=none
else
  "$BUILD/bin/require_gpu"
fi

cat >expected <<END
converting: 3 5 4 (1, 2)
own: meters mode kind label own complex
derived and borrowed: meters inside
templates: (1, 2) (3, 4)
complex: (1, 2) (3, -4)
raw: 1.5 (1.5, -2) 0.5 (0.5, 3)
packed: (1.5, -2) (1, 2, 3, 4) 2.5
wide: [-1267650600228229401496703205376, 7] 340282366920938463463374607431768211455 \
0xfffffffffffffffffffffffffffffffe 3777777777777777777777777777777777777777777|    7|-1
wide[0]=-1267650600228229401496703205376 most=340282366920938463463374607431768211455
END
"$BUILD/bin/types" "$@" | diff -u expected -
GPULOG_FILE=types.gpulog "$BUILD/bin/types" "$@"
"$BUILD/bin/gpulog-dump" --pattern '{message}' types.gpulog | diff -u expected -
