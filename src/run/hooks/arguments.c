#include "run/hooks/arguments.h"

#include "base/hash.h"
#include "base/thread.h"
#include "cuda/driver.h"
#include "run/hooks/registry.h"

typedef struct parameter {
  size_t offset, size;
} parameter;

struct gl_parameters {
  const parameter *at;
  size_t count;
};

typedef CUresult inquiry(void *handle, size_t index, size_t *offset, size_t *size);

static inquiry *of_function, *of_kernel;

static void find_inquiries(void) {
  gl_driver_find("cuFuncGetParamInfo", 12040, (void **)&of_function);
  gl_driver_find("cuKernelGetParamInfo", 12040, (void **)&of_kernel);
}

const gl_parameters *gl_parameters_of(void *handle) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static gl_map known; /* under the registry's lock */
  pthread_once(&once, find_inquiries);
  GL_VECTOR(parameter) all = {0};
  parameter one;
  inquiry *ask =
      of_function && !of_function(handle, 0, &one.offset, &one.size) ? of_function : of_kernel;
  while (ask && !ask(handle, all.count, &one.offset, &one.size) && gl_push(&all, one))
    ;
  gl_registry_lock();
  gl_parameters *kept =
      all.count && !all.failed
          ? gl_map_put(&known, (gl_key){all.at, all.count * sizeof one}, sizeof *kept)
          : NULL;
  if (kept && !kept->at)
    *kept = (gl_parameters){gl_map_key(kept), all.count};
  gl_registry_unlock();
  gl_vector_free(&all);
  return kept;
}

void gl_keep_arguments(gl_launch *launch, const gl_parameters *parameters, void *const *arguments) {
  launch->parameters = arguments ? parameters : NULL;
  for (size_t i = 0; launch->parameters && i < parameters->count; i++)
    launch->arguments = gl_hash_bytes(launch->arguments, arguments[i], parameters->at[i].size);
}

bool gl_may_have_arguments(const gl_launch *launch, gl_bytes arguments) {
  uint64_t hash = 0;
  for (size_t i = 0; launch->parameters && i < launch->parameters->count; i++) {
    const parameter one = launch->parameters->at[i];
    if (!gl_bytes_hold(arguments, one.offset, one.size))
      return true;
    hash = gl_hash_bytes(hash, arguments.data + one.offset, one.size);
  }
  return hash == launch->arguments;
}
