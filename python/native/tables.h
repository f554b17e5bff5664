/* Reads a log as Arrow columns, a run of chunks at a time, on all cores. gpulog/_native.py mirrors
 * these declarations. */
#ifndef GL_TABLES_H
#define GL_TABLES_H

#include "columns.h"
#include "prints.h"

typedef struct gl_tables gl_tables;

typedef struct gl_table_column {
  gl_arrow array; /* the caller may move it out */
  uint64_t cut;
} gl_table_column;

/* The records of sites with the same types, within one run of chunks. */
typedef struct gl_table {
  gl_table_column *columns; /* as gl_column, without the fields that were not asked for */
  size_t mark_count;
  const char *const *mark_names;
} gl_table;

/* Takes over the descriptor, and finds older parts by its path. `fields` has a bit for each
 * gl_column from the time to the message, which losses, counts and reports always have. NULL if
 * memory ran out. */
GPULOG_API gl_tables *gl_tables_open(int descriptor, const char *path, uint32_t fields,
                                     int keeps_prints);

/* Whether reading `path` takes in the file `part`. */
GPULOG_API int gl_tables_include(const char *path, const char *part);

/* As gpulog_reader_next. The table lasts until the next call. */
GPULOG_API gpulog_status gl_tables_next(gl_tables *tables, gl_table *table);

/* What the last failure was, without the file's name. */
GPULOG_API const char *gl_tables_problem(gl_tables *tables);
GPULOG_API int gl_tables_growing(const gl_tables *tables);
GPULOG_API void gl_tables_take_prints(gl_tables *tables, gl_prints_taker *take);
GPULOG_API void gl_tables_close(gl_tables *tables);

#endif
