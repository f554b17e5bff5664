#include "run/hooks/images.h"

#include "cuda/driver.h"
#include "report/kernels.h"
#include "report/report.h"
#include "run/hooks/session.h"
#include "run/image/fatbin.h"

atomic_bool gl_any_kernel_may_log;

void gl_leave_alone(const char *why) {
  static const char *_Atomic told[32];
  for (size_t i = 0; i < GL_COUNT(told); i++) {
    const char *known = NULL;
    if (atomic_compare_exchange_strong(&told[i], &known, why))
      gl_warn(
          "some GPU code is loaded unchanged, since %s. Any printf in it stays the built-in one",
          why);
    if (!known || known == why)
      return;
  }
}

gl_findings gl_examine(gl_bytes image, int architecture) {
  gl_findings found = gl_image_examine(image, architecture);
  const char *forced = getenv("CUDA_FORCE_PTX_JIT");
  if (!found.problem && found.prints && forced && strcmp(forced, "1") == 0)
    found.problem = "CUDA_FORCE_PTX_JIT has the driver pass over machine code";
  if (found.problem)
    gl_leave_alone(found.problem);
  found.prints &= !found.problem;
  return found;
}

/* Each call that may print or log asks for one. */
static uint32_t number_of(const char *symbol, const gl_line *line) {
  gl_kernel *kernel = symbol ? gl_kernel_called(symbol) : NULL;
  *(kernel ? &kernel->logs : &gl_any_kernel_may_log) = true;
  const uint32_t number = kernel ? gl_kernel_number(kernel) : 0;
  const char *own_name = line ? gl_function_itself(line->function) : NULL;
  gl_kernel *function = line ? gl_kernel_called(own_name) : NULL;
  return function ? gl_call_number(number, line->file, line->line, gl_kernel_name(function))
                  : number;
}

static const char *patch(gl_bytes image, const gl_context *context, gl_buffer *out) {
  const gl_target target = {
      context->architecture, {context->writer, context->assertfail}, number_of};
  return gl_image_patch(image, &target, out);
}

/* The driver's cache keeps the result, which has no address in it yet. */
static const char *compile_and_patch(const gl_findings *found, const gl_context *context,
                                     gl_jit_options options, gl_buffer *out) {
  CUlinkState link = NULL;
  void *cubin = NULL;
  size_t size = 0;
  GL_VISIT(context->handle);
  bool failed = gl_cu.LinkCreate(options.count, options.names, options.values, &link) ||
                (found->ptx.size && gl_cu.LinkAddData(link, CU_JIT_INPUT_PTX, found->ptx.data,
                                                      found->ptx.size, "", 0, NULL, NULL));
  for (gl_bytes rest = found->parts, part; !failed && rest.size;) {
    part = gl_fatbin_take(&rest);
    failed = gl_cu.LinkAddData(link, CU_JIT_INPUT_FATBINARY, (char *)part.data, part.size, "", 0,
                               NULL, NULL);
  }
  failed = failed || gl_cu.LinkComplete(link, &cubin, &size);
  const char *problem = failed ? "its PTX cannot be compiled on its own"
                               : patch((gl_bytes){cubin, size}, context, out);
  if (link)
    gl_cu.LinkDestroy(link);
  return problem;
}

gl_buffer gl_take_over_image(gl_bytes image, const gl_findings *found, const gl_context *context,
                             gl_jit_options options) {
  gl_buffer made = {0};
  if (found->problem || !gl_needs_changes(found) || !context->writer) {
    gl_any_kernel_may_log |= found->bindings.size > 0;
    return made;
  }
  const char *problem = found->ptx.size || found->parts.size
                            ? compile_and_patch(found, context, options, &made)
                            : patch(image, context, &made);
  gl_any_kernel_may_log |= problem && found->bindings.size;
  if (problem && found->prints)
    gl_leave_alone(problem);
  if (problem)
    gl_buffer_free(&made);
  gl_hooked_name_kernels();
  return made;
}
