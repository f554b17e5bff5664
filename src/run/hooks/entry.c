/* Hands each call that preload.c has caught to its hook. */
#include "run/hooks/call.h"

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

int GL_HOOK_ENTRY(int number, gl_driver_function *real, void *const words[GL_CALL_WORDS]) {
  gl_call call = {.symbol = hooks[number].symbol, .real = real};
  memcpy(call.words, words, sizeof call.words);
  return hooks[number].hook(&call);
}
