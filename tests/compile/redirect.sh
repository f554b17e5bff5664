# shellcheck shell=sh
# redirect_printf.cuh takes every printf of device code, and none of host code.
. "$SOURCE/tests/support/script.sh"

program=$SOURCE/tests/package/builds/redirect.cu
nvcc -ptx "$program" -include gpulog/redirect_printf.cuh -o redirected.ptx
lacks redirected.ptx vprintf
contains redirected.ptx gpulog_binding

nvcc -ptx "$program" -include gpulog/redirect_printf.cuh -o untouched.ptx \
  -DGPULOG_DISABLE
contains untouched.ptx vprintf
