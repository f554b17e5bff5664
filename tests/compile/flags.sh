# shellcheck shell=sh
# Every kind of call compiles under the flags that real builds use.
. "$SOURCE/tests/support/script.sh"

nvcc -c "$here/every_call.cu" -G -g -rdc=true
nvcc -c "$here/every_call.cu" -std=c++20 -O3 --use_fast_math --default-stream=per-thread

# As PyTorch builds an extension.
nvcc -c "$here/every_call.cu" --extended-lambda --expt-relaxed-constexpr \
  -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__ \
  -D__CUDA_NO_BFLOAT16_CONVERSIONS__
