# shellcheck shell=sh
# An installed tree that was then moved serves a CMake project.
. "$SOURCE/tests/package/consume.sh"

install_and_move "$BUILD"
for file in bin/gpulog-dump bin/gpulog-doctor bin/gpulog-rescue share/man/man1/gpulog-dump.1 \
  share/man/man1/gpulog-doctor.1 share/bash-completion/completions/gpulog-dump \
  share/zsh/site-functions/_gpulog; do
  [ -f "$prefix/$file" ] || fail "$file was not installed"
done
! grep -rIlF -e "$SOURCE" -e "$BUILD" -e "$work" "$prefix" || fail "these name a path of the build"

build_consumer kernels -DCMAKE_PREFIX_PATH="$prefix" -DKERNELS=ON
logs_from_host kernels "$prefix/bin/gpulog-dump" host_shared host_static kernel_shared kernel_static
contains kernels/host_static "$prefix/bin"

# A project with no CUDA language links either library.
build_consumer plain -DCMAKE_PREFIX_PATH="$prefix" -DNEEDED=static
logs_from_host plain "$prefix/bin/gpulog-dump" host_shared host_static

for library in "$prefix"/lib*/libgpulog.so "$prefix"/lib*/libgpulog_reader.so; do
  nm --dynamic --defined-only "$library" >exported
  contains exported ' gpulog_reader_open'
  ! grep -v ' gpulog_' exported || fail "$library exports these"
  needs "$library"
  lacks needed libcuda
done
