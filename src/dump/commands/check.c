/* --check: decodes every chunk, and lists every problem where it is met. */
#include "dump/commands/commands.h"
#include "dump/input/named.h"
#include "file/parts.h"
#include "file/section.h"

#include <inttypes.h>

typedef struct checker {
  const char *path;
  gl_scanner scanner;
  gl_parts parts;
  gl_decoder *decoder;
  gl_buffer out;
  uint64_t records, lost;
  bool damaged, strays;
} checker;

static void describe_start(checker *state, const gl_chunk *chunk) {
  gl_input payload = {.next = chunk->payload, .left = chunk->header.payload_size};
  char time[GL_TIME_LENGTH + 1];
  gl_format_time(time, (int64_t)gl_get_number(&payload, INT64_MAX));
  uint64_t process = gl_get_number(&payload, UINT64_MAX);
  const char *host = gl_get_text(&payload);
  const char *program = gl_get_text(&payload);
  if (payload.failed)
    return;
  gl_buffer_printf(&state->out, "%s: started %s by process %" PRIu64 " on ", state->path, time,
                   process);
  append_excerpt(&state->out, host, strlen(host));
  append_text(&state->out, " with ");
  append_excerpt(&state->out, program, strlen(program));
  append_text(&state->out, "\n");
  console_write_report(&state->out);
}

static gpulog_status check_next_chunk(checker *state) {
  gl_chunk chunk;
  gl_batch batch;
  gpulog_status status = gl_parts_next(&state->parts, &state->scanner, &chunk);
  if (!status && chunk.header.kind == GL_CHUNK_START)
    describe_start(state, &chunk);
  if (status || chunk.header.kind != GL_CHUNK_RECORDS)
    return status;
  if ((status = gl_decode_groups(state->decoder, &chunk, &batch)) ||
      (status = gl_decode_values(state->decoder))) {
    gl_explain_decoding(status, &chunk, &state->scanner.problem);
    return status;
  }
  for (const gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    state->records += is_notice(group) ? 0 : gl_count_lanes(group->lanes);
    state->lost += group->site->is.kind == GPULOG_KIND_LOSS ? counted_records(group) : 0;
  }
  console_progress("checking", state->records, 0);
  return GPULOG_OK;
}

static void check_file(const options *settings, const char *path) {
  gl_catalog catalog = GL_CATALOG_INIT;
  checker state = {.path = path, .decoder = must_have(gl_decoder_create(&catalog))};
  gpulog_status status = gl_scanner_open(&state.scanner, path);
  gl_parts_open(&state.parts, &state.scanner, path);
  for (; status != GPULOG_END; status = check_next_chunk(&state)) {
    if (!status)
      continue;
    mention_rescued(&state.scanner, path, settings->paths, settings->path_count);
    console_note("%s: %s", path, gl_buffer_text(&state.scanner.problem));
    console_raise_status(status == GPULOG_ERROR_DAMAGED ? EXIT_DAMAGED : EXIT_UNUSABLE);
    if (status != GPULOG_ERROR_DAMAGED)
      break;
    *(state.scanner.damage == GL_DAMAGE_STRAY ? &state.strays : &state.damaged) = true;
  }
  if (status == GPULOG_END)
    gl_buffer_printf(&state.out,
                     "%s: %s%s: %" PRIu64 " record%s, and %" PRIu64 " lost in logging\n", path,
                     state.damaged  ? "incomplete"
                     : state.strays ? "sound but for stray bytes"
                                    : "sound",
                     state.scanner.growing ? ", still being written" : "", state.records,
                     gl_plural(state.records), state.lost);
  console_write_report(&state.out);
  gl_buffer_free(&state.out);
  gl_parts_close(&state.parts, &state.scanner);
  gl_decoder_destroy(state.decoder);
  gl_site_table_free(&catalog.table);
}

void run_check(const options *settings) {
  for (size_t i = 0; i < settings->path_count; i++)
    check_file(settings, settings->paths[i]);
}
