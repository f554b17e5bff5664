# shellcheck shell=sh
# Each block of CUDA in the docs compiles, and the README's is examples/hello.cu.
. "$SOURCE/tests/support/script.sh"

for page in "$SOURCE/README.md" "$SOURCE"/docs/*.md; do
  # shellcheck disable=SC2016
  sed -n '/^```cuda$/,/^```$/{/^```/!p}' "$page" >code.cu
  case $page in */README.md) cmp code.cu "$SOURCE/examples/hello.cu" ;; esac
  [ ! -s code.cu ] || nvcc -include gpulog/gpulog.cuh -c code.cu || fail "the code in $page"
done
