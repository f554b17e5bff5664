/* The source lines of a cubin's instructions, from its DWARF line table. A line is right or
 * absent. */
#ifndef GL_LINES_H
#define GL_LINES_H

#include "run/image/bytes.h"

/* `file` has its folder. `function` is spelled as by the compiler: it is the inlined function, or
 * else the symbol that holds the instruction. It is "" where the tools have lost the name. */
typedef struct gl_line {
  const char *file;
  const char *function;
  uint32_t line;
} gl_line;

/* A kernel's own copy of a function is called "$kernel$function". */
static inline const char *gl_function_itself(const char *symbol) {
  return *symbol == '$' ? strrchr(symbol, '$') + 1 : symbol;
}

typedef struct gl_lines gl_lines;

/* A cubin has a second table, for the PTX that it was made from. There each `file` is "". */
typedef enum gl_text_kind { GL_SOURCE, GL_PTX } gl_text_kind;

/* NULL if the cubin has no table, the table is not understood, or memory ran out. The result keeps
 * no pointer into the cubin. */
gl_lines *gl_lines_read(gl_bytes cubin, gl_text_kind of);

/* Writes the instruction's line, then that of each call through which it was inlined. Returns how
 * many it wrote: 0 if the line is unknown or `lines` is NULL. The texts live as long as `lines`. */
size_t gl_lines_at(const gl_lines *lines, uint32_t section, uint64_t offset, gl_line *chain,
                   size_t most);

void gl_lines_free(gl_lines *lines);

#endif
