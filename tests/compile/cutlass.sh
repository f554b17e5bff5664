# shellcheck shell=sh
# CUTLASS's own number types can be logged, and CuTe's printing is redirected.
. "$SOURCE/tests/support/script.sh"

[ -f "$CUTLASS/cute/tensor.hpp" ] || skip "CUTLASS's headers are not in $CUTLASS"
nvcc -ptx -isystem "$CUTLASS" --expt-relaxed-constexpr -include gpulog/redirect_printf.cuh \
  "$here/cutlass.cu"
contains cutlass.ptx printf_site
