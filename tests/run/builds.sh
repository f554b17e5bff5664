# shellcheck shell=sh
# However a program was built, its printf is taken over and its text stays the same.
. "$SOURCE/tests/run/common.sh"

build() {
  "$CUDACXX" -std=c++17 -w -Wno-deprecated-gpu-targets "$here/prints.cu" -o program "$@"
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
#include <dlfcn.h>
int main(int count, char **arguments) {
  void *plugin = dlopen("./plugin.so", RTLD_NOW);
  return ((int (*)(int, char **))dlsym(plugin, "_Z3runiPPc"))(count, arguments) || dlclose(plugin);
}
END
  ;;
esac
taken ./program same
taken ./program same_late
