#include "file/decoder.h"

#include "file/section.h"

#include <inttypes.h>
#include <stdlib.h>

struct gl_decoder {
  gl_catalog *catalog;
  gl_unpacker unpacker;
  gl_unpacker labelling; /* the last section, which is read alongside the first two */
  bool has_labels, has_tails;
  gl_input payload;
  GL_VECTOR(uint32_t) words;
  size_t site_count, group_count;
  const gl_site *sites[GL_CHUNK_MAX_GROUPS];
  const gl_labels *labels[GL_CHUNK_MAX_GROUPS];
  gl_group groups[GL_CHUNK_MAX_GROUPS];
  gl_site_order order;
  gl_group_fields fields;
  uint32_t heads[GL_CHUNK_MAX_GROUPS];
  uint32_t column[GL_CHUNK_MAX_RECORDS];
  /* Of each group. Passes over these stay in the cache, unlike passes over the groups. */
  uint8_t rows[GL_CHUNK_MAX_GROUPS];
  uint32_t first_words[GL_CHUNK_MAX_GROUPS];
};

gl_decoder *gl_decoder_create(gl_catalog *catalog) {
  gl_decoder *decoder = malloc(sizeof *decoder);
  if (!decoder)
    return NULL;
  /* The arrays take a megabyte, and are written before they are read. */
  memset(decoder, 0, offsetof(gl_decoder, sites));
  decoder->catalog = catalog;
  return decoder;
}

void gl_decoder_destroy(gl_decoder *decoder) {
  if (!decoder)
    return;
  gl_unpacker_free(&decoder->unpacker);
  gl_unpacker_free(&decoder->labelling);
  gl_vector_free(&decoder->words);
  free(decoder);
}

static gpulog_status damaged_unless(bool sound) {
  return sound ? GPULOG_OK : GPULOG_ERROR_DAMAGED;
}

static gpulog_status read_site(gl_decoder *decoder, const gl_site **site) {
  gl_catalog *catalog = decoder->catalog;
  gl_input *input = &decoder->unpacker.packed;
  gl_site_definition definition = {0};
  if (decoder->has_labels)
    definition.template_arguments = gl_get_text(&decoder->labelling.packed);
  definition.kind = (gpulog_kind)gl_get_number(input, GPULOG_KIND_REPORT);
  definition.level = (gpulog_level)gl_get_number(input, GPULOG_LEVEL_ERROR);
  definition.line = (uint32_t)gl_get_number(input, UINT32_MAX);
  definition.file = gl_get_text(input);
  definition.function = gl_get_text(input);
  definition.format = gl_get_text(input);
  definition.argument_count = (uint32_t)gl_get_number(input, GL_COUNT(definition.types));
  for (uint32_t i = 0; i < definition.argument_count; i++) {
    definition.types[i] = (uint8_t)gl_get_number(input, UINT8_MAX);
    definition.names[i] = gl_get_text(input);
  }
  if (input->failed || !gl_site_definition_valid(&definition))
    return GPULOG_ERROR_DAMAGED;
  pthread_mutex_lock(&catalog->lock);
  bool full = catalog->table.bytes > GL_CATALOG_MAX_BYTES;
  *site = full ? NULL : gl_site_intern(&catalog->table, &definition);
  pthread_mutex_unlock(&catalog->lock);
  return full ? GPULOG_ERROR_FORMAT : *site ? GPULOG_OK : GPULOG_ERROR_MEMORY;
}

static gpulog_status read_sites(gl_decoder *decoder) {
  gl_unpacker *unpacker = &decoder->unpacker;
  gpulog_status status = gl_unpack_section(unpacker, &decoder->payload);
  if (status)
    return status;
  decoder->site_count = gl_get_number(&unpacker->packed, GL_CHUNK_MAX_GROUPS);
  for (size_t i = 0; i < decoder->site_count && !status; i++)
    status = read_site(decoder, &decoder->sites[i]);
  return status ? status : damaged_unless(gl_unpacked_exactly(unpacker));
}

/* Finds each group's rows and its place among the words, and makes room for those. */
static gpulog_status lay_out(gl_decoder *decoder, gl_group_fields fields, const gl_chunk *chunk) {
  size_t records = 0;
  uint64_t words = 0;
  uint32_t tails = 0;
  for (size_t i = 0; i < decoder->group_count; i++) {
    if (fields[GL_GROUP_SITE][i] >= decoder->site_count)
      return GPULOG_ERROR_DAMAGED;
    const gl_site *site = decoder->sites[fields[GL_GROUP_SITE][i]];
    uint32_t rows = gl_count_lanes(fields[GL_GROUP_LANES][i]);
    decoder->rows[i] = (uint8_t)rows;
    decoder->first_words[i] = (uint32_t)words;
    records += rows;
    words += (uint64_t)rows * site->columns + fields[GL_GROUP_TAIL_WORDS][i];
    tails |= fields[GL_GROUP_TAIL_WORDS][i] | site->has_tail;
  }
  decoder->has_tails = tails != 0;
  if (records != chunk->header.records || records > GL_CHUNK_MAX_RECORDS ||
      words > gl_chunk_word_limit(decoder->group_count))
    return GPULOG_ERROR_DAMAGED;
  /* One more, so that groups without words do not point at NULL. */
  return gl_reserve(&decoder->words, words + 1) ? GPULOG_OK : GPULOG_ERROR_MEMORY;
}

static uint32_t *words_of(const gl_decoder *decoder, size_t index) {
  return decoder->words.at + decoder->first_words[index];
}

static bool gather_fields(gl_decoder *decoder, gl_group_fields fields, size_t index) {
  gl_group *group = &decoder->groups[index];
  uint32_t tail_words = fields[GL_GROUP_TAIL_WORDS][index];
  uint32_t narrow = fields[GL_GROUP_SM][index] | fields[GL_GROUP_WARP][index];
  group->site = decoder->sites[fields[GL_GROUP_SITE][index]];
  group->lanes = group->selected = fields[GL_GROUP_LANES][index];
  group->words = words_of(decoder, index);
  group->labels = NULL;
  memset(group->marks, 0, sizeof group->marks);
  group->word_count = decoder->rows[index] * group->site->columns + tail_words;
  group->time_ns = (int64_t)((uint64_t)fields[GL_GROUP_TIME_HIGH][index] << 32 |
                             fields[GL_GROUP_TIME_LOW][index]);
  group->rank = (int32_t)fields[GL_GROUP_RANK][index];
  group->device = (int32_t)fields[GL_GROUP_DEVICE][index];
  group->launch = fields[GL_GROUP_LAUNCH][index];
  group->sm = (uint16_t)fields[GL_GROUP_SM][index];
  group->warp = (uint16_t)fields[GL_GROUP_WARP][index];
  for (size_t axis = 0; axis < 3; axis++) {
    uint32_t size = fields[GL_GROUP_BLOCK_SIZE + axis][index];
    group->block[axis] = fields[GL_GROUP_BLOCK + axis][index];
    group->grid_size[axis] = fields[GL_GROUP_GRID_SIZE + axis][index];
    group->block_size[axis] = (uint16_t)size;
    narrow |= size ? size : UINT32_MAX;
  }
  return narrow <= UINT16_MAX && group->lanes &&
         (group->device >= 0 || (group->device == GPULOG_HOST && group->lanes == 1));
}

static gpulog_status find_labels(gl_decoder *decoder, const gl_chunk *chunk) {
  enum { EARLIER_SECTIONS = 4 };
  gl_input rest = decoder->payload;
  for (int i = 0; i < EARLIER_SECTIONS; i++)
    gl_skip_section(&rest);
  decoder->has_labels = chunk->header.version > 1 && !rest.failed && rest.left;
  return decoder->has_labels ? gl_unpack_section(&decoder->labelling, &rest) : GPULOG_OK;
}

static gpulog_status read_label_set(gl_catalog *catalog, gl_input *input, const gl_labels **kept) {
  gl_labels labels = {.kernel = gl_get_text(input)};
  for (uint64_t count = gl_get_number(input, GPULOG_MAX_MARKS); labels.mark_count < count;) {
    const char *name = gl_get_text(input);
    if (!gl_mark_name_valid(name) || gl_find_mark(&labels, name, strlen(name)) >= 0)
      return GPULOG_ERROR_DAMAGED;
    labels.mark_names[labels.mark_count++] = name;
  }
  if (input->failed || strlen(labels.kernel) > GL_MAX_SITE_TEXT)
    return GPULOG_ERROR_DAMAGED;
  pthread_mutex_lock(&catalog->lock);
  bool full = catalog->table.bytes > GL_CATALOG_MAX_BYTES;
  *kept = full ? NULL : gl_labels_intern(&catalog->table, &labels);
  pthread_mutex_unlock(&catalog->lock);
  bool empty = !*labels.kernel && !labels.mark_count;
  return full ? GPULOG_ERROR_FORMAT : *kept || empty ? GPULOG_OK : GPULOG_ERROR_MEMORY;
}

static gpulog_status read_labels(gl_decoder *decoder) {
  gl_unpacker *unpacker = &decoder->labelling;
  size_t set_count = gl_get_number(&unpacker->packed, decoder->group_count);
  uint32_t most_marks = 0;
  for (const gl_labels **set = decoder->labels; set < decoder->labels + set_count; set++) {
    gpulog_status status = read_label_set(decoder->catalog, &unpacker->packed, set);
    if (status)
      return status;
    most_marks = GL_MAX(most_marks, *set ? (*set)->mark_count : 0);
  }
  gl_unpack_series(unpacker, decoder->heads, decoder->group_count);
  for (size_t i = 0; i < decoder->group_count; i++) {
    if (decoder->heads[i] >= set_count)
      return GPULOG_ERROR_DAMAGED;
    decoder->groups[i].labels = decoder->labels[decoder->heads[i]];
  }
  for (uint32_t mark = 0; mark < most_marks; mark++) {
    uint32_t *low = decoder->heads;
    uint32_t *high = decoder->column;
    gl_unpack_series(unpacker, low, decoder->group_count);
    gl_unpack_series(unpacker, high, decoder->group_count);
    for (size_t i = 0; i < decoder->group_count; i++)
      if (mark < gl_mark_count(&decoder->groups[i]))
        decoder->groups[i].marks[mark] = (int64_t)((uint64_t)high[i] << 32 | low[i]);
  }
  return damaged_unless(gl_unpacked_exactly(unpacker));
}

static gpulog_status start_chunk(gl_decoder *decoder, const gl_chunk *chunk) {
  decoder->payload = (gl_input){.next = chunk->payload, .left = chunk->header.payload_size};
  const gpulog_status status = find_labels(decoder, chunk);
  return status ? status : read_sites(decoder);
}

bool gl_chunk_has_site(gl_decoder *decoder, const gl_chunk *chunk, bool (*test)(const gl_site *)) {
  size_t left = start_chunk(decoder, chunk) ? 0 : decoder->site_count;
  while (left && !test(decoder->sites[left - 1]))
    left--;
  return left;
}

gpulog_status gl_decode_groups(gl_decoder *decoder, const gl_chunk *chunk, gl_batch *batch) {
  gl_unpacker *unpacker = &decoder->unpacker;
  *batch = (gl_batch){decoder->groups, 0};
  gpulog_status status = start_chunk(decoder, chunk);
  if (status || (status = gl_unpack_section(unpacker, &decoder->payload)))
    return status;
  size_t count = decoder->group_count = gl_get_number(&unpacker->plain, GL_CHUNK_MAX_GROUPS);
  if (!count)
    return GPULOG_ERROR_DAMAGED;
  for (size_t field = 0; field < GL_GROUP_COUNT; field++)
    gl_unpack_series(unpacker, decoder->fields[field], count);
  if (!gl_unpacked_exactly(unpacker))
    return GPULOG_ERROR_DAMAGED;
  if ((status = lay_out(decoder, decoder->fields, chunk)))
    return status;
  for (size_t i = 0; i < count; i++)
    if (!gather_fields(decoder, decoder->fields, i))
      return GPULOG_ERROR_DAMAGED;
  status = decoder->has_labels ? read_labels(decoder) : GPULOG_OK;
  batch->count = status ? 0 : count;
  return status;
}

static void read_column(gl_decoder *decoder, const uint32_t *members, size_t count, size_t records,
                        uint32_t column) {
  bool delta = gl_get_number(&decoder->unpacker.plain, GL_COLUMN_DELTA) == GL_COLUMN_DELTA;
  if (delta)
    gl_unpack_series(&decoder->unpacker, decoder->heads, count);
  gl_unpack_planes(&decoder->unpacker, decoder->column, delta ? records - count : records);
  const uint32_t *restrict next = decoder->column;
  for (size_t i = 0; i < count; i++) {
    size_t rows = decoder->rows[members[i]];
    uint32_t *restrict words = words_of(decoder, members[i]) + column * rows;
    if (rows == 1) {
      *words = delta ? decoder->heads[i] : *next++;
    } else if (delta) {
      uint32_t value = words[0] = decoder->heads[i];
      for (size_t row = 1; row < rows; row++)
        words[row] = value += gl_unzigzag(*next++);
    } else {
      memcpy(words, next, rows * sizeof *words);
      next += rows;
    }
  }
}

static gpulog_status read_columns(gl_decoder *decoder) {
  gl_site_order *order = &decoder->order;
  gpulog_status status = gl_unpack_section(&decoder->unpacker, &decoder->payload);
  if (status)
    return status;
  gl_order_by_site(order, decoder->fields[GL_GROUP_SITE], decoder->group_count,
                   decoder->site_count);
  for (size_t site = 0; site < decoder->site_count; site++) {
    const uint32_t *members = order->groups + order->starts[site];
    size_t count = order->starts[site + 1] - order->starts[site];
    size_t records = 0;
    if (!count)
      return GPULOG_ERROR_DAMAGED;
    for (size_t i = 0; i < count; i++)
      records += decoder->rows[members[i]];
    for (uint32_t column = 0; column < decoder->sites[site]->columns; column++)
      read_column(decoder, members, count, records, column);
  }
  return damaged_unless(gl_unpacked_exactly(&decoder->unpacker));
}

static gpulog_status read_tails(gl_decoder *decoder) {
  gpulog_status status = gl_unpack_section(&decoder->unpacker, &decoder->payload);
  if (status)
    return status;
  for (size_t i = 0; decoder->has_tails && i < decoder->group_count; i++) {
    const gl_group *group = &decoder->groups[i];
    size_t fixed = (size_t)decoder->rows[i] * group->site->columns;
    size_t size = (group->word_count - fixed) * sizeof(uint32_t);
    const uint8_t *tail = gl_get_bytes(&decoder->unpacker.packed, size);
    if (!tail)
      return GPULOG_ERROR_DAMAGED;
    memcpy(words_of(decoder, i) + fixed, tail, size);
    if (gl_group_measure(group) != group->word_count)
      return GPULOG_ERROR_DAMAGED;
  }
  return damaged_unless(gl_unpacked_exactly(&decoder->unpacker));
}

gpulog_status gl_decode_values(gl_decoder *decoder) {
  gpulog_status status = read_columns(decoder);
  return status ? status : read_tails(decoder);
}

void gl_explain_decoding(gpulog_status status, const gl_chunk *chunk, gl_buffer *problem) {
  if (status == GPULOG_ERROR_DAMAGED)
    gl_buffer_printf(problem,
                     "damaged: the chunk at byte %" PRIu64 " is malformed or past the format's "
                     "limits; its %" PRIu32 " records are missing",
                     chunk->offset, chunk->header.records);
  else if (status == GPULOG_ERROR_FORMAT)
    gl_buffer_printf(problem, "its logging calls take more than the limit of %d MiB to describe",
                     GL_CATALOG_MAX_BYTES >> 20);
  else
    gl_buffer_printf(problem, "out of memory");
}
