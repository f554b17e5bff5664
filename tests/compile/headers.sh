# shellcheck shell=sh
# Each header compiles alone, and the device header brings nothing unasked.
. "$SOURCE/tests/support/script.sh"

for header in "$SOURCE"/include/gpulog/*.h; do
  printf '#include "%s"\ntypedef int not_empty;\n' "$header" >alone.c
  for mode in -UGPULOG_DISABLE -DGPULOG_DISABLE -DGPULOG_USE_PRINTF; do
    c11 -fsyntax-only $mode alone.c
    strict "$CXX" -std=c++11 -fsyntax-only $mode -x c++ alone.c
  done
  printf 'extern "C" {\n#include "%s"\n}\n' "$header" >wrapped.cpp
  cxx -fsyntax-only wrapped.cpp
done

for header in "$SOURCE"/src/*/*.h; do
  c11 -fsyntax-only -D_GNU_SOURCE -I"$SOURCE/src" -isystem "$CUDA_INCLUDE" -include "$header" alone.c
done

for header in "$SOURCE"/device/gpulog/*.cuh "$SOURCE"/device/cuprintf/*.cuh; do
  echo "#include \"$header\"" >alone.cu
  nvcc -ptx alone.cu
  lacks alone.ptx .entry
done

echo '#include <gpulog/gpulog.cuh>' >device.cpp
cxx -fsyntax-only device.cpp
refused cxx -std=c++14 -fsyntax-only device.cpp
contains said 'compile with -std=c++17'

# Public headers use nothing from POSIX, and the plain printf build nothing from CUDA.
cxx -M device.cpp -include gpulog/reader.h >included
lacks included unistd.h
lacks included pthread.h
cxx -M -DGPULOG_USE_PRINTF device.cpp >included
lacks included cuda_runtime
