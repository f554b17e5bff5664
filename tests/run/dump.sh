# shellcheck shell=sh
# Core dumps that dump.py makes around real cubins are read as the driver would mean them.
. "$SOURCE/tests/support/script.sh"

cat >k.cu <<'END'
__device__ float row_of(const float *table, long row) {
  return table[row * 64];
}
__device__ __noinline__ void put(float *x, float y) { x[threadIdx.x] = y; }
extern "C" __global__ void embed(float *x, long row) {
  put(x, row_of(x, row));
}
extern "C" __global__ void other(float *x) { *x = 1; }
END
nvcc -cubin -lineinfo k.cu -o lines.cubin
nvcc -cubin k.cu -o bare.cubin
"$BUILD/bin/run_lines" lines.cubin >lines.txt
python3 "$here/dump.py" "$BUILD/bin/run_dump"

# locates CORE CASE STATUS: a wait is late, and the stand-in driver then writes that dump.
locates() {
  status=0
  CORE=$1 LD_LIBRARY_PATH="$BUILD/tests/run" TMPDIR=$PWD "$BUILD/bin/gpulog-run" --ring 64K --locate \
    --timeout 0.1 --file run.gpulog --text stdout "$BUILD/bin/run_hooks" "$2" prints.cubin >printed 2>said ||
    status=$?
  [ $status = "$3" ] || fail "$1, $2: status $status: $(cat said)"
  contains printed 'device 0'
  lacks printed 'it went on'
  [ -z "$(find . -type p)" ] || fail "the pipe is left"
  "$BUILD/bin/gpulog-dump" --check run.gpulog
  "$BUILD/bin/gpulog-dump" run.gpulog 2>replayed
  contains replayed 'the program ends here'
}

echo 'extern "C" __global__ void k(int x) { printf("%d", x); }' >prints.cu
nvcc -include cstdio -arch=sm_90 -cubin prints.cu
for name in dump_in_wait dump_in_launch; do
  locates hang.core $name 124
  contains said '1 at k.cu:2 in row_of, inlined at k.cu:6 in embed (block 1:0:0, warp 2)'
done
locates fault.core dump_in_wait 134
contains said 'fault: an illegal address'
contains said 'kernel: embed<<<(9, 8, 7), (16, 4, 2)>>>'
lacks said timeout
locates k.cu dump_in_wait 124
contains said 'it is not a CUDA core dump'
contains said 'suspects: '
