/* A fuzzer seldom finds a checksum, so each input is read twice: as it is, and with the checksums
 * of all that looks like a chunk put right. */
#include <gpulog/reader.h>

#include "dump/common/quoting.h"
#include "dump/common/store.h"
#include "dump/stages/export.h"
#include "file/encoder.h"
#include "fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>

/* A few bytes can stand for gigabytes of text, which is no fault but would starve the search. */
enum { MOST_RECORDS = 64 };

static void use_records(const uint8_t *data, size_t size) {
  int descriptor = memfd_create("log", 0);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  REQUIRE(write(descriptor, data, size) == (ssize_t)size);
  gpulog_reader *reader;
  const gpulog_record *record;
  gl_buffer out = {0};
  gpulog_status status = gpulog_reader_open(path, &reader);
  for (int i = 0; i < MOST_RECORDS && (!status || status == GPULOG_ERROR_DAMAGED); i++) {
    if ((status = gpulog_reader_next(reader, &record)))
      continue;
    append_json_string(&out, record->message, record->message_length);
    append_json_arguments(&out, record, NULL);
    if (out.size > 1 << 18)
      break;
  }
  gl_buffer_free(&out);
  gpulog_reader_close(reader);
  close(descriptor);
}

static void export_first_record(gl_group group) {
  static options settings;
  gl_buffer out = {0};
  group.selected &= 0 - group.selected;
  static columns named;
  for (settings.format = FORMAT_JSONL; settings.format <= FORMAT_CSV; settings.format++)
    append_exports(&out, &settings, &named, (gl_batch){&group, 1}, NULL, NULL);
  gl_buffer_free(&out);
}

/* Whatever the decoder accepts can be filtered, copied and written again. */
static void use_chunk(const gl_chunk *chunk) {
  static gl_catalog catalog = GL_CATALOG_INIT;
  static gl_decoder *decoder;
  static gl_encoder *encoder;
  static store part;
  decoder = decoder ? decoder : gl_decoder_create(&catalog);
  encoder = encoder ? encoder : gl_encoder_create();
  gl_batch batch;
  if (!gl_decode_groups(decoder, chunk, &batch) && !gl_decode_values(decoder)) {
    store_clear(&part);
    for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
      group->selected = group->lanes & 0x55555555 ? group->lanes & 0x55555555 : group->lanes;
      store_add(&part, group);
    }
    export_first_record(batch.groups[0]);
    REQUIRE(gl_encoder_encode(encoder, store_batch(&part)));
    gl_chunk again = gl_encoder_chunk(encoder);
    REQUIRE(!gl_decode_groups(decoder, &again, &batch) && !gl_decode_values(decoder));
  }
  gl_site_table_free(&catalog.table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  use_records(data, size);
  uint8_t *copy = (uint8_t *)fuzz_text(data, size);
  for (size_t end = size; end >= GL_HEADER_SIZE; end--) {
    uint8_t *start = copy + end - GL_HEADER_SIZE;
    if (memcmp(start, GL_MAGIC, GL_MAGIC_SIZE) != 0)
      continue;
    gl_chunk chunk = {.payload = copy + end};
    gl_header *header = &chunk.header;
    memcpy(header, start, GL_HEADER_SIZE);
    header->payload_size = (uint32_t)GL_MIN(header->payload_size, size - end);
    header->payload_crc = gl_crc(chunk.payload, header->payload_size);
    header->header_crc = gl_crc(header, offsetof(gl_header, header_crc));
    memcpy(start, header, GL_HEADER_SIZE);
    use_chunk(&chunk);
  }
  use_records(copy, size);
  free(copy);
  return 0;
}
