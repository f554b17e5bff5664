# shellcheck shell=sh
# CPack's archive can be unpacked anywhere and used.
. "$SOURCE/tests/package/consume.sh"

quietly "${CMAKE%/*}/cpack" --config "$BUILD/CPackConfig.cmake" -B "$work/packed"
mkdir "$prefix"
tar -xzf packed/gpulog-*.tar.gz -C "$prefix" --strip-components=1

build_consumer plain -DCMAKE_PREFIX_PATH="$prefix" -DNEEDED=static
logs_from_host plain "$prefix/bin/gpulog-dump" host_shared host_static
