#include "run/origin/origin.h"

#include "run/origin/caller.h"
#include "text/escape.h"

const gl_caller *gl_caller_now(const void *return_address) {
  const gl_caller *caller = NULL;
  return gl_python_caller(&caller) ? caller : gl_native_caller(return_address);
}

void gl_caller_describe(gl_buffer *out, const gl_caller *caller) {
  gl_buffer raw = {0};
  if (caller && caller->text)
    gl_buffer_printf(&raw, "%s", caller->text);
  else if (caller)
    gl_describe_native(&raw, caller);
  gl_text_escape(out, raw.data, raw.size);
  gl_buffer_free(&raw);
}
