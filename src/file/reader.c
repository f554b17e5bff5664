#include <gpulog/reader.h>

#include "file/decoder.h"
#include "file/parts.h"
#include "text/format.h"

#include <stdlib.h>

struct gpulog_reader {
  gl_scanner scanner;
  gl_parts parts;
  gl_catalog catalog;
  gl_decoder *decoder;
  gpulog_status pending; /* damage that opening met, or a failure that is final */
  gl_buffer error;       /* the path, then the last failure */
  size_t path_length;
  const char *error_text;
  gl_batch batch;
  size_t next_group;
  gl_cursor cursor;
  gl_buffer message;
  gpulog_record record;
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
};

static gpulog_status fail(gpulog_reader *reader, gpulog_status status) {
  reader->error.size = reader->path_length;
  gl_buffer_printf(&reader->error, ": %s",
                   status == GPULOG_ERROR_MEMORY ? "out of memory"
                                                 : gl_buffer_text(&reader->scanner.problem));
  reader->error_text = gl_buffer_text(&reader->error);
  if (status != GPULOG_ERROR_DAMAGED)
    reader->pending = status;
  return status;
}

/* A chunk without records leaves the batch empty. */
static gpulog_status read_chunk(gpulog_reader *reader) {
  gl_chunk chunk;
  reader->batch.count = reader->next_group = 0;
  reader->cursor.group = NULL;
  gpulog_status status = gl_parts_next(&reader->parts, &reader->scanner, &chunk);
  if (!status && chunk.header.kind == GL_CHUNK_RECORDS &&
      ((status = gl_decode_groups(reader->decoder, &chunk, &reader->batch)) ||
       (status = gl_decode_values(reader->decoder)))) {
    reader->batch.count = 0;
    gl_explain_decoding(status, &chunk, &reader->scanner.problem);
  }
  return status == GPULOG_OK || status == GPULOG_END ? status : fail(reader, status);
}

gpulog_status gpulog_reader_open(const char *path, gpulog_reader **reader) {
  if (!reader)
    return GPULOG_ERROR_USAGE;
  gpulog_reader *made = *reader = malloc(sizeof *made);
  if (!made)
    return GPULOG_ERROR_MEMORY;
  *made = (gpulog_reader){.scanner.descriptor = -1, .catalog = GL_CATALOG_INIT, .error_text = ""};
  if (!path) {
    made->error_text = "gpulog_reader_open: the path is NULL";
    return made->pending = GPULOG_ERROR_USAGE;
  }
  gl_buffer_printf(&made->error, "%s", path);
  made->path_length = made->error.size;
  made->decoder = gl_decoder_create(&made->catalog);
  gpulog_status status =
      made->decoder ? gl_scanner_open(&made->scanner, path) : GPULOG_ERROR_MEMORY;
  if (status)
    return fail(made, status);
  gl_parts_open(&made->parts, &made->scanner, path);
  if (read_chunk(made) != GPULOG_ERROR_DAMAGED)
    return made->pending;
  made->pending = GPULOG_ERROR_DAMAGED;
  return GPULOG_OK;
}

gpulog_status gpulog_reader_next(gpulog_reader *reader, const gpulog_record **record) {
  if (!reader || !record)
    return GPULOG_ERROR_USAGE;
  *record = NULL;
  gpulog_status status = reader->pending;
  if (status == GPULOG_ERROR_DAMAGED)
    reader->pending = GPULOG_OK;
  while (!status && !(reader->cursor.group && gl_cursor_next(&reader->cursor, reader->arguments))) {
    if (reader->next_group < reader->batch.count)
      reader->cursor = gl_cursor_at(&reader->batch.groups[reader->next_group++]);
    else
      status = read_chunk(reader);
  }
  if (status)
    return status;
  reader->record = gl_group_record(reader->cursor.group, reader->cursor.lane, reader->arguments);
  reader->message.size = 0;
  gl_format_record(&reader->message, &reader->record);
  if (reader->message.failed)
    return fail(reader, GPULOG_ERROR_MEMORY);
  *record = &reader->record;
  return GPULOG_OK;
}

int gpulog_reader_growing(const gpulog_reader *reader) {
  return reader && reader->scanner.growing;
}

const char *gpulog_reader_error(const gpulog_reader *reader) {
  return reader ? reader->error_text : "out of memory";
}

void gpulog_reader_close(gpulog_reader *reader) {
  if (!reader)
    return;
  gl_parts_close(&reader->parts, &reader->scanner);
  gl_decoder_destroy(reader->decoder);
  gl_site_table_free(&reader->catalog.table);
  gl_buffer_free(&reader->error);
  gl_buffer_free(&reader->message);
  free(reader);
}
