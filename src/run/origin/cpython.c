#include "run/origin/cpython.h"

#include <pthread.h>
#include <stdio.h>

/* These are null in a process with no Python. None needs the GIL. */
__attribute__((weak)) int Py_IsInitialized(void);
__attribute__((weak)) const char *Py_GetVersion(void);
__attribute__((weak)) const char *PyGILState_GetThisThreadState(void);
__attribute__((weak)) void _Py_DecRefShared(void *); /* only in a free-threaded build */
__attribute__((weak)) extern const char PyCode_Type[];

/* Offsets in 64-bit builds, by offsetof from each version's headers. 0 in the last four is none. */
typedef struct layout {
  int minor, head; /* the size of an object's head, which is 32 if free-threaded */
  int current_frame;
  int previous, code, instruction;        /* in a frame */
  int file, name, first_line, line_table; /* in a code object */
  int ascii_text, other_text, kind_bit;   /* in a str */
  int bytecode, first_traceable;          /* in a code object */
  int cframe;                             /* in a thread, if that has the current frame */
  int copy_index;                         /* in a frame, if threads have copies of bytecode */
} layout;

static const layout layouts[] = {
    {10, 16, 24, 24, 32, 96, 104, 112, 40, 120, 48, 72, 2, 0, 0, 0, 0},
    {11, 16, 8, 48, 32, 56, 112, 120, 72, 136, 48, 72, 2, 184, 168, 56, 0},
    {12, 16, 0, 8, 0, 56, 112, 120, 68, 136, 40, 56, 2, 192, 176, 56, 0},
    {13, 16, 72, 8, 0, 56, 112, 120, 68, 136, 40, 56, 2, 200, 184, 0, 0},
    {13, 32, 72, 8, 0, 56, 128, 136, 84, 152, 56, 72, 2, 216, 200, 0, 0},
    {14, 16, 72, 8, 0, 56, 112, 120, 68, 136, 40, 56, 2, 208, 192, 0, 0},
    {14, 32, 72, 8, 0, 56, 128, 136, 84, 152, 56, 72, 8, 232, 208, 0, 72},
};

static layout at; /* this process's, or zeros */

#define FIELD(type, object, offset) (*(type const *)((object) + (offset)))
#define POINTER(object, offset) FIELD(const char *, object, offset)

static void choose_layout(void) {
  char known[16];
  const char *version = Py_GetVersion();
  /* A release's number has no letters. Layouts still change in those before it. */
  const bool is_release = strspn(version, "0123456789.+") == strcspn(version, " ");
  for (size_t i = 0; is_release && i < GL_COUNT(layouts); i++)
    if (!strncmp(version, known, (size_t)sprintf(known, "3.%d.", layouts[i].minor)) &&
        layouts[i].head == (_Py_DecRefShared ? 32 : 16))
      at = layouts[i];
}

const char *gl_python_stack(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  /* Python stops being initialized before it frees the frames of threads that still run. */
  if (!PyGILState_GetThisThreadState || !Py_IsInitialized())
    return NULL;
  pthread_once(&once, choose_layout);
  const char *holder = at.minor ? PyGILState_GetThisThreadState() : NULL;
  if (holder && at.cframe)
    holder = POINTER(holder, at.cframe);
  return holder ? POINTER(holder, at.current_frame) : NULL;
}

/* Below 0 for a frame that has not started, such as the interpreter's own trampolines. */
static int64_t offset_of(const char *frame, const char *code) {
  if (!at.bytecode)
    return 2 * (int64_t)FIELD(int, frame, at.instruction);
  const char *start = code + at.bytecode;
  const int copy = at.copy_index ? FIELD(int, frame, at.copy_index) : 0;
  if (copy) /* co_tlbc, just before the bytecode, points at a count and then the copies */
    start = POINTER(POINTER(start, -8), 8 + 8 * (int64_t)copy);
  const int64_t offset = POINTER(frame, at.instruction) - start;
  return offset / 2 < FIELD(int, code, at.first_traceable) ? -1 : offset;
}

gl_python_frame gl_python_next(const char **stack) {
  for (const char *frame; (frame = *stack);) {
    *stack = POINTER(frame, at.previous);
    /* From 3.14 on, a reference has a tag in its low bits. */
    const char *code = (const char *)(FIELD(uintptr_t, frame, at.code) & ~(uintptr_t)3);
    if (!code || POINTER(code, at.head - 8) != PyCode_Type)
      continue;
    const gl_python_frame found = {code, offset_of(frame, code)};
    if (found.offset >= 0)
      return found;
  }
  return (gl_python_frame){0};
}

static gl_str str_of(const char *object) {
  enum { WIDTH = 7, COMPACT = 8, ASCII = 16 };
  const unsigned state = FIELD(unsigned, object, at.head + 16) >> at.kind_bit;
  if (!(state & COMPACT)) /* an instance of a subclass */
    return (gl_str){"?", 1, 1};
  const char *text = object + (state & ASCII ? at.ascii_text : at.other_text);
  return (gl_str){text, (uint32_t)FIELD(size_t, object, at.head) * (state & WIDTH), state & WIDTH};
}

gl_str gl_python_file(const char *code) {
  return str_of(POINTER(code, at.file));
}

gl_python_code gl_python_code_of(const char *code) {
  const char *table = POINTER(code, at.line_table);
  return (gl_python_code){str_of(POINTER(code, at.name)),
                          FIELD(int, code, at.first_line),
                          {table + at.head + 16, FIELD(size_t, table, at.head)}};
}

void gl_str_append_utf8(gl_buffer *out, gl_str text) {
  for (size_t i = 0; i < text.size; i += text.width) {
    uint32_t point = 0;
    memcpy(&point, text.bytes + i, text.width);
    const size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    uint8_t bytes[4];
    for (size_t j = size - 1; j; j--, point >>= 6)
      bytes[j] = 0x80 | (point & 0x3f);
    bytes[0] = (uint8_t)(size == 1 ? point : 0xf00U >> size | point);
    gl_buffer_append(out, bytes, size);
  }
}

/* An entry of a line table covers some bytes of code, and moves the line. */
typedef struct entry {
  int covered, moved;
  bool has_line;
} entry;

static entry read_pair(const uint8_t **next) {
  const uint8_t *pair = *next;
  *next += 2;
  return (entry){pair[0], pair[1] == 0x80 ? 0 : (int8_t)pair[1], pair[1] != 0x80};
}

/* From 3.11 on. Only an entry's first byte has its top bit set, and the table ends in a NUL. */
static entry read_location(const uint8_t **next) {
  enum { ONE_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15, MORE = 64 };
  const int first = *(*next)++, form = first >> 3 & 15;
  entry read = {2 * ((first & 7) + 1), GL_MAX(form - ONE_LINE, 0), form != NO_LINE};
  if (form >= NO_COLUMNS) {
    unsigned value = 0;
    for (unsigned shift = 0, more = read.has_line; more && shift < 32; shift += 6) {
      more = **next & MORE;
      value |= (*(*next)++ & 63U) << shift;
    }
    read.moved = value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
  }
  return read;
}

int gl_python_line(gl_python_code *code, int64_t offset) {
  const uint8_t *start = code->line_table.bytes, *end = start + code->line_table.size;
  int64_t line = code->first_line;
  for (const uint8_t *next = start; next < end;) {
    if (at.bytecode && *next < 0x80) { /* columns */
      next++;
      continue;
    }
    const entry read = at.bytecode ? read_location(&next) : read_pair(&next);
    line += read.moved;
    if ((offset -= read.covered) < 0) {
      code->line_table.size = (size_t)(GL_MIN(next, end) - start);
      return read.has_line ? (int)line : 0;
    }
  }
  return 0;
}
