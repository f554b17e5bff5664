#include "dump/tensor/tiles.h"

#include "base/descriptor.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

/* Holes cost no record, so without a limit one large index could take all of Python's memory. */
enum { MOST_HOLES = 1 << 26, WRITE_SIZE = 1 << 17, NPY_ALIGNMENT = 64 };

static const struct {
  const char *name, *npy;
} types[] = {{0},
             {"int32", "<i4"},
             {"uint32", "<u4"},
             {"int64", "<i8"},
             {"uint64", "<u8"},
             {"float32", "<f4"},
             {"float64", "<f8"},
             {"pointer", "<u8"}};

void append_origin(gl_buffer *out, origin whose) {
  append_excerpt(out, whose.name.text, whose.name.size);
  append_text(out, whose.name.size ? ": " : "");
  if (whose.group->rank)
    gl_buffer_printf(out, "rank %" PRId32 ", ", whose.group->rank);
  if (whose.group->device > 0)
    gl_buffer_printf(out, "gpu%" PRId32 ", ", whose.group->device);
  gl_buffer_printf(out, "launch %" PRIu32 ", pid (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")",
                   whose.group->launch, whose.pid[0], whose.pid[1], whose.pid[2]);
}

static void append_shape_and_type(gl_buffer *out, const tile *one) {
  append_text(out, "shape (");
  for (uint32_t axis = 0; axis < one->axes; axis++)
    append_integer(out, axis ? ", " : "", one->shape[axis]);
  gl_buffer_printf(out, "%s), %s", one->axes == 1 ? "," : "", types[one->type].name);
}

/* The header counts what a summary could hide. */
void write_text_tile(tile_output *out, origin whose, const tile *one, size_t prints) {
  gl_buffer *text = &out->pending;
  append_text(text, out->count++ ? "\n" : "");
  append_origin(text, whose);
  if (one->owner >= 0)
    append_integer(text, ", thread ", one->owner);
  if (one->operand.size)
    gl_buffer_printf(text, ", %.*s", (int)one->operand.size, one->operand.text);
  if (prints > 1)
    gl_buffer_printf(text, ", print %zu of %zu", one->number + 1, prints);
  append_text(text, ", ");
  append_shape_and_type(text, one);
  size_t counts[CELL_DISPUTED + 1] = {0};
  for (const cell *at = one->cells; at < one->cells + one->size; at++)
    counts[at->state] +=
        at->state != CELL_KNOWN || (is_float(one->type) && !isfinite(value_of(one, at).value.f));
  if (counts[CELL_KNOWN])
    gl_buffer_printf(text, ", %zu nonfinite", counts[CELL_KNOWN]);
  if (counts[CELL_MISSING])
    gl_buffer_printf(text, ", %zu missing", counts[CELL_MISSING]);
  if (counts[CELL_DISPUTED])
    gl_buffer_printf(text, ", %zu disputed", counts[CELL_DISPUTED]);
  append_text(text, "\n");
  append_tile(text, one);
  console_write_report(text);
}

/* A hole is a NaN among floats, and 0 among integers. */
static void append_values(tile_output *out, const tile *one) {
  const size_t size = gl_scalar_words(one->type) * sizeof(uint32_t);
  const uint64_t hole = is_float(one->type) ? UINT64_MAX : 0;
  char *end = must_have(gl_buffer_reserve(&out->pending, one->size * size + sizeof hole));
  uint64_t holes = 0;
  for (const cell *at = one->cells; at < one->cells + one->size; at++, end += size) {
    memcpy(end, at->state == CELL_KNOWN ? &at->bits : &hole, sizeof hole);
    holes += at->state != CELL_KNOWN;
  }
  out->holes += holes;
  out->pending.size += one->size * size;
}

void write_npy_tile(tile_output *out, origin whose, const tile *one) {
  const tile *first = &out->first;
  if (!out->count++) {
    out->first = *one;
    out->spool = fdopen(gl_temporary_file(), "w+");
  }
  if (one->type != first->type || one->axes != first->axes ||
      memcmp(one->shape, first->shape, one->axes * sizeof *one->shape) != 0) {
    append_origin(&out->pending, whose);
    append_text(&out->pending, " has ");
    append_shape_and_type(&out->pending, one);
    append_text(&out->pending, ", but the first tile has ");
    append_shape_and_type(&out->pending, first);
    console_fail("--format npy: %s; choose with --launch or a slice",
                 gl_buffer_text(&out->pending));
  }
  append_values(out, one);
  if (!out->spool || !fwrite(out->pending.data, out->pending.size, 1, out->spool))
    console_fail_to_write("a temporary file (TMPDIR says where they go)", errno);
  out->pending.size = 0;
}

static void finish_npy(tile_output *out) {
  static const char start[] = "\x93NUMPY\1\0--"; /* version 1.0, and room for the header's size */
  gl_buffer *bytes = &out->pending;
  if (fseek(out->spool, 0, SEEK_SET))
    console_fail_to_write("a temporary file (TMPDIR says where they go)", errno);
  gl_buffer_append(bytes, start, sizeof start - 1);
  gl_buffer_printf(bytes, "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRIu64 ",",
                   types[out->first.type].npy, out->count);
  for (uint32_t axis = 0; axis < out->first.axes; axis++)
    gl_buffer_printf(bytes, " %" PRIu32 ",", out->first.shape[axis]);
  append_text(bytes, ")}");
  gl_buffer_printf(bytes, "%*s", NPY_ALIGNMENT - (int)(bytes->size % NPY_ALIGNMENT), "\n");
  const uint16_t size = (uint16_t)(bytes->size - (sizeof start - 1));
  memcpy(must_hold(bytes) + sizeof start - 1 - sizeof size, &size, sizeof size);
  do
    console_write(bytes);
  while ((bytes->size =
              fread(must_have(gl_buffer_reserve(bytes, WRITE_SIZE)), 1, WRITE_SIZE, out->spool)));
  fclose(out->spool);
  if (out->holes)
    console_note("--format npy: %" PRIu64 " missing or disputed element%s written as %s",
                 out->holes, out->holes == 1 ? " is" : "s are",
                 is_float(out->first.type) ? "NaN" : "0");
}

void write_python_tile(tile_output *out, origin whose, const tile *one) {
  const int64_t operand = one->operand.size ? strtol(strchr(one->operand.text, ' '), NULL, 10) : 0;
  const int64_t header[] = {whose.group->rank, whose.group->device, whose.group->launch,
                            whose.pid[0],      whose.pid[1],        whose.pid[2],
                            operand,           one->type,           one->axes};
  gl_buffer *bytes = &out->pending;
  out->count++;
  gl_buffer_append(bytes, header, sizeof header);
  for (uint32_t axis = 0; axis < one->axes; axis++)
    gl_buffer_append(bytes, &(int64_t){one->shape[axis]}, sizeof(int64_t));
  const uint64_t earlier_holes = out->holes;
  append_values(out, one);
  if (out->holes > MOST_HOLES)
    console_fail("the tiles would have over %d missing elements", MOST_HOLES);
  const size_t size = one->size + -(bytes->size + one->size) % sizeof(int64_t);
  char *mask = memset(must_have(gl_buffer_reserve(bytes, size)), 0, size);
  for (size_t i = 0; out->holes > earlier_holes && i < one->size; i++)
    mask[i] = (char)(one->cells[i].state != CELL_KNOWN);
  bytes->size += size;
  if (bytes->size >= WRITE_SIZE)
    console_write(bytes);
}

void finish_tiles(tile_output *out) {
  if (out->spool)
    finish_npy(out);
  console_write(&out->pending);
}
