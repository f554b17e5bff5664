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
cat >merged.cu <<'END'
#define KERNEL(name) extern "C" __global__ void name(float *a, float *b, int x, float y)
KERNEL(merged_loads) {
  if (threadIdx.x < x)
    y = a[x];
  else
    y = b[x * 3];
  atomicAdd(a, y);
}
KERNEL(merged_indices) {
  if (threadIdx.x < 3)
    y = a[x];
  else
    y = a[blockIdx.x];
  atomicAdd(a, y);
}
KERNEL(merged_at_a_join) {
  if (threadIdx.x < x) {
    atomicAdd(a + 7, 1);
    y = a[x];
  } else {
    atomicExch(a + 9, 1);
    y = b[x * 3];
  }
  atomicAdd(a, y);
}
KERNEL(merged_stores) {
  if (threadIdx.x < 3)
    *a = y * y;
  else
    *a = y + 5;
}
KERNEL(merged_before_a_jump) {
  if (threadIdx.x < x)
    b[1] = a[x];
  else
    atomicAdd(b, a[x]);
}
KERNEL(plain) {
#pragma unroll 1
  for (int i = threadIdx.x; i < x; i += 32)
    y += a[i];
  if (b[1] > 0)
    b[threadIdx.x] = y;
}
END
nvcc -arch=sm_90 -cubin -lineinfo merged.cu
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
