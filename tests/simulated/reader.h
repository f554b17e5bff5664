/* The real reader, on a ring whose device memory is ordinary memory. Its own headers are C only. */
#ifndef TESTS_SIMULATED_READER_H
#define TESTS_SIMULATED_READER_H

#include <gpulog/detail/layout.h>
#include <gpulog/gpulog.h>

#ifdef __cplusplus
using gpulog_detail::gl_binding;
extern "C" {
#endif

typedef struct reader reader;

typedef enum reader_round {
  READER_POLL,
  READER_WITHOUT_CUDA,
  READER_SETTLED /* no writer is alive */
} reader_round;

/* `flags` are a gl_shape's. If writers wait, it has a keeper. */
reader *reader_open(uint64_t room, uint64_t overdraft, uint32_t flags, gpulog_sink *sink,
                    void *context);
void reader_close(reader *self);
gl_binding reader_binding(const reader *self);
void reader_read(reader *self, reader_round round);
gpulog_stats reader_stats(reader *self);
/* How often the keeper has made a spool. */
unsigned reader_spools(const reader *self);
uint64_t reader_laps(const reader *self);

#ifdef __cplusplus
}
#endif

#endif
