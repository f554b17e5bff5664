# shellcheck shell=sh
# Every kind of call compiles for the first GPU of each generation that this nvcc knows.
. "$SOURCE/tests/support/script.sh"

codes=$("$CUDACXX" --list-gpu-code | sed -nE 's/^sm_(75|[789]0|1[0-9]0)$/\1/p')
[ -n "$codes" ] || fail "nvcc lists no architecture"
for code in $codes; do
  echo "sm_$code"
  nvcc -arch="sm_$code" -cubin -Xptxas=-warn-spills "$here/every_call.cu"
done

if "$CUDACXX" --list-gpu-code | grep -qx sm_60; then
  refused nvcc -arch=sm_60 -cubin "$here/every_call.cu"
  contains said 'gpulog needs sm_70 or newer'
fi
