#include "file/encoder.h"

#include "base/hash.h"
#include "file/section.h"

#include <stdlib.h>

/* Numbers distinct pointers from 0. A batch's sites may come from several site tables, so their own
 * indices will not do. */
typedef struct numbering {
  size_t count, slot_count;
  const void *items[GL_CHUNK_MAX_GROUPS];
  uint16_t slots[2 * GL_CHUNK_MAX_GROUPS]; /* a hash table of numbers plus one */
} numbering;

struct gl_encoder {
  gl_packer packer;
  gl_buffer payload;
  uint32_t records, crc;
  bool has_labels; /* or template arguments */
  numbering sites, labels;
  gl_site_order order;
  gl_group_fields fields;
  uint32_t heads[GL_CHUNK_MAX_GROUPS];
  uint32_t column[GL_CHUNK_MAX_RECORDS];
  uint8_t rows[GL_CHUNK_MAX_GROUPS];
};

gl_encoder *gl_encoder_create(void) {
  return calloc(1, sizeof(gl_encoder));
}

void gl_encoder_destroy(gl_encoder *encoder) {
  if (!encoder)
    return;
  gl_packer_free(&encoder->packer);
  gl_buffer_free(&encoder->payload);
  free(encoder);
}

static void restart_numbering(numbering *known, size_t most) {
  known->count = 0;
  known->slot_count = 2 * most;
  memset(known->slots, 0, known->slot_count * sizeof known->slots[0]);
}

static uint32_t number_item(numbering *known, const void *item) {
  size_t slot = (size_t)((gl_hash_word(0, (uintptr_t)item) >> 32) * known->slot_count >> 32);
  while (known->slots[slot] && known->items[known->slots[slot] - 1] != item)
    slot = slot + 1 == known->slot_count ? 0 : slot + 1;
  if (!known->slots[slot]) {
    known->items[known->count++] = item;
    known->slots[slot] = (uint16_t)known->count;
  }
  return known->slots[slot] - 1U;
}

static void spread_fields(const gl_group *group, gl_group_fields fields, size_t index) {
  fields[GL_GROUP_LANES][index] = group->lanes;
  fields[GL_GROUP_TIME_LOW][index] = (uint32_t)group->time_ns;
  fields[GL_GROUP_TIME_HIGH][index] = (uint32_t)((uint64_t)group->time_ns >> 32);
  fields[GL_GROUP_RANK][index] = (uint32_t)group->rank;
  fields[GL_GROUP_DEVICE][index] = (uint32_t)group->device;
  fields[GL_GROUP_LAUNCH][index] = group->launch;
  fields[GL_GROUP_SM][index] = group->sm;
  fields[GL_GROUP_WARP][index] = group->warp;
  for (size_t axis = 0; axis < 3; axis++) {
    fields[GL_GROUP_BLOCK + axis][index] = group->block[axis];
    fields[GL_GROUP_GRID_SIZE + axis][index] = group->grid_size[axis];
    fields[GL_GROUP_BLOCK_SIZE + axis][index] = group->block_size[axis];
  }
}

/* False for a batch that no reader would accept. */
static bool survey(gl_encoder *encoder, gl_batch batch) {
  if (!batch.count || batch.count > GL_CHUNK_MAX_GROUPS)
    return false;
  restart_numbering(&encoder->sites, batch.count);
  encoder->records = 0;
  encoder->has_labels = false;
  size_t words = 0;
  for (size_t i = 0; i < batch.count; i++) {
    const gl_group *group = &batch.groups[i];
    uint32_t rows = gl_count_lanes(group->lanes);
    int64_t used = gl_group_measure(group);
    if (used < 0 || !rows)
      return false;
    encoder->fields[GL_GROUP_SITE][i] = number_item(&encoder->sites, group->site);
    encoder->has_labels |= group->labels || *group->site->is.template_arguments;
    encoder->fields[GL_GROUP_TAIL_WORDS][i] = (uint32_t)used - rows * group->site->columns;
    spread_fields(group, encoder->fields, i);
    encoder->rows[i] = (uint8_t)rows;
    encoder->records += rows;
    words += (size_t)used;
  }
  return encoder->records <= GL_CHUNK_MAX_RECORDS && words <= gl_chunk_word_limit(batch.count);
}

static bool pack_sites(gl_encoder *encoder) {
  gl_buffer *out = &encoder->packer.packed;
  gl_put_number(out, encoder->sites.count);
  for (size_t i = 0; i < encoder->sites.count; i++) {
    const gl_site_definition *site = &((const gl_site *)encoder->sites.items[i])->is;
    gl_put_number(out, site->kind);
    gl_put_number(out, site->level);
    gl_put_number(out, site->line);
    gl_put_text(out, site->file);
    gl_put_text(out, site->function);
    gl_put_text(out, site->format);
    gl_put_number(out, site->argument_count);
    for (uint32_t j = 0; j < site->argument_count; j++) {
      gl_put_number(out, site->types[j]);
      gl_put_text(out, site->names[j]);
    }
  }
  return gl_pack_section(&encoder->packer, true, &encoder->payload);
}

static bool pack_groups(gl_encoder *encoder, size_t count) {
  gl_put_number(&encoder->packer.plain, count);
  for (size_t field = 0; field < GL_GROUP_COUNT; field++)
    gl_pack_series(&encoder->packer, encoder->fields[field], count);
  return gl_pack_section(&encoder->packer, false, &encoder->payload);
}

/* Warps arrive in any order, so the step from one group to the next is wild while the steps within
 * a group are tame. Kept apart, the latter are often all the same and take no room. */
static void pack_column(gl_encoder *encoder, gl_batch batch, size_t site, uint32_t column,
                        bool delta) {
  const uint32_t *members = encoder->order.groups + encoder->order.starts[site];
  size_t count = encoder->order.starts[site + 1] - encoder->order.starts[site];
  uint32_t *restrict out = encoder->column;
  for (size_t i = 0; i < count; i++) {
    size_t rows = encoder->rows[members[i]];
    const uint32_t *restrict words = batch.groups[members[i]].words + column * rows;
    if (delta) {
      encoder->heads[i] = words[0];
      for (size_t row = 1; row < rows; row++)
        *out++ = gl_zigzag(words[row] - words[row - 1]);
    } else {
      memcpy(out, words, rows * sizeof *words);
      out += rows;
    }
  }
  gl_put_number(&encoder->packer.plain, delta ? GL_COLUMN_DELTA : GL_COLUMN_RAW);
  if (delta)
    gl_pack_series(&encoder->packer, encoder->heads, count);
  gl_pack_planes(&encoder->packer, encoder->column, (size_t)(out - encoder->column));
}

static bool pack_values(gl_encoder *encoder, gl_batch batch) {
  for (size_t i = 0; i < encoder->sites.count; i++) {
    const gl_site *site = encoder->sites.items[i];
    for (uint32_t j = 0; j < site->is.argument_count; j++) {
      uint8_t code = site->is.types[j];
      bool delta = code != GPULOG_TYPE_FLOAT32 && code != GPULOG_TYPE_FLOAT64;
      uint32_t end = j + 1 < site->is.argument_count ? site->first_column[j + 1] : site->columns;
      for (uint32_t column = site->first_column[j]; column < end; column++)
        pack_column(encoder, batch, i, column, delta);
    }
  }
  return gl_pack_section(&encoder->packer, false, &encoder->payload);
}

static bool pack_tails(gl_encoder *encoder, gl_batch batch) {
  for (size_t i = 0; i < batch.count; i++) {
    const gl_group *group = &batch.groups[i];
    size_t fixed = (size_t)encoder->rows[i] * group->site->columns;
    if (group->site->has_tail)
      gl_buffer_append(&encoder->packer.packed, group->words + fixed,
                       ((size_t)gl_group_measure(group) - fixed) * sizeof(uint32_t));
  }
  return gl_pack_section(&encoder->packer, true, &encoder->payload);
}

/* A name that would pass a limit is left empty. Half of the section is kept for marks' names. */
static void put_name(gl_buffer *out, const char *name) {
  size_t size = strlen(name);
  bool fits = size <= GL_MAX_SITE_TEXT && out->size + size <= GL_SECTION_MAX_PACKED / 2;
  gl_put_text(out, fits ? name : "");
}

static bool pack_labels(gl_encoder *encoder, gl_batch batch) {
  gl_buffer *out = &encoder->packer.packed;
  for (size_t i = 0; i < encoder->sites.count; i++)
    put_name(out, ((const gl_site *)encoder->sites.items[i])->is.template_arguments);
  restart_numbering(&encoder->labels, batch.count);
  for (size_t i = 0; i < batch.count; i++)
    encoder->heads[i] = number_item(&encoder->labels, batch.groups[i].labels);
  gl_put_number(out, encoder->labels.count);
  uint32_t most_marks = 0;
  for (size_t i = 0; i < encoder->labels.count; i++) {
    static const gl_labels none = {.kernel = ""};
    const gl_labels *labels = encoder->labels.items[i] ? encoder->labels.items[i] : &none;
    put_name(out, labels->kernel);
    gl_put_number(out, labels->mark_count);
    for (uint32_t j = 0; j < labels->mark_count; j++)
      gl_put_text(out, labels->mark_names[j]);
    most_marks = GL_MAX(most_marks, labels->mark_count);
  }
  gl_pack_series(&encoder->packer, encoder->heads, batch.count);
  for (uint32_t half = 0; half < 2 * most_marks; half++) {
    for (size_t i = 0; i < batch.count; i++)
      encoder->heads[i] = (uint32_t)((uint64_t)batch.groups[i].marks[half / 2] >> half % 2 * 32);
    gl_pack_series(&encoder->packer, encoder->heads, batch.count);
  }
  return gl_pack_section(&encoder->packer, true, &encoder->payload);
}

bool gl_encoder_encode(gl_encoder *encoder, gl_batch batch) {
  encoder->payload.size = 0;
  if (!survey(encoder, batch))
    return false;
  gl_order_by_site(&encoder->order, encoder->fields[GL_GROUP_SITE], batch.count,
                   encoder->sites.count);
  if (pack_sites(encoder) && pack_groups(encoder, batch.count) && pack_values(encoder, batch) &&
      pack_tails(encoder, batch) && (!encoder->has_labels || pack_labels(encoder, batch))) {
    encoder->crc = gl_crc(encoder->payload.data, encoder->payload.size);
    return true;
  }
  /* Buffers remember a failure, and the next batch deserves a fresh try. */
  gl_packer_free(&encoder->packer);
  gl_buffer_free(&encoder->payload);
  return false;
}

gl_chunk gl_encoder_chunk(const gl_encoder *encoder) {
  return (gl_chunk){.header = {.version = GL_FILE_VERSION,
                               .kind = GL_CHUNK_RECORDS,
                               .payload_size = (uint32_t)encoder->payload.size,
                               .records = encoder->records,
                               .payload_crc = encoder->crc},
                    .payload = (const uint8_t *)encoder->payload.data};
}
