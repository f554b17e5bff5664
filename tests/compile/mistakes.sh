# shellcheck shell=sh
# A wrong call does not compile, and the message names the mistake.
. "$SOURCE/tests/support/script.sh"

# mistake CALL MESSAGE: each is tried alone as host code, logging or not, and kept for nvcc.
mistake() {
  printf 'void wrong(const char *text, int *pointer) { (void)text, (void)pointer; %s; }\n' "$1" >one.cpp
  for mode in -UGPULOG_DISABLE -DGPULOG_DISABLE -DGPULOG_MIN_LEVEL=GPULOG_LEVEL_OFF; do
    refused cxx -fsyntax-only -fno-diagnostics-show-caret $mode -include gpulog/gpulog.cuh one.cpp
    contains said "gpulog: $2"
  done
  printf '  %s;\n' "$1" >>calls
  printf '%s\n' "$2" >>messages
}

sixty_four=$(seq -s, 64)
conversions=$(printf '%%d%.0s' $(seq 64))

mistake 'gpulog("%d %d", 1)' 'too few arguments'
mistake 'gpulog("%*d", 1)' 'too few arguments'
mistake 'gpulog_assert(text, "%d")' 'too few arguments'
mistake 'gpulog("%d", 1, 2)' 'too many arguments'
mistake 'gpulog_collect_spans(0)' 'gpulog_collect_spans takes 1 to 1,024'
mistake 'gpulog_first(1, "100%%", 1)' 'too many arguments'
mistake 'gpulog("%d", 1.5F)' '%d, %i, %o, %u, %x and %c need an integer'
mistake 'gpulog_trace("%lx", pointer)' '%d, %i, %o, %u, %x and %c need an integer'
mistake 'gpulog("%f", 1)' '%f, %e, %g and %a need a floating-point value'
mistake 'gpulog("%f", gpulog_array(pointer, 2))' '%f, %e, %g and %a need a floating-point value'
mistake 'gpulog_error("%s", pointer)' '%s needs a string'
mistake 'gpulog("%p", 1)' '%p needs a pointer'
mistake 'gpulog("%.*f", 1.5, 1.5)' 'a * width or precision needs an integer'
mistake 'gpulog("%n", pointer)' '%n is not supported'
mistake 'gpulog("%y", 1)' 'unknown conversion'
mistake 'gpulog("%Lf", 1.5L)' 'unknown conversion'
mistake 'gpulog("100%")' 'unknown conversion'
mistake 'gpulog("%65536d", 1)' 'a width or precision is over 65535'
mistake "gpulog(\"$conversions%d\", $sixty_four, 65)" 'more than 64 arguments'
mistake "gpulog_printf(text, $sixty_four, 65)" 'more than 64 arguments'
mistake 'gpulog(text)' 'the format must be a string literal'
mistake 'struct opaque { int a; }; gpulog("%d", opaque{})' 'cannot log this type'
mistake 'struct more { int x, y, n; }; gpulog("%d", more{})' 'this type is more than its x, y, z and w'

{
  echo '#include <gpulog/gpulog.cuh>'
  echo '__global__ void wrong(const char *text, int *pointer) {'
  cat calls
  echo '}'
} >all.cu
refused nvcc -ptx all.cu
grep ': error' said >errors
while read -r message; do
  contains errors "gpulog: $message"
done <messages

echo '__global__ void wrong() { gpulog("%.*f", 1, 2.5); }' >star.cu
refused nvcc -ptx -DGPULOG_USE_PRINTF -include gpulog/gpulog.cuh star.cu
contains said 'would get a .* precision wrong'

# The limits themselves are allowed.
cat >limits.cu <<END
#include <gpulog/gpulog.cuh>
__global__ void right() {
  gpulog("$conversions", $sixty_four);
  gpulog_printf("$conversions", $sixty_four);
  gpulog("%65535d", 1);
}
END
nvcc -ptx limits.cu

# A lambda with a copy could take a collector from the host into a kernel.
echo 'void f() { gpulog_collect_spans(4); [=] { gpulog_span("copy"); }(); }' >one.cpp
refused cxx -fsyntax-only -include gpulog/gpulog.cuh one.cpp
contains said deleted
