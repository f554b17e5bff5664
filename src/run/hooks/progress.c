#include "run/hooks/progress.h"

#include "base/thread.h"
#include "cuda/driver.h"

enum { SLOTS = 1 << 14 };

static _Alignas(GL_LARGEST_PAGE) volatile uint32_t reached[SLOTS];
static atomic_uint last_checkpoint;
static CUresult (*write_in_stream)(CUstream, CUdeviceptr, cuuint32_t, unsigned);

static void find_writer(void) {
  gl_driver_find("cuStreamWriteValue32", 12000, (void **)&write_in_stream);
}

/* The mapping goes with the context that has made it, and is then made again. */
static bool find_slots(CUdeviceptr *address) {
  return !gl_cu.MemHostGetDevicePointer(address, (void *)reached, 0) ||
         (!gl_cu.MemHostRegister((void *)reached, sizeof reached,
                                 CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP) &&
          !gl_cu.MemHostGetDevicePointer(address, (void *)reached, 0));
}

void gl_add_checkpoint(gl_launch *launch, CUstream stream) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_writer);
  /* Each context has its own legacy stream, and each thread its own of the other kind. */
  if (stream != CU_STREAM_PER_THREAD)
    launch->stream = stream == CU_STREAM_LEGACY ? (const void *)gl_current_context() : stream;
  const void *before =
      launch->kernel ? atomic_exchange(&launch->kernel->caller, launch->caller) : NULL;
  if (!before || before == launch->caller || !launch->stream || !write_in_stream)
    return;
  const uint32_t number = ++last_checkpoint;
  const gl_visit visit = gl_enter(gl_current_context());
  CUdeviceptr slots = 0;
  if (find_slots(&slots) &&
      !write_in_stream(stream, slots + number % SLOTS * sizeof *reached, number, 0))
    launch->checkpoint = number;
  gl_leave(visit);
}

bool gl_is_ruled_out(const gl_launch_list *list, size_t index) {
  const gl_launch *asked = &list->at[index];
  for (const gl_launch *one = list->at; asked->stream && one < list->at + list->count; one++) {
    if (!one->checkpoint || one->stream != asked->stream ||
        last_checkpoint - one->checkpoint >= SLOTS)
      continue;
    if ((reached[one->checkpoint % SLOTS] == one->checkpoint) == (one > asked))
      return true;
  }
  return false;
}
