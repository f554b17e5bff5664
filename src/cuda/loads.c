#include "cuda/loads.h"

#include "base/map.h"
#include "base/thread.h"
#include "base/vector.h"
#include "cuda/driver.h"
#include "ring/memory.h"

#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map loads; /* by the address of the binding */
static atomic_uint_least64_t latest;

/* It may be unloaded unseen, and CUDA crashes on a stale handle or context. So neither is kept. */
typedef struct load {
  gl_variables code;
  unsigned long long allocation; /* of the binding */
  uint64_t number;
  int ordinal;
} load;

typedef GL_VECTOR(load) load_list;

static bool remember(load added) {
  gl_lock(&lock);
  load *kept = gl_map_put(&loads, GL_KEY(added.code.binding), sizeof *kept);
  added.number = ++latest;
  if (kept)
    *kept = added;
  gl_unlock(&lock);
  return kept;
}

static void forget(const load *gone) {
  gl_lock(&lock);
  load *kept = gl_map_find(&loads, GL_KEY(gone->code.binding));
  if (kept && kept->number == gone->number)
    gl_map_remove(&loads, kept);
  gl_unlock(&lock);
}

int gl_loads_add(CUcontext context, int ordinal, CUmodule module, CUlibrary library, gl_u32 mark) {
  gl_variables code;
  int error = gl_find_variable(context, module, library, GL_BINDING_NAME, &code.binding, NULL);
  if (error ||
      (error = gl_find_variable(context, module, library, GL_EARLY_NAME, &code.early, NULL)))
    return error;
  gl_device device;
  GL_VISIT(context);
  if (!(error = gl_device_open(&device, ordinal, context)))
    error =
        gl_device_write(&device, code.binding + offsetof(gl_binding, is_seen), &mark, sizeof mark);
  gl_device_close(&device);
  const load added = {code, gl_allocation_at(context, code.binding, NULL), .ordinal = ordinal};
  return error || remember(added) ? error : CUDA_ERROR_OUT_OF_MEMORY;
}

uint64_t gl_loads_latest(void) {
  return latest;
}

static load_list list_above(uint64_t after) {
  load_list list = {0};
  gl_lock(&lock);
  GL_EACH_VALUE (load, one, &loads)
    if (one->number > after)
      (void)gl_push(&list, *one);
  gl_unlock(&lock);
  return list;
}

uint64_t gl_loads_devices(void) {
  uint64_t devices = 0;
  load_list all = list_above(0);
  GL_EACH (one, &all)
    devices |= (uint64_t)gl_device_is_active(one->ordinal) << one->ordinal % GL_MAX_DEVICES;
  gl_vector_free(&all);
  return devices;
}

int gl_read_binding(const gl_device *device, CUdeviceptr address, unsigned long long allocation,
                    gl_binding *found) {
  const unsigned long long now = gl_allocation_at(device->context, address, NULL);
  return now != allocation && GL_MAX(now, allocation) != GL_UNKNOWN_ALLOCATION
             ? CUDA_ERROR_INVALID_VALUE
             : gl_device_read(device, found, address, sizeof *found);
}

int gl_loads_each(const gl_device *device, uint64_t after, gl_load_visit *visit, void *context) {
  load_list wanted = list_above(after);
  int error = wanted.failed ? CUDA_ERROR_OUT_OF_MEMORY : 0;
  GL_EACH (one, &wanted) {
    if (one->ordinal != device->ordinal)
      continue;
    gl_binding found;
    const int unread = gl_read_binding(device, one->code.binding, one->allocation, &found);
    if (unread && unread != CUDA_ERROR_INVALID_VALUE)
      error = unread;
    else if (!unread && (found.is_seen == GL_SEEN || found.is_seen == GL_RINGLESS))
      visit(one->code, context);
    else
      forget(one);
  }
  gl_vector_free(&wanted);
  return error;
}
