# shellcheck shell=sh
# A file that begins a graph capture or loads code calls CUDA's function, tells the library, and defines neither.
. "$SOURCE/tests/support/script.sh"

# calls SYMBOLS COMPILER...
calls() {
  expected=$1
  shift
  "$@" -isystem "$CUDA_INCLUDE" -c "$here/wrappers.c" -o wrappers.o
  found=$(LC_ALL=C nm wrappers.o | awk '/BeginCapture|cuModuleLoad|gpulog_private/ { printf "%s %s;", $(NF - 1), $NF }')
  [ "$found" = "$expected" ] || fail "with $* it has: $found"
}

load="U cuModuleLoad;"
follow="U gpulog_private_after_module_load;U gpulog_private_follow_capture;"
for compiler in c11 "cxx -x c++" "nvcc -x cu"; do
  # shellcheck disable=SC2086
  {
    calls "${load}U cudaStreamBeginCapture;$follow" $compiler -O0
    calls "${load}U cudaStreamBeginCapture_ptsz;$follow" $compiler -O3 -DCUDA_API_PER_THREAD_DEFAULT_STREAM
    calls "${load}U cudaStreamBeginCapture;" $compiler -DGPULOG_DISABLE
    calls "${load}U cudaStreamBeginCapture;" $compiler -DGPULOG_NO_CAPTURE_WRAPPERS
  }
done
