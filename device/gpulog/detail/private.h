/* What gpulog's headers call in the library. Programs must not call these themselves. */
#ifndef GPULOG_DETAIL_PRIVATE_H
#define GPULOG_DETAIL_PRIVATE_H

#include <gpulog/gpulog.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One source file that includes gpulog.cuh. */
typedef struct gpulog_private_module {
  unsigned layout_version;
  const char *file;
  const char *architectures; /* virtual, such as "750,900" */
  /* Gives the addresses of the file's two device variables on the current device, or a
   * cudaError_t. It is the file's own code, since only its copy of cudart knows them. */
  int (*locate)(void **binding, void **early);
  gpulog_runtime runtime;
  unsigned long long tried[16]; /* the library's notes on where the file is bound; zeros at first */
} gpulog_private_module;

typedef struct gpulog_private_launch {
  const char *file;
  int line;
  const char *call;
  unsigned grid[3], block[3];
  size_t shared_bytes;
  /* From cudaFuncGetAttributes after a refusal; 0 if it failed too. */
  int max_threads, registers, max_dynamic_shared;
  size_t static_shared;
} gpulog_private_launch;

/* These two make no CUDA call: they run from constructors and destructors. */
GPULOG_API void gpulog_private_add_module(const gpulog_private_module *module);
GPULOG_API void gpulog_private_remove_module(const gpulog_private_module *module);

/* With `is_linked`, the file's kernels may call the device code of others. `programs` is as for
 * gpulog_init_at. */
GPULOG_API void gpulog_private_before_kernel(gpulog_private_module *module, int is_linked,
                                             const char *programs);

GPULOG_API int gpulog_private_wanted(gpulog_level level, const char *file, unsigned line);
/* A `time` of 0 is now. */
GPULOG_API int gpulog_private_write(const void *description, const unsigned *words, unsigned count,
                                    unsigned long long first, unsigned long long time);
GPULOG_API unsigned long long gpulog_private_now(void);
GPULOG_API void gpulog_private_flush(void);

GPULOG_API void gpulog_private_before_launch(const gpulog_private_launch *launch, int pending);
GPULOG_API void gpulog_private_after_launch(const gpulog_private_launch *launch, int error);

/* These two go right around the launch. `function` may be NULL. */
struct CUfunc_st;
GPULOG_API void gpulog_private_note_launch(struct CUfunc_st *function, struct CUstream_st *stream);
GPULOG_API void gpulog_private_confirm_launch(void);

/* The old cuPrintf interface. These return a cudaError_t. */
GPULOG_API int gpulog_private_cuprintf_init(size_t ring);
GPULOG_API int gpulog_private_cuprintf_display(FILE *stream, int show_ids, const char *file,
                                               int line, gpulog_runtime runtime);
GPULOG_API void gpulog_private_cuprintf_end(const char *file, int line, gpulog_runtime runtime);

#ifdef __cplusplus
}
#endif

#endif
