/* Which devices and code a session is attached to. These calls report their failures. */
#ifndef GL_DEVICES_H
#define GL_DEVICES_H

#include "cuda/notes.h"
#include "rescue/rescuer.h"
#include "ring/keeper.h"

typedef struct gl_devices gl_devices;

/* Starts CUDA if the settings name any device, and gives a bit for each. */
gpulog_status gl_choose_devices(const gl_settings *settings, uint64_t *chosen);
/* `devices` are the parent's, or NULL. */
void gl_devices_after_fork(const gl_devices *devices);

/* Who binds code: the program's calls, or the hooks of gpulog-run. Hooks alone use only contexts
 * that the program has made, and hold no reference to them. */
typedef enum gl_binding_way { GL_BY_CALLS, GL_BY_BOTH, GL_BY_HOOKS } gl_binding_way;

/* Its arguments must outlast it. NULL if memory ran out. */
gl_devices *gl_devices_create(const gl_settings *settings, gl_site_table *sites,
                              gl_rescuer *rescuer, gl_binding_way way, gl_keeper_hooks hooks);

/* After a success no kernel can log any more, so that the rings may be freed. */
bool gl_devices_unbind(gl_devices *devices);
/* As gl_keeper_stop, for each ring. No device may be added any more. */
void gl_devices_stop_keepers(gl_devices *devices, bool join);
/* After that call, keeps what overfills a ring for gpulog-rescue, until the next. */
void gl_devices_start_late_keepers(gl_devices *devices);
void gl_devices_free(gl_devices *devices);

/* A bit for each device that is attached. None goes before the end. */
uint64_t gl_devices_attached(const gl_devices *devices);
/* NULL if it is not attached. */
gl_gpu *gl_devices_gpu(const gl_devices *devices, int ordinal);

/* Whether it is attached, or GPULOG_DEVICES has no list that leaves it out. */
bool gl_devices_may_use(const gl_devices *devices, int ordinal);

/* Takes the lowest bit out of `set`. NULL once there is none. */
gl_gpu *gl_devices_next(const gl_devices *devices, uint64_t *set);

/* A loop over the attached ones. It takes no `break`. */
#define GL_EACH_GPU(gpu, devices)                                                                  \
  for (uint64_t gpu##_rest = gl_devices_attached(devices); gpu##_rest;)                            \
    for (gl_gpu * (gpu); ((gpu) = gl_devices_next(devices, &gpu##_rest));)

/* Gives the device a ring if it has none, and binds what is new. */
gpulog_status gl_devices_attach_gpu(gl_devices *devices, int ordinal);
/* The same in two steps, for a hook. They call no copy of cudart, from within which it may come. */
bool gl_devices_give_ring(gl_devices *devices, int ordinal, CUcontext context);
void gl_devices_bind(gl_devices *devices, int ordinal, CUdeviceptr binding, bool yields);
/* Gives the device a ring, and binds as gl_bind_here does, with no wait for running kernels. What
 * fails to be bound is left to the next drain. False if the lock was not free within the limit. */
bool gl_devices_bind_before_launch(gl_devices *devices, int ordinal,
                                   const gpulog_private_module *only, int64_t limit_ns);
/* Returns 0 or an error, and reports none. The note has no kernel if the device has no ring.
 * `context` may be NULL for the ring's own. */
int gl_devices_prepare_note(gl_devices *devices, int ordinal, CUcontext context, gl_note_wish wish,
                            gl_note_call *note);

/* After a wait, takes early records. After one for the whole device it also binds code that has
 * been loaded since, and attaches the device if kernels have logged there. */
gpulog_status gl_devices_catch_up(gl_devices *devices, int ordinal, gl_waited waited);
/* Whether the device is attached, and all known code is bound there. */
bool gl_devices_is_up_to_date(const gl_devices *devices, int ordinal);
gpulog_status gl_devices_set_filters(gl_devices *devices, const gl_filters *filters, bool wait);

/* As gl_wait_for_context, for each context on the device but its primary one. */
int gl_devices_wait_for_own_contexts(gl_devices *devices, int ordinal, int64_t limit_ns);

/* Whether the GPU can be used. After cudaDeviceReset it is revived first; but without `may_create`,
 * only once the program has made a context again. */
bool gl_devices_ready(gl_devices *devices, gl_gpu *gpu, bool may_create);

#endif
