# shellcheck shell=sh
# The model learns in silence. Then each guard logs the planted NaN, and the first names its place.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
GPULOG_PATTERN='{message}' "$BUILD/bin/training" >printed
cat printed
[ "$(head -n 1 printed)" = 'step 0 has loss 8.32' ] || fail "the first loss is not log(4096)"
head -n 7 printed | awk '$1 != "step" || (NR > 1 && $5 >= last) { exit 1 } { last = $5 }' ||
  fail "the loss does not fall, or a guard fired early"
[ "$(sed -n 8p printed)" = 'layer norm: step 7, row 37 sums to nan' ] || fail "no NaN came first"
for part in matmul softmax adam; do
  contains printed "$part: step 7"
done
