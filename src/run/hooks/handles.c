/* The calls that give the program a kernel's handle, and those that take one but launch nothing. */
#include "cuda/driver.h"
#include "run/hooks/libraries.h"
#include "run/hooks/refusals.h"

static void register_kernel(gl_kernel_handle handle, gl_code_handle code, const char *symbol) {
  gl_kernel *kernel = gl_kernel_called(symbol);
  gl_register_handle(handle,
                     (gl_handle){kernel, code, kernel ? gl_library_behind(code) : NULL, false});
}

int gl_on_get_kernel(const gl_call *call, struct gl_get_kernel *get) {
  const int error = gl_call_driver(call);
  if (!error)
    register_kernel(*get->kernel, get->code, get->symbol);
  else if (error != CUDA_ERROR_NOT_FOUND && get->symbol)
    gl_report_unloadable(call, gl_kernel_called(get->symbol), error);
  return error;
}

static int register_list(const gl_call *call, const struct gl_list_kernels *list,
                         gl_cuModuleGetFunctionCount *count_in, gl_cuFuncGetName *name_of) {
  unsigned count = 0;
  const int error = gl_call_driver(call);
  if (error || count_in(&count, list->code))
    return error;
  const char *name = NULL;
  for (unsigned i = 0; i < GL_MIN(count, list->room) && !name_of(&name, list->kernels[i]); i++)
    register_kernel(list->kernels[i], list->code, name);
  return 0;
}

int gl_on_list_functions(const gl_call *call, struct gl_list_kernels *list) {
  return register_list(call, list, GL_CU(ModuleGetFunctionCount), GL_CU(FuncGetName));
}

int gl_on_list_kernels(const gl_call *call, struct gl_list_kernels *list) {
  return register_list(call, list, GL_CU(LibraryGetKernelCount), GL_CU(KernelGetName));
}

/* A function belongs to one context, so it is of the right copy already. */
int gl_on_get_function(const gl_call *call, struct gl_get_function *get) {
  const gl_handle kernel = gl_handle_facts(get->kernel);
  const int error = gl_on_use_kernel(call, &get->kernel);
  if (!error)
    gl_register_handle(*get->function, (gl_handle){kernel.kernel, kernel.code, NULL, false});
  else
    gl_report_unloadable(call, kernel.kernel, error);
  return error;
}

int gl_on_set_attribute(const gl_call *call, struct gl_set_attribute *set) {
  const int error = gl_call_driver(call);
  if (!error)
    gl_library_keep_setting(set->kernel, set->device, (int)set->attribute, set->value);
  return error;
}

int gl_on_set_cache(const gl_call *call, struct gl_set_cache *set) {
  const int error = gl_call_driver(call);
  if (!error)
    gl_library_keep_setting(set->kernel, set->device, GL_CACHE_CONFIG, (int)set->config);
  return error;
}

int gl_on_use_library(const gl_call *call, CUlibrary *library) {
  const int error = gl_library_for_context(library);
  return error ? error : gl_call_driver(call);
}

int gl_on_use_kernel(const gl_call *call, gl_kernel_handle *kernel) {
  const int error = gl_kernel_for_context(kernel, gl_handle_facts(*kernel), NULL);
  return error ? error : gl_call_driver(call);
}
