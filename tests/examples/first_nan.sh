# shellcheck shell=sh
# The demo finds the same first bad value on a GPU and on CPU threads.
. "$SOURCE/tests/support/script.sh"

if [ "$1" = gpu ]; then "$BUILD/bin/require_gpu"; else export CUDA_VISIBLE_DEVICES=; fi
"$BUILD/bin/first_nan" run.gpulog >printed
contains printed '1 of 65536 results is NaN'
"$BUILD/bin/gpulog-dump" --where nonfinite --head 1 run.gpulog >first
contains first 'row 2718: exp(91.5) = inf'
"$BUILD/bin/gpulog-dump" --stats run.gpulog >stats
contains stats 'total: 131072 records, 0 lost'

if [ "$1" = gpu ]; then
  "$BUILD/bin/gpulog-dump" --where nan run.gpulog >result
  shown_in docs/hunts.md first result
else
  contains printed 'CPU threads'
fi
