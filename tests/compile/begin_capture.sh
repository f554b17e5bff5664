# shellcheck shell=sh
# A file that begins a graph capture calls CUDA's function, tells the library, and defines neither.
. "$SOURCE/tests/support/script.sh"

# calls SYMBOLS COMPILER...
calls() {
  expected=$1
  shift
  "$@" -isystem "$CUDA_INCLUDE" -c "$here/begin_capture.c" -o begin.o
  found=$(nm begin.o | awk '/BeginCapture|_capture$/ { printf "%s %s;", $(NF - 1), $NF }')
  [ "$found" = "$expected" ] || fail "with $* it has: $found"
}

follow="U gpulog_private_follow_capture;"
for compiler in c11 "cxx -x c++" "nvcc -x cu"; do
  # shellcheck disable=SC2086
  {
    calls "U cudaStreamBeginCapture;$follow" $compiler -O0
    calls "U cudaStreamBeginCapture_ptsz;$follow" $compiler -O3 -DCUDA_API_PER_THREAD_DEFAULT_STREAM
    calls "U cudaStreamBeginCapture;" $compiler -DGPULOG_DISABLE
    calls "U cudaStreamBeginCapture;" $compiler -DGPULOG_NO_CAPTURE_WRAPPERS
  }
done
