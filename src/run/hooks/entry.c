/* Hands each call that preload.c has caught to its hook. */
#include "run/hooks/asserts.h"
#include "run/hooks/call.h"
#include "run/hooks/locate.h"

#define ADAPTER(symbol, version, hook, arguments)                                                  \
  static int on_##symbol(gl_call *call) {                                                          \
    return gl_on_##hook(call, &call->arguments);                                                   \
  }
GL_HOOKS(ADAPTER)

#define ROW(symbol, ...) {#symbol, on_##symbol},
static const struct {
  const char *symbol;
  int (*hook)(gl_call *call);
} hooks[] = {GL_HOOKS(ROW)};

int GL_HOOK_ENTRY(int number, gl_driver_function *real, void *const words[GL_CALL_WORDS],
                  const void *from) {
  gl_call call = {.symbol = hooks[number].symbol, .real = real, .return_address = from};
  memcpy(call.words, words, sizeof call.words);
  gl_wait_if_ending();
  const int error = hooks[number].hook(&call);
  gl_wait_if_ending();
  return error ? gl_first_error(error) : 0;
}
