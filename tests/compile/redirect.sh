# shellcheck shell=sh
# redirect_printf.cuh takes every printf of device code, and none of host code.
. "$SOURCE/tests/support/script.sh"

program=$SOURCE/tests/package/builds/redirect.cu
nvcc -ptx "$program" -include gpulog/redirect_printf.cuh -o redirected.ptx
# Six calls are reached. Each has a site, and falls back on the built-in printf.
sites=$(grep -c '^\.global .*printf_site.*made' redirected.ptx)
calls=$(grep -c '^\s*vprintf,' redirected.ptx)
[ "$sites $calls" = "6 6" ] || fail "$sites sites and $calls calls"

nvcc -ptx "$program" -include gpulog/redirect_printf.cuh -o untouched.ptx \
  -DGPULOG_DISABLE
contains untouched.ptx vprintf
lacks untouched.ptx printf_site
