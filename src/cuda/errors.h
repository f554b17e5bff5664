/* What is known of each CUDA error, whatever the machine. */
#ifndef GL_ERRORS_H
#define GL_ERRORS_H

#include <stdatomic.h>
#include <stdbool.h>

/* What can have left an error. */
typedef enum gl_origin {
  GL_FROM_LAUNCH_OR_CALL,
  GL_FROM_LAUNCH, /* a refusal: the kernel never ran */
  GL_FROM_CALL,   /* never a launch */
  GL_FROM_MACHINE,
  GL_FROM_FAULT /* fatal: every later call in the process repeats it */
} gl_origin;

typedef struct gl_error {
  int code;
  gl_origin origin;
  const char *meaning, *remedy;
} gl_error;

const gl_error *gl_error_of(int code);

static inline bool gl_is_fatal(int code) {
  return code > 0 && gl_error_of(code)->origin == GL_FROM_FAULT;
}

/* For an error that is not in the table, but may turn out to be fatal. */
bool gl_might_stick(int code);
void gl_remember_that_it_sticks(int code);

/* Under gpulog-run a failed assert waits for others before it stops the GPU, so another thread's
 * fault may come between. Once this is set, the assert counts as the error. */
extern atomic_bool gl_assert_has_failed;

/* Whether it says that the program has no code that the GPU can run. */
bool gl_lacks_code(int code);

#endif
