#include "dump/tensor/tiles.h"

#include <inttypes.h>

enum { START, STOP, STEP };

bool slice_parse(slice *part, const char *text) {
  for (; *text != ']' && part->axes < MOST_AXES; part->axes++) {
    struct slice_axis *axis = &part->axis[part->axes];
    do {
      char *end;
      const long long number = strtoll(++text, &end, 10);
      axis->numbers[axis->fields] = GL_MAX(GL_MIN(number, INT32_MAX), INT32_MIN);
      axis->given[axis->fields++] = end > text;
      text = end + strspn(end, " ");
    } while (*text == ':' && axis->fields <= STEP);
    if ((*text != ',' && *text != ']') || (axis->fields == 1 && !axis->given[START]) ||
        (axis->given[STEP] && !axis->numbers[STEP]))
      return false;
  }
  return *text == ']' && !gl_word_of(text + 1).size;
}

/* A start or a stop, by Python's rules. */
static int64_t bound(const struct slice_axis *axis, int which, int64_t extent, bool backwards) {
  int64_t number = axis->numbers[which] + (axis->numbers[which] < 0 ? extent : 0);
  if (!axis->given[which])
    number = (which == STOP) != backwards ? extent : -1;
  return GL_MAX(GL_MIN(number, extent - backwards), -(int64_t)backwards);
}

void slice_apply(const slice *part, tile *whole) {
  int64_t first = 0, strides[MOST_AXES], stride = (int64_t)whole->size;
  tile cut = *whole;
  cut.axes = 0;
  cut.size = 1;
  if (part->axes > whole->axes)
    console_fail("--tensor: the slice has %u axes, and a tile has %u", part->axes, whole->axes);
  for (uint32_t i = 0; i < whole->axes; i++) {
    const struct slice_axis *axis = &part->axis[i];
    const int64_t extent = whole->shape[i], step = axis->given[STEP] ? axis->numbers[STEP] : 1;
    const int64_t start = bound(axis, START, extent, step < 0);
    const int64_t span = bound(axis, STOP, extent, step < 0) - start;
    stride /= extent;
    first += start * stride;
    if (axis->fields == 1 && (axis->numbers[START] < -extent || start == extent))
      console_fail("--tensor: index %" PRId64 " is outside axis %u, whose size is %" PRId64,
                   axis->numbers[START], i, extent);
    if (axis->fields == 1)
      continue;
    strides[cut.axes] = stride * step;
    cut.size *= cut.shape[cut.axes++] =
        (uint32_t)GL_MAX((span + step - (step < 0 ? -1 : 1)) / step, 0);
  }
  if (!cut.size)
    console_fail("--tensor: the slice takes no element of a tile");
  cut.cells = allocate(cut.size * sizeof(cell));
  for (size_t i = 0; i < cut.size; i++) {
    int64_t place = first;
    for (size_t axis = cut.axes, rest = i; axis--; rest /= cut.shape[axis])
      place += (int64_t)(rest % cut.shape[axis]) * strides[axis];
    cut.cells[i] = whole->cells[place];
  }
  free(whole->cells);
  *whole = cut;
}
