#include "cuda/binding.h"

#include "base/map.h"
#include "cuda/driver.h"
#include "cuda/early.h"
#include "cuda/errors.h"
#include "cuda/explain.h"
#include "cuda/loads.h"
#include "cuda/wait.h"
#include "report/report.h"
#include "settings/rules.h"

#include <stdlib.h>

/* Where some code keeps its two variables. It may be unloaded with no word to gpulog. */
typedef struct slot {
  CUdeviceptr binding, early; /* no `early` under gpulog-run, which binds before any launch */
  unsigned long long allocation;
  gl_waited waited; /* since it was bound, and before its early buffer was last read */
} slot;

/* How far one context has got through the source files, by their numbers. */
typedef struct progress {
  atomic_uint_least64_t bound;
  uint64_t tried;
} progress;

struct gl_binder {
  gl_gpu *gpu;
  const gl_filters *filters;
  bool rules_written;
  gl_map slots;              /* by the address of the binding */
  _Atomic(gl_waited) waited; /* the least of theirs */
  progress primary;
  gl_map others; /* progress by the id of the context */
  atomic_uint_least64_t loads_bound;
};

typedef struct pass {
  const gl_device *device;
  gl_binder *binder;
  gl_binding binding;
  CUcontext context;
  const gpulog_private_module *only; /* or NULL */
  uint64_t tried, failed; /* the last file that has been tried before; the first to try again */
  uint64_t too_old;       /* early records */
  gl_buffer old_files, unbound;
  int unbound_error; /* of the first file that could not be found */
  int error;
} pass;

static void take_early(pass *work, slot code) {
  if (work->error || !code.early)
    return;
  const int error =
      gl_take_early(work->binder->gpu, code.early, work->binder->filters, &work->too_old);
  /* Code that has been unloaded may have kept one of its variables and not the other. */
  work->error = error == CUDA_ERROR_INVALID_VALUE ? 0 : error;
}

static void write_part(pass *work, slot code, size_t from, size_t to) {
  if (!work->error)
    work->error = gl_device_write(work->device, code.binding + from,
                                  (const char *)&work->binding + from, to - from);
}

static void bind(gl_variables code, void *context) {
  pass *work = context;
  /* First, since code that is bound must be unbound before the ring goes. */
  slot *kept = gl_map_put(&work->binder->slots, GL_KEY(code.binding), sizeof *kept);
  if (!kept) {
    work->error = CUDA_ERROR_OUT_OF_MEMORY;
    return;
  }
  *kept =
      (slot){code.binding, code.early, gl_allocation_at(work->device->context, code.binding, NULL),
             code.early ? GL_NOT_WAITED : GL_WAITED_FOR_DEVICE};
  work->binder->waited = GL_MIN((gl_waited)work->binder->waited, kept->waited);
  write_part(work, *kept, 0, offsetof(gl_binding, flags));
  write_part(work, *kept, offsetof(gl_binding, flags), sizeof(gl_binding));
  take_early(work, *kept);
}

static pass start(gl_binder *binder, bool write_rules) {
  pass work = {.device = gl_gpu_device(binder->gpu),
               .binder = binder,
               .binding = gl_gpu_binding(binder->gpu)};
  gl_rule rules[GL_RULES];
  size_t size = gl_compile_filters(binder->filters, &work.binding, rules) * sizeof *rules;
  if (size && write_rules)
    work.error = gl_device_write(
        work.device, (CUdeviceptr)work.binding.control + offsetof(gl_control, rules), rules, size);
  binder->rules_written = !work.error;
  return work;
}

/* Reports are made here, when no file is held. */
static int finish(pass *work) {
  gl_warn_of(&work->old_files);
  if (work->too_old)
    gl_warn("lost %llu record%s that kernels logged outside any capture: launch them inside `with "
            "gpulog.capture():`",
            (unsigned long long)work->too_old, gl_plural(work->too_old));
  if (work->unbound_error) {
    gl_buffer_printf(&work->unbound, " cannot log on ");
    gl_name_device(&work->unbound, work->device->ordinal);
    gl_buffer_printf(&work->unbound, ": ");
    gl_name_error(&work->unbound, work->unbound_error);
    if (work->failed)
      gl_buffer_printf(&work->unbound, ". Each drain tries again");
    gl_report_and_free(GPULOG_OK, work->unbound_error, &work->unbound);
  }
  return work->error;
}

static void visit_file(const gpulog_private_module *module, uint64_t number, void *context) {
  pass *work = context;
  if (work->only && work->only != module)
    return;
  const bool worth_a_word = number > work->tried && !work->only;
  gl_modules_seen(module);
  if (module->layout_version != GL_LAYOUT_VERSION) {
    if (worth_a_word)
      gl_buffer_printf(&work->old_files,
                       "%s%s was compiled with another release's gpulog.cuh, and cannot log until "
                       "it is rebuilt",
                       work->old_files.size ? "\n  " : "", module->file);
    return;
  }
  gl_variables found;
  const int error = gl_module_locate(module, work->context, &found);
  if (!error) {
    bind(found, work);
  } else if (gl_is_fatal(error)) {
    work->error = error;
  } else if (worth_a_word && !work->unbound_error) {
    work->unbound_error = error;
    gl_buffer_printf(&work->unbound, "the kernels of %s", basename(module->file));
  }
  if (!work->failed && (work->error || (error && !gl_lacks_code(error))))
    work->failed = number;
}

static int bind_files_in(gl_binder *binder, CUcontext context, progress *done,
                         const gpulog_private_module *only) {
  const uint64_t latest = gl_modules_latest();
  if (done->bound == latest)
    return 0;
  pass work = start(binder, !binder->rules_written);
  work.context = context;
  work.only = only;
  work.tried = done->tried;
  gl_modules_each(done->bound, latest, visit_file, &work);
  if (!only) {
    done->bound = work.failed ? work.failed - 1 : latest;
    done->tried = latest;
  }
  return finish(&work);
}

static int bind_loads(gl_binder *binder) {
  const uint64_t latest = gl_loads_latest();
  if (binder->loads_bound == latest)
    return 0;
  pass work = start(binder, !binder->rules_written);
  const int error = gl_loads_each(work.device, binder->loads_bound, bind, &work);
  work.error = work.error ? work.error : error;
  if (!work.error)
    binder->loads_bound = latest;
  return finish(&work);
}

/* The current context, if it is on this device and not its primary one. */
static CUcontext own_context(const gl_binder *binder) {
  const gl_device *device = gl_gpu_device(binder->gpu);
  CUcontext current = gl_current_context();
  return current && current != device->context && gl_current_device() == device->ordinal ? current
                                                                                         : NULL;
}

bool gl_binder_is_up_to_date(const gl_binder *binder) {
  return binder->primary.bound == gl_modules_latest() && binder->loads_bound == gl_loads_latest() &&
         !own_context(binder);
}

int gl_bind_here(gl_binder *binder, const gpulog_private_module *only) {
  CUcontext own = own_context(binder);
  unsigned long long id = 0;
  int error = bind_loads(binder);
  if (error || (own && (error = (int)gl_cu.CtxGetId(own, &id))))
    return error;
  if (!own)
    return bind_files_in(binder, gl_gpu_device(binder->gpu)->context, &binder->primary, only);
  if (!gl_map_find(&binder->others, GL_KEY(id)))
    gl_journal_doubt(gl_gpu_ring(binder->gpu)->memory.journal);
  progress *done = gl_map_put(&binder->others, GL_KEY(id), sizeof *done);
  return bind_files_in(binder, own, done ? done : &(progress){0}, only);
}

int gl_bind_files(gl_binder *binder) {
  const int error = own_context(binder) ? bind_files_in(binder, gl_gpu_device(binder->gpu)->context,
                                                        &binder->primary, NULL)
                                        : 0;
  return error ? error : gl_bind_here(binder, NULL);
}

int gl_bind_again_after_reset(gl_binder *binder) {
  binder->primary.bound = binder->primary.tried = 0;
  return gl_bind_files(binder);
}

int gl_bind_address(gl_binder *binder, CUdeviceptr binding, bool yields) {
  pass work = start(binder, !binder->rules_written);
  gl_binding found = {0};
  if (yields && !work.error)
    work.error = gl_device_read(work.device, &found, binding, sizeof found);
  if (!work.error && !(found.flags & GL_BOUND))
    bind((gl_variables){binding, 0}, &work);
  return work.error;
}

static bool forget_if_unloaded(pass *work, slot *code) {
  gl_binding found = work->binding;
  const int error = gl_read_binding(work->device, code->binding, code->allocation, &found);
  const bool is_gone = error == CUDA_ERROR_INVALID_VALUE ||
                       memcmp(&found, &work->binding, offsetof(gl_binding, off)) != 0;
  if (is_gone)
    gl_map_remove(&work->binder->slots, code);
  else if (!work->error)
    work->error = error;
  return is_gone;
}

bool gl_binder_awaits(const gl_binder *binder, gl_waited waited) {
  return binder->waited < waited;
}

int gl_take_early_again(gl_binder *binder, gl_waited waited) {
  pass work = start(binder, !binder->rules_written);
  GL_EACH_VALUE (slot, code, &binder->slots) {
    if (code->waited >= waited || forget_if_unloaded(&work, code))
      continue;
    take_early(&work, *code);
    code->waited = work.error ? code->waited : waited;
  }
  if (!work.error)
    binder->waited = GL_MAX((gl_waited)binder->waited, waited);
  return finish(&work);
}

int gl_bind_filters(gl_binder *binder) {
  pass work = start(binder, true);
  GL_EACH_VALUE (slot, code, &binder->slots)
    if (!forget_if_unloaded(&work, code))
      write_part(&work, *code, offsetof(gl_binding, off), sizeof(gl_binding));
  return work.error;
}

int gl_unbind(gl_binder *binder) {
  pass work = start(binder, false);
  GL_EACH_VALUE (slot, code, &binder->slots)
    forget_if_unloaded(&work, code);
  /* The addresses and the policy stay, for a kernel that has already found itself bound. */
  work.binding = (gl_binding){.flags = gl_gpu_binding(binder->gpu).flags & ~(uint32_t)GL_BOUND};
  GL_EACH_VALUE (slot, code, &binder->slots) {
    take_early(&work, *code);
    const int error = work.error || !code->early ? 0 : gl_clear_early(work.device, code->early);
    work.error = error && error != CUDA_ERROR_INVALID_VALUE ? error : work.error;
    write_part(&work, *code, offsetof(gl_binding, off), sizeof(gl_binding));
  }
  /* For what another thread has launched since the drain. */
  if (!work.error)
    work.error = gl_wait_for_context(work.device->context, 0);
  return finish(&work);
}

size_t gl_own_contexts(const gl_binder *binder, CUcontext found[GL_MOST_CONTEXTS]) {
  const gl_device *device = gl_gpu_device(binder->gpu);
  size_t count = (found[0] = own_context(binder)) != NULL;
  /* A handle cannot be kept, since its context may be destroyed unseen. Live memory names its own.
   */
  for (const slot *code = NULL;
       binder->others.count && (code = gl_map_next(&binder->slots, code));) {
    CUcontext owner = NULL;
    bool is_new = gl_allocation_at(device->context, code->binding, &owner) == code->allocation &&
                  owner && owner != device->context && count < GL_MOST_CONTEXTS;
    for (size_t j = 0; j < count; j++)
      is_new &= found[j] != owner;
    if (is_new)
      found[count++] = owner;
  }
  return count;
}

gl_binder *gl_binder_create(gl_gpu *gpu, const gl_filters *filters) {
  gl_binder *binder = malloc(sizeof *binder);
  if (binder)
    *binder = (gl_binder){.gpu = gpu, .filters = filters, .waited = GL_WAITED_FOR_DEVICE};
  return binder;
}

void gl_binder_destroy(gl_binder *binder) {
  if (!binder)
    return;
  gl_map_free(&binder->slots);
  gl_map_free(&binder->others);
  free(binder);
}
