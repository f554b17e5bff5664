#include "runtime/binding.h"

#include "cuda/errors.h"
#include "cuda/explain.h"
#include "runtime/modules.h"
#include "runtime/report.h"
#include "runtime/rules.h"

#include <stdlib.h>

typedef struct pass {
  const gl_device *device;
  gl_station *station; /* NULL on a device that is not covered */
  const gl_filters *filters;
  gl_binding binding;
  gl_buffer missed; /* the places of some calls that were */
  unsigned missed_count;
  gl_buffer unbound; /* the first file that could not be bound */
  int unbound_error;
  int error;
} pass;

static void add_missed_place(pass *work, CUdeviceptr at) {
  char *bytes = calloc(1, GL_MAX_DESCRIPTION);
  gl_description description;
  bool readable = bytes && !gl_device_read(work->device, bytes, at, GL_UNIT) &&
                  !gl_device_read(work->device, bytes, at, gl_description_size(bytes)) &&
                  gl_description_read(bytes, &description);
  if (readable && work->missed_count++ < 4)
    gl_buffer_printf(&work->missed, "%s%s:%u", work->missed.size ? ", " : "",
                     basename(description.file), description.line);
  free(bytes);
}

static void take_missed(pass *work, gl_slot slot) {
  gl_missed missed;
  const gl_missed none = {0};
  if (gl_device_read(work->device, &missed, slot.missed, sizeof missed) ||
      memcmp(&missed, &none, sizeof none) == 0)
    return;
  for (unsigned level = work->filters->level; level < GPULOG_LEVEL_OFF; level++)
    if (missed.site[level])
      add_missed_place(work, (CUdeviceptr)missed.site[level]);
  gl_device_clear(work->device, slot.missed, sizeof missed);
}

static int finish(pass *work, gl_lapse lapse) {
  static const char *const reasons[] = {
      [GL_BEFORE_INIT] = "before gpulog_init: call it before the first launch",
      [GL_LOADED_LATE] = "from code that was loaded after gpulog_init and not yet covered: call "
                         "gpulog_attach after loading it",
      [GL_NOT_COVERED] = "while that device was not covered: set GPULOG_DEVICES=all, or call "
                         "gpulog_attach after cudaSetDevice",
      [GL_AFTER_RESET] = "after cudaDeviceReset: call gpulog_attach after the reset"};
  if (work->missed_count)
    gl_warn("records were lost, in unknown number, from %s%s. Kernels logged on device %d %s",
            gl_buffer_text(&work->missed), work->missed_count > 4 ? " and more" : "",
            work->device->ordinal, reasons[lapse]);
  if (work->unbound_error) {
    gl_buffer_printf(&work->unbound, " cannot log on ");
    gl_name_device(&work->unbound, work->device->ordinal);
    gl_buffer_printf(&work->unbound, ": ");
    gl_name_error(&work->unbound, work->unbound_error);
    gl_report(GPULOG_OK, work->unbound_error, gl_buffer_text(&work->unbound));
  }
  gl_buffer_free(&work->missed);
  gl_buffer_free(&work->unbound);
  return work->error;
}

static pass start(gl_station *station, const gl_filters *filters, bool write_rules) {
  const gl_ring *ring = &station->ring;
  CUdeviceptr control = station->allocation.address;
  CUdeviceptr store =
      ring->memory.store
          ? station->mailbox + (size_t)(ring->memory.store - (char *)ring->memory.mailbox)
          : control + GL_STORE_AT;
  /* NOLINTBEGIN(performance-no-int-to-ptr): they are the device's addresses. */
  pass work = {.device = &station->device,
               .station = station,
               .filters = filters,
               .binding = {.control = (gl_control *)control,
                           .mailbox = (gl_mailbox *)station->mailbox,
                           .store = (char *)store,
                           .capacity = ring->shape.capacity,
                           .reciprocal = UINT64_MAX / ring->shape.capacity,
                           .flags = ring->shape.flags | GL_BOUND}};
  /* NOLINTEND(performance-no-int-to-ptr) */
  gl_rule rules[GL_RULES];
  size_t size = gl_compile_filters(filters, &work.binding, rules) * sizeof *rules;
  if (size && write_rules)
    work.error = gl_device_write(work.device, control + offsetof(gl_control, rules), rules, size);
  return work;
}

static void write_part(pass *work, gl_slot slot, size_t from, size_t to) {
  if (!work->error)
    work->error = gl_device_write(work->device, slot.binding + from,
                                  (const char *)&work->binding + from, to - from);
}

static void bind(pass *work, gl_slot slot) {
  gl_buffer *slots = &work->station->slots;
  write_part(work, slot, 0, offsetof(gl_binding, flags));
  write_part(work, slot, offsetof(gl_binding, flags), sizeof(gl_binding));
  take_missed(work, slot);
  if (!slots->size || !memmem(slots->data, slots->size, &slot, sizeof slot))
    gl_buffer_append(slots, &slot, sizeof slot);
}

static void visit_module(const gpulog_private_module *module, uint64_t number, void *context) {
  pass *work = context;
  if (work->station) {
    work->station->modules_bound = number;
    gl_modules_seen(number, NULL);
  }
  if (module->layout_version != GL_LAYOUT_VERSION) {
    if (work->station)
      gl_warn("%s was compiled with another release's gpulog.cuh, and cannot log until it is "
              "rebuilt",
              module->file);
    return;
  }
  void *binding = NULL;
  void *missed = NULL;
  gl_visit visit = gl_enter(work->device->context);
  int error = module->locate(&binding, &missed);
  gl_leave(visit);
  gl_slot slot = {(CUdeviceptr)binding, (CUdeviceptr)missed};
  if (!error) {
    (work->station ? bind : take_missed)(work, slot);
  } else if (gl_is_fatal(error)) {
    work->error = error;
  } else if (work->station && !work->unbound_error) {
    work->unbound_error = error;
    gl_buffer_printf(&work->unbound, "the kernels of %s", basename(module->file));
  }
}

int gl_bind_modules(gl_station *station, const gl_filters *filters, gl_lapse lapse) {
  uint64_t latest = gl_modules_latest();
  pass work = start(station, filters, !station->slots.size);
  gl_modules_each(station->modules_bound, visit_module, &work);
  station->modules_bound = GL_MAX(station->modules_bound, latest);
  return finish(&work, lapse);
}

int gl_bind_slot(gl_station *station, const gl_filters *filters, gl_slot slot, gl_lapse lapse) {
  pass work = start(station, filters, !station->slots.size);
  bind(&work, slot);
  return finish(&work, lapse);
}

/* A module may be unloaded with no word to gpulog, and its memory used again. So a slot is written
 * only while it still holds this ring's addresses; the others are forgotten. */
static gl_slot *live_slots(pass *work, size_t *count) {
  gl_buffer *all = &work->station->slots;
  gl_slot *slots = (gl_slot *)all->data;
  *count = 0;
  for (size_t i = 0; i < all->size / sizeof *slots; i++) {
    gl_binding found;
    if (!gl_device_read(work->device, &found, slots[i].binding, sizeof found) &&
        memcmp(&found, &work->binding, offsetof(gl_binding, off)) == 0)
      slots[(*count)++] = slots[i];
  }
  all->size = *count * sizeof *slots;
  return slots;
}

int gl_bind_filters(gl_station *station, const gl_filters *filters) {
  pass work = start(station, filters, true);
  size_t count = 0;
  const gl_slot *slots = live_slots(&work, &count);
  for (size_t i = 0; i < count; i++)
    write_part(&work, slots[i], offsetof(gl_binding, off), sizeof(gl_binding));
  return work.error;
}

void gl_unbind(gl_station *station, const gl_filters *filters) {
  pass work = start(station, filters, false);
  size_t count = 0;
  const gl_slot *slots = live_slots(&work, &count);
  /* The addresses stay, for a kernel that has already read the flags. */
  work.binding = (gl_binding){0};
  for (size_t i = 0; i < count; i++) {
    take_missed(&work, slots[i]);
    write_part(&work, slots[i], offsetof(gl_binding, off), sizeof(gl_binding));
  }
  station->slots.size = 0;
  finish(&work, GL_BEFORE_INIT);
}

void gl_check_uncovered(int ordinal, const gl_filters *filters) {
  if (!gl_retain_if_active(ordinal))
    return;
  gl_device device;
  if (!gl_device_open(&device, ordinal)) {
    pass work = {.device = &device, .filters = filters};
    gl_modules_each(0, visit_module, &work);
    finish(&work, GL_NOT_COVERED);
  }
  gl_device_close(&device);
  gl_cu.DevicePrimaryCtxRelease(ordinal);
}
