#include "driver.h"

#include "run/origin/origin.h"

#include <stdio.h>

const void *launch(void) {
  return gl_caller_now(__builtin_return_address(0));
}

const char *describe(const void *caller) {
  static _Thread_local char text[1024];
  gl_buffer out = {0};
  gl_caller_describe(&out, caller);
  snprintf(text, sizeof text, "%s", gl_buffer_text(&out));
  gl_buffer_free(&out);
  return text;
}
