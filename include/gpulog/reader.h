/* Reads a log file as typed records. It needs no CUDA: link gpulog::reader.
 * Readers are independent of each other; one reader is for one thread at a time. */
#ifndef GPULOG_READER_H
#define GPULOG_READER_H

#include <gpulog/record.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpulog_reader gpulog_reader;

/* Opens a log; "-" is standard input. Fails with GPULOG_ERROR_IO, or with GPULOG_ERROR_FORMAT for
 * a file that is no log. It sets *reader even then, for gpulog_reader_error: always close it. */
GPULOG_API gpulog_status gpulog_reader_open(const char *path, gpulog_reader **reader);

/* GPULOG_OK             *record is the next record. It lasts until the next call.
 * GPULOG_END            There are no more, or none yet: see gpulog_reader_growing.
 * GPULOG_ERROR_DAMAGED  Something is missing here. Call again for what follows it.
 * Any other status is final, and later calls repeat it. */
GPULOG_API gpulog_status gpulog_reader_next(gpulog_reader *reader, const gpulog_record **record);

/* After GPULOG_END, nonzero if a program is still writing the log, so a later call may give more.
 */
GPULOG_API int gpulog_reader_growing(const gpulog_reader *reader);

/* The last failure as one line that starts with the path, or "". It lasts until the next call. */
GPULOG_API const char *gpulog_reader_error(const gpulog_reader *reader);

/* NULL is allowed. */
GPULOG_API void gpulog_reader_close(gpulog_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
