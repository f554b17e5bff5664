# shellcheck shell=sh
# What is logged just before a trap comes out, even where gpulog was never started.
# shellcheck disable=SC2016
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
for way in printf error; do
  refused "$BUILD/bin/last_words" $way
  [ "$(grep -o 'warp [0-9]* gave up' said | sort -u | wc -l)" = 32 ] || fail "by $way: $(cat said)"
done
for program in last_words last_words_with_wgmma; do
  refused "$BUILD/bin/$program" assert
  contains said 'threadIdx.x != 37` failed: thread 37'
done

refused "$BUILD/bin/last_words" printf not_started
contains said 'gave up'
for program in last_words last_words_with_wgmma; do
  refused "$BUILD/bin/$program" assert not_started
  contains said 'threadIdx.x != 37` failed: thread 37'
done

# With no ring they are CUDA's own.
export GPULOG_DEVICES=none
refused "$BUILD/bin/last_words" printf not_started
contains said 'gave up'
refused "$BUILD/bin/last_words" assert not_started
contains said 'last_words.cu:21'
contains said 'Assertion `threadIdx.x != 37` failed'
