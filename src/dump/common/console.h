/* Standard output, messages, progress and the exit status. */
#ifndef DUMP_CONSOLE_H
#define DUMP_CONSOLE_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

#include <stdint.h>
#include <unistd.h>

enum { EXIT_DIFFERENT = 1, EXIT_UNUSABLE = 2, EXIT_DAMAGED = 3 };

void console_start(void);

/* If standard output is a terminal, sends it through PAGER or less. This forks, so it comes before
 * any thread. The child returns and does the work; the parent ends with the child's status. */
void start_pager(void);

/* Ends the program, quietly if the error is a closed pipe. */
_Noreturn void console_fail_to_write(const char *name, int error);

/* Ends the program if the error is the limit on open files, and names that. */
void console_check_file_limit(int error);

/* Writes to standard output and empties the buffer. */
void console_write(gl_buffer *text);

/* As console_write, for text that quotes a log and has not been escaped. */
void console_write_report(gl_buffer *text);

/* One or more whole lines for standard error, which are escaped here. */
void console_write_error(const char *text, size_t size);
void console_note(const char *format, ...) GL_PRINTF(1, 2);
uint64_t console_note_count(void);

/* It is _exit because workers may still be running, and nothing is left to flush. */
#define console_fail(...) (console_note(__VA_ARGS__), _exit(EXIT_UNUSABLE))

/* Trouble with a file is held back until the records around it are out, or they would bury it. */
void console_defer(int status, const char *path, const char *problem);
void console_show_deferred(void);
const gl_buffer *console_deferred(void);

/* Keeps the gravest status that it has been given. */
void console_raise_status(int status);
int console_status(void);

/* Shown on a terminal once work has taken a second. `total` is 0 when it is not known. */
void console_progress(const char *activity, uint64_t done, uint64_t total);

/* The viewer cannot go on without memory, so these end it with a message. */
void *must_have(void *allocation);
void *allocate(size_t size);
char *must_hold(const gl_buffer *buffer);

static inline void must_fit(bool has_room) {
  if (!has_room)
    console_fail("out of memory");
}

/* A copy of a struct with these members, on the heap. */
#define NEW(type, ...) ((type *)memcpy(allocate(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

/* Frees a local pointer, buffer, vector or value_names as its scope ends. Each starts with its
 * memory. */
#define SCOPED __attribute__((cleanup(free_first_member)))

static inline void free_first_member(void *owner) {
  void *memory;
  memcpy(&memory, owner, sizeof memory);
  free(memory);
}

static inline void *must_put(gl_map *map, gl_key key, size_t size) {
  return must_have(gl_map_put(map, key, size));
}

static inline void append_text(gl_buffer *out, const char *text) {
  gl_buffer_append(out, text, strlen(text));
}

#endif
