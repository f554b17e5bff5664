# shellcheck shell=sh
# gpulog-run as a command, with programs that never use CUDA.
. "$SOURCE/tests/support/script.sh"
PATH=$BUILD/bin:$PATH

# ends STATUS TEXT ARGUMENT...
ends() {
  wanted=$1 text=$2 status=0
  shift 2
  gpulog-run "$@" >said 2>&1 || status=$?
  [ $status = "$wanted" ] || fail "gpulog-run $* exited with $status: $(cat said)"
  [ -z "$text" ] || contains said "$text"
}

ends 7 '' sh -c 'exit 7'
ends 143 '' sh -c 'kill $$'
ends 0 '--help -x' echo --help -x
ends 0 'usage: gpulog-run' --help
ends 125 'name a program' --prefix
ends 125 'did you mean --block?' --blok 3 true
ends 125 'there is no option -x' -x true
ends 125 '--ring needs a value' --ring
ends 125 '--file needs a value' --file --prefix true
ends 125 'use wait, drop or overwrite' --on-full=sometimes true
ends 125 '\x1b' --level "$(printf '\033')" true
ends 126 'Permission denied' "$work"
ends 127 'cannot run --nowhere' -- --nowhere
ends 127 'put python before' train.py
[ "$(echo input | gpulog-run cat)" = input ] || fail "the input did not pass"

# shellcheck disable=SC2016
GPULOG_BLOCK=1 GPULOG_THREAD=2 ends 0 '3 2 Drop on' --Block 3 --on_full=Drop --prefix -- \
  sh -c 'echo $GPULOG_BLOCK $GPULOG_THREAD $GPULOG_ON_FULL $GPULOG_PREFIX'

gpulog-run --help >usage
sed -nE 's/^ *\{"GPULOG_([A-Z_]+)".*/--\1/p' "$SOURCE/src/settings/table.c" | tr 'A-Z_' 'a-z-' >flags
contains flags --on-full
while read -r flag; do contains usage "$flag"; done <flags

# Such a process gets one small library, and no file.
cat /proc/self/maps >plain
gpulog-run --file run.gpulog cat /proc/self/maps >mapped
[ ! -e run.gpulog ] || fail "it wrote a log"
awk 'NR == FNR { known[$6]; next } $6 ~ /^\// && !($6 in known) { print $6 }' plain mapped >added
contains added libgpulog_preload.so
! grep -v 'libgpulog_preload\|libdl' added || fail "it loaded those"

# dlsym still answers for its caller.
cat >next.c <<'END'
#include <dlfcn.h>
int puts(const char *text) { return text[0]; }
int main(void) { return !dlsym(RTLD_NEXT, "gpulog_run_find") || dlsym(RTLD_NEXT, "puts") == (void *)puts; }
END
"$CC" -D_GNU_SOURCE -fno-builtin -rdynamic next.c -o next -ldl
gpulog-run ./next || fail "RTLD_NEXT has changed its meaning"

# With no driver a program fails as it would have.
if [ -x "$BUILD/bin/prints" ] && ! require_gpu 2>/dev/null; then
  refused prints
  mv said plain
  refused gpulog-run prints
  cmp plain said
fi
