# shellcheck shell=sh
# Every kind of call gives one text: on the host or the GPU, with the library or with plain printf.
. "$SOURCE/tests/support/script.sh"

program=$BUILD/bin/every_call_$1
export GPULOG_PATTERN='{message}'
if [ "$1" = on_host ]; then
  export GPULOG_DEVICES=none
else
  "$BUILD/bin/require_gpu"
fi

"$program" >all
case $1 in *printf) ;; *) contains all 'gpulog: skipped 3 more records from every_call.cuh' ;; esac
grep -v '^gpulog: skipped' all >printed
diff -u "$SOURCE/tests/compile/every_call.txt" printed

refused "$program" break the assert
contains said 'index % 100 == index'
contains said 'index 107'
