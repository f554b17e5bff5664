# shellcheck shell=sh
# The patched image of every architecture calls the writer, as NVIDIA's disassembler reads it.
. "$SOURCE/tests/support/script.sh"

PATH=$(dirname "$CUDACXX"):$PATH
command -v nvdisasm >/dev/null || skip "there is no nvdisasm"
address=0x7f123456ab80
cat >k.cu <<'END'
#include <cstdio>
__global__ void k(int x) {
  volatile int table[300];
  table[x] = x;
  printf("%d", table[1]);
}
END

# patched IMAGE ARCHITECTURE: leaves its disassembly in `code`.
patched() {
  "$BUILD/bin/run_patch" "$1" "${2%a}" $address >patched.cubin || fail "$1 for sm_$2"
  nvdisasm patched.cubin >code
  ! readelf --relocs --wide patched.cubin 2>/dev/null | grep vprintf || fail "sm_$2 kept that"
}

has_address_as_constant() {
  readelf --hex-dump=.nv.constant4 patched.cubin >constants 2>/dev/null
  contains constants '80ab5634 127f0000'
}

# numbered NUMBER...: each call is reached by a branch, and follows the move of a number into R0.
numbered() {
  awk '/^\.L_x_[0-9]+:/ { label = $1; next }
    / BRA / { match($0, /\.L_x_[0-9]+/); reached[substr($0, RSTART, RLENGTH) ":"] = 1 }
    /MOV R0, 0x6b5/ && reached[label] { number = $4; next }
    /CALL.ABS.NOINC (R|0x)/ && number { print number }
    /\/\*/ { label = number = "" }' code | sort >found
  for number; do printf '0x6b5%05x\n' "$number"; done | diff -u - found || fail "sm_$code"
}

nvcc -arch=compute_75 -ptx k.cu
for code in $("$CUDACXX" --list-gpu-code | sed -nE 's/^sm_(7[5-9]|[89].|1..)$/\1/p') 90a; do
  ptxas -arch="sm_$code" k.ptx -o plain.cubin
  patched plain.cubin "$code"
  has_address_as_constant
  numbered 5
  grep -A 9 EIATTR_MIN_STACK_SIZE code >stack
  contains stack "$(printf 0x%08x $((1216 + 256)))"
  ptxas -arch="sm_$code" --compile-only k.ptx -o part.cubin
  nvlink -arch="sm_$code" part.cubin -o linked.cubin
  patched linked.cubin "$code"
  contains code "CALL.ABS.NOINC $address"
  numbered 5
done

# A printf with a line has that one's number. A kernel that only asserts has a hash, with its top bit.
cat >lines.cu <<'END'
#include <cassert>
#include <cstdio>
__global__ void prints(int x) {
  printf("%d", x);
  if (x)
    printf("%d", x);
}
__global__ void asserts(int x) { assert(x); }
END
nvcc -arch=compute_75 -lineinfo -ptx lines.cu
for code in $("$CUDACXX" --list-gpu-code | sed -nE 's/^sm_(75|80|90|1.0)$/\1/p'); do
  ptxas -arch="sm_$code" -lineinfo lines.ptx -o lines.cubin
  patched lines.cubin "$code"
  numbered 4 6
  ! readelf --relocs --wide patched.cubin 2>/dev/null | grep assertfail || fail "sm_$code kept that"
  has_address_as_constant
  contains constants '80bb5634 127f0000'
  grep -A 2 -E 'MOV R0, (-0x|0x[89a-f][0-9a-f]{7})' code | grep -q CALL.ABS || fail "sm_$code has no hash"
done

# nvcc keeps the calls of two branches apart, even if they are the same.
cat >branches.cu <<'END'
#include <cstdio>
__global__ void k(int x) {
  if (threadIdx.x < x)
    printf("same");
  else
    printf("same");
  printf(x ? "one" : "other");
}
END
nvcc -arch=sm_90 -lineinfo -cubin branches.cu
patched branches.cubin 90
numbered 4 6 7

# Triton's table gives its calls other lines, or one line to two. A call with none has the number 1.
python3 "$here/triton_like.py"
for code in $("$CUDACXX" --list-gpu-code | sed -nE 's/^sm_(75|90|120)$/\1/p'); do
  ptxas -arch="sm_$code" -lineinfo like.ptx -o like.cubin
  patched like.cubin "$code"
  numbered 1 1 1 4 5 6 7
done
rm like.py
patched like.cubin "$code"
numbered 1 1 1 1 1 1 1

# A function has its kernel's number, unless several may call it.
cat >calls.cu <<'END'
#include <gpulog/gpulog.cuh>
#include <cstdio>
__device__ __noinline__ void own() { printf("own"); }
__device__ __noinline__ void between() { own(); }
__device__ __noinline__ void shared() { printf("shared"); }
__device__ __noinline__ void pointed() { printf("pointed"); }
__device__ void (*pointer)() = pointed;
extern "C" __global__ void a() { between(), shared(), pointed(); gpulog("a"); }
extern "C" __global__ void bb() { shared(); gpulog("b"); }
END
for code in 80 90; do
  nvcc -std=c++17 -I"$SOURCE/include" -I"$SOURCE/device" -arch=sm_$code -dc calls.cu
  nvcc -arch=sm_$code -dlink -cubin calls.o -o calls.cubin
  patched calls.cubin $code
  numbered 0 0 1
  lacks code 0x7e5b7d39
  [ "$(grep -v 'MOV R0' code | grep -oE '0x6b5[0-9a-f]{5}' | sort -u | xargs)" = '0x6b500001 0x6b500002' ] ||
    fail "gpulog's calls for sm_$code lack their kernels' numbers"
done

nvcc -cubin -G k.cu
patched k.cubin 80
contains code "CALL.ABS.NOINC $address"

# CUDA 12 packs with LZ4, and 13 with zstd unless it is told to be quick.
for packing in -Xfatbin=-compress=false -Xfatbin=-compress-all; do
  nvcc -gencode=arch=compute_80,code=sm_80 '-gencode=arch=compute_90,code=[sm_90,compute_90]' \
    -fatbin $packing k.cu
  for code in 80 90; do
    patched k.fatbin $code
    has_address_as_constant
  done
done

# refusal IMAGE ARCHITECTURE TEXT
refusal() {
  refused "$BUILD/bin/run_patch" "$1" "$2" $address
  contains said "$3"
}
refusal k.fatbin 120 'it is PTX'
refusal k.ptx 90 'it is PTX'
refusal k.fatbin 75 'it does not print'
refusal part.cubin 90 'it is damaged'

# PTX for sm_90a alone does not serve a later GPU, and an entry of unknown kind may hold better code.
nvcc -gencode=arch=compute_90a,code=compute_90a -fatbin k.cu -o specific.fatbin
refusal specific.fatbin 90 'it is PTX'
refusal specific.fatbin 120 'it does not print'
if "$CUDACXX" --list-gpu-code | grep -q sm_121; then
  for codes in sm_120 '[sm_120,compute_120]'; do
    nvcc "-gencode=arch=compute_120,code=$codes" -fatbin k.cu -o "$codes.fatbin"
  done
  refusal sm_120.fatbin 121 'for another GPU of this family'
  refusal "$codes.fatbin" 121 'it is PTX'
fi
{ head -c 16 k.fatbin && printf @ && tail -c +18 k.fatbin; } >unknown.fatbin
refusal unknown.fatbin 120 'a kind that gpulog does not know'
head -c -9 k.fatbin >cut.fatbin
refusal cut.fatbin 90 'it is damaged'
echo '__global__ void k() {}' >quiet.cu
nvcc -cubin quiet.cu
refusal quiet.cubin 80 'it does not print'
