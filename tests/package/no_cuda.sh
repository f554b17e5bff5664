# shellcheck shell=sh
# With no CUDA toolkit, a plain build gives the reader and gpulog-dump.
. "$SOURCE/tests/package/consume.sh"

GPULOG_DEVICES=none GPULOG_FILE=every_call.gpulog "$BUILD/bin/every_call_on_host"

# Only the programs that such a machine has.
mkdir tools
for tool in ar as awk cc ld make ranlib sh uname; do
  ln -s "$(command -v $tool)" tools
done
bare() {
  quietly env -i PATH="$work/tools" "$CMAKE" "$@"
}
bare -S "$SOURCE" -B bare -DBUILD_TESTING=OFF -DCMAKE_IGNORE_PATH="${CUDACXX%/*}"
contains output 'no nvcc, so only the reader and gpulog-dump are built'
bare --build bare
install_and_move bare

build_consumer plain -DCMAKE_PREFIX_PATH="$prefix"
plain/read every_call.gpulog >messages
contains messages 'plain 100%'
"$prefix/bin/gpulog-dump" every_call.gpulog >text
contains text 'plain 100%'

refused "$CMAKE" -S consumer -B wanting -DCMAKE_PREFIX_PATH="$prefix" -DNEEDED=gpulog
contains said 'There is no gpulog::gpulog'
