# shellcheck shell=sh
# The prints of Python's GPU languages go through the ring. The argument is one of frameworks.py's.
. "$SOURCE/tests/run/common.sh"

export TRITON_CACHE_DIR="$work/triton" TORCHINDUCTOR_CACHE_DIR="$work/inductor"
if [ "$1" = example ]; then
  python3 -c 'import triton' || missing Triton
  gpulog-run --file run.gpulog python3 "$SOURCE/examples/frameworks/triton_nan.py"
  # Each of the four warps prints that element from its lane 1, and any may come first.
  gpulog-dump --where nonfinite --head 1 --prefix run.gpulog |
    sed -E 's/ thread (1|33|65)]/ thread 97]/' >printed
  gpulog-dump --tensor scale --block 309 run.gpulog >>printed
  cat printed
  shown_in docs/run.md printed
  exit
fi
[ "$1" != neighbours ] || launcher="-m torch.distributed.run --standalone --local-addr 127.0.0.1"
# shellcheck disable=SC2086
gpulog-run --prefix python3 ${launcher:-} "$here/frameworks.py" "$1" >printed 2>said || {
  status=$?
  tail -n 30 said
  exit $status
}
lacks said gpulog:
sed -nE 's/^\[gpu0 block .*\] .*device i[:= ]*([0-9]) *$/\1/p' printed | sort -u | tr -d '\n' >found
[ "$(cat found)" = 0123 ] || fail "it printed: $(head printed)"
