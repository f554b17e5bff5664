# shellcheck shell=sh
# An installed tree that was then moved serves a Makefile. With `gpu`, its kernels run too.
. "$SOURCE/tests/package/consume.sh"

[ "${1:-}" != gpu ] || "$BUILD/bin/require_gpu"

install_and_move "$BUILD"
PKG_CONFIG_PATH=$(dirname "$prefix"/lib*/pkgconfig/gpulog.pc)
export PKG_CONFIG_PATH
PATH=${CUDACXX%/*}:$prefix/bin:$PATH
quietly make -C consumer
logs_from_host consumer gpulog-dump host_shared kernel_shared kernel_static
needs consumer/kernel_static
lacks needed libgpulog

if [ "${1:-}" = gpu ]; then
  printf 'host 1\nthread 0\nthread 1\n' >expected
  for program in kernel_shared kernel_static; do
    GPULOG_PATTERN='{message}' "consumer/$program" launch >printed 2>&1
    sort printed | diff -u expected -
  done
  consumer/old >printed 2>&1
  grep thread expected | diff -u - printed
fi
