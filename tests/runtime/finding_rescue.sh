# shellcheck shell=sh
# Where the library looks for gpulog-rescue.
. "$SOURCE/tests/support/script.sh"

# dies PROGRAM VARIABLE=VALUE...: the pipe ends only when gpulog-rescue has.
dies() {
  program=$1
  shift
  env -i PATH=/nowhere "$@" "$program" 2>&1 | cat >said
}

saved() {
  dies "$@"
  contains said "last words"
  contains said "gpulog-rescue saved 1 record"
}

mkdir -p program/folder moved/lib moved/bin
cp "$BUILD/bin/test_dying_with_gpulog" program/folder/shared
cp "$BUILD/bin/test_dying_with_static" program/folder/static
shared=program/folder/shared

saved "$BUILD/bin/test_dying_with_gpulog"
saved program/folder/static

cp -P "$BUILD"/lib/libgpulog.so* moved/lib
cp "$BUILD/bin/gpulog-rescue" moved/bin
saved $shared LD_LIBRARY_PATH=moved/lib

mv moved/lib moved/x86_64-linux-gnu
mkdir moved/lib
mv moved/x86_64-linux-gnu moved/lib
saved $shared LD_LIBRARY_PATH=moved/lib/x86_64-linux-gnu

mv moved/lib/x86_64-linux-gnu alone
saved $shared LD_LIBRARY_PATH=alone PATH="/nowhere:$work/moved/bin"
saved $shared LD_LIBRARY_PATH=alone GPULOG_RESCUE=moved/bin/gpulog-rescue

dies $shared LD_LIBRARY_PATH=alone
lacks said "last words"
contains said "cannot start gpulog-rescue: it was not found"
[ "$(wc -l <said)" = 1 ] || fail "it said more than one line"

mv moved/bin/gpulog-rescue program/folder
saved $shared LD_LIBRARY_PATH=alone

refused "$BUILD/bin/gpulog-rescue"
contains said "started by gpulog_init, not by hand"
