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
