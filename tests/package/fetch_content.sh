# shellcheck shell=sh
# FetchContent builds the last commit inside another project, and leaves that project's settings alone.
. "$SOURCE/tests/package/consume.sh"

build_consumer fetched -DKERNELS=ON -DGPULOG_GIT="file://$SOURCE" \
  -DGPULOG_COMMIT="$(git -C "$SOURCE" rev-parse HEAD)"
programs=fetched/_deps/gpulog-build/bin
logs_from_host fetched $programs/gpulog-dump host_shared host_static kernel_shared kernel_static

[ "$(cd $programs && echo *)" = "gpulog-doctor gpulog-dump gpulog-rescue gpulog-run" ] ||
  fail "it built $(ls $programs)"
lacks fetched/CMakeCache.txt BUILD_TESTING
lacks fetched/CMakeCache.txt CMAKE_BUILD_TYPE:STRING=Release
lacks fetched/CMakeFiles/host_static.dir/flags.make -Wconversion

# A project with no CUDA language can take it too.
quietly "$CMAKE" -S consumer -B plain -DGPULOG_GIT=unused -DGPULOG_COMMIT=unused \
  -DFETCHCONTENT_SOURCE_DIR_GPULOG="$work/fetched/_deps/gpulog-src"
