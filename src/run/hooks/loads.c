/* The loading and unloading of modules and libraries. */
#include "cuda/driver.h"
#include "run/hooks/bindings.h"
#include "run/hooks/libraries.h"
#include "run/hooks/refusals.h"
#include "run/hooks/session.h"

#include <stdio.h>
#include <sys/stat.h>

/* With a NUL behind it, for PTX. Empty if it cannot be read, which the driver will tell. */
static gl_buffer read_file(const char *path) {
  gl_buffer bytes = {0};
  struct stat facts;
  FILE *file = stat(path, &facts) || !S_ISREG(facts.st_mode) ? NULL : fopen(path, "re");
  if (!file)
    return bytes;
  const size_t size = (size_t)facts.st_size < GL_MAX_IMAGE - 1 ? (size_t)facts.st_size : 0;
  if (gl_buffer_reserve(&bytes, size + 1))
    bytes.size = fread(bytes.data, 1, size, file);
  gl_buffer_append(&bytes, "", 1);
  fclose(file);
  return bytes;
}

/* Finds the image that the program names, which may lie in `copy`. False if the call is one for the
 * driver to refuse. The built-in printf prints at a load. */
static bool begin_load(const gl_call *call, gl_image given, gl_buffer *copy, gl_bytes *image) {
  const bool is_file = strcmp(call->symbol, "cuModuleLoad") == 0 || strstr(call->symbol, "File");
  if (!given || gl_driver_load())
    return false;
  gl_hooked_poll(false);
  *copy = is_file ? read_file(given) : gl_image_with_parts(given);
  if (is_file && !copy->size)
    return false;
  *image = is_file      ? gl_image_at(copy->data, copy->size)
           : copy->size ? gl_bytes_of(copy)
                        : gl_image_at(given, GL_MAX_IMAGE);
  return true;
}

static int load_module(const gl_call *call, CUmodule *module, gl_image given,
                       gl_jit_options options) {
  gl_buffer copy = {0};
  gl_bytes image;
  if (!module || !begin_load(call, given, &copy, &image))
    return gl_call_driver(call);
  gl_findings found = gl_examine(image, gl_architecture_of(gl_current_device()));
  gl_context context;
  const bool matters = gl_needs_changes(&found) && gl_context_of(NULL, &context);
  gl_buffer patched =
      matters ? gl_take_over_image(image, &found, &context, options) : (gl_buffer){0};
  const bool taken = patched.size && !gl_cu.ModuleLoadData(module, patched.data);
  const int error = taken ? 0 : gl_call_driver(call);
  if (found.prints && patched.size && !taken && !error)
    gl_leave_alone("the driver refused the changed image");
  if (!error)
    gl_register_code(*module, gl_current_context(), NULL, found.asserts);
  else
    gl_report_unloadable(call, NULL, error);
  if (matters && !error)
    gl_add_bindings(&context, *module, NULL, &found.bindings);
  gl_buffer_free(&patched);
  gl_findings_free(&found);
  gl_buffer_free(&copy);
  return error;
}

int gl_on_load_module(const gl_call *call, struct gl_load_module *load) {
  return load_module(call, load->module, load->image, (gl_jit_options){0});
}

int gl_on_load_module_with_options(const gl_call *call, struct gl_load_module_with_options *load) {
  return load_module(call, load->module, load->image,
                     (gl_jit_options){load->jit_count, load->jit_names, load->jit_values});
}

int gl_on_load_library(const gl_call *call, struct gl_load_library *load) {
  gl_buffer copy = {0};
  gl_bytes image;
  const int error = load->library && begin_load(call, load->image, &copy, &image)
                        ? gl_library_load(call, load, image)
                        : gl_call_driver(call);
  if (error)
    gl_report_unloadable(call, NULL, error);
  gl_buffer_free(&copy);
  return error;
}

/* It is forgotten first, since another thread may be given its handle at once. */
int gl_on_unload(const gl_call *call, gl_code_handle *code) {
  gl_pause_binding();
  struct gl_library *library = gl_library_behind(*code);
  gl_forget_code(*code);
  const int error = gl_call_driver(call);
  gl_library_free(library);
  gl_resume_binding();
  gl_hooked_poll(false);
  return error;
}
