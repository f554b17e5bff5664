# shellcheck shell=sh
# However a program was built, its printf is taken over, its text stays the same, and each record
# has the name of its kernel.
. "$SOURCE/tests/run/common.sh"

way=$1
build() {
  "$CUDACXX" -std=c++17 -w -Wno-deprecated-gpu-targets "$here/prints.cu" -o program "$@"
  [ "$way" = plugin ] ||
    "$CUDACXX" -std=c++17 -w -Wno-deprecated-gpu-targets "$here/names.cu" -o names "$@" \
      -I"$SOURCE/include" -I"$SOURCE/device" -L"$BUILD/lib" -Xlinker=-rpath="$BUILD/lib" -lgpulog
}

echo 'int main() {}' >empty.cu
"$CUDACXX" -arch=native -cubin --dryrun empty.cu 2>steps
native=$(sed -nE 's/.*ptxas.* -arch=sm_([0-9]+).*/\1/p' steps)
case $1 in
code) build "-gencode=arch=compute_$native,code=sm_$native" ;;
ptx) build -gencode=arch=compute_75,code=compute_75 ;;
packed) build -arch=native -Xfatbin=-compress-all ;;
rdc) build -arch=native -rdc=true ;;
rdc_ptx) build -arch=sm_75 -rdc=true ;;
debug) build -arch=native -G ;;
specific)
  [ "$native" -ge 90 ] || skip "sm_$native has no such code"
  build "-arch=sm_${native}a"
  ;;
shared) build -arch=native -cudart=shared -default-stream=per-thread ;;
plugin)
  build -arch=native -shared -Xcompiler=-fPIC -Dmain=run
  mv program plugin.so
  "$CC" -x c -o program - -ldl <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
int main(int count, char **arguments) {
  void *plugin = dlopen("./plugin.so", RTLD_NOW | (count > 2 ? RTLD_DEEPBIND : 0));
  return ((int (*)(int, char **))dlsym(plugin, "_Z3runiPPc"))(2, arguments) ||
         (count == 2 && dlclose(plugin));
}
END
  gpulog-run ./program same deeply >printed 2>said
  contains printed 'device step=0'
  contains said RTLD_DEEPBIND
  ;;
esac
taken ./program same
taken ./program same_late

[ "$way" != plugin ] || exit 0
gpulog-run --prefix --pattern '{launch} {message} :{kernel}' ./names >printed 2>said || fail "$(cat said)"
# Only in code that goes through a linker, or has -G, can several kernels share a function.
case $way in rdc* | debug | ptx) nameless=shared ;; *) nameless=none ;; esac
awk -v may=$nameless '$4 != ":" $3 && !($2 == may && $4 == ":")' printed >wrong
[ ! -s wrong ] || fail "$(sort -u -k2 wrong)"
grep -v in_a_loop printed | sort -u -k1,1 | cut -d ' ' -f 3 | sort | uniq -c | xargs >launches
echo 4 beside_an_allocation 1 early 2 in_a_child 1 maker 200 of_another 200 of_one_thread 1 user |
  diff -u - launches
