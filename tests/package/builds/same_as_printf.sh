# shellcheck shell=sh
# With the library, every kind of call gives the text that GPULOG_USE_PRINTF gives.
. "$SOURCE/tests/support/script.sh"

export GPULOG_DEVICES=none GPULOG_PATTERN='{message}'
"$BUILD/bin/every_call_on_host" >printed
diff -u "$SOURCE/tests/compile/every_call.txt" printed

refused "$BUILD/bin/every_call_on_host" break the assert
contains said 'index % 100 == index'
contains said 'index 107'
