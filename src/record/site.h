/* A site is what all records of one logging call share: its place, format and argument types. */
#ifndef GL_SITE_H
#define GL_SITE_H

#include "base/buffer.h"
#include "base/map.h"

#include <gpulog/record.h>

#include <stdbool.h>

enum { GL_MAX_SITE_TEXT = 65535 }; /* bytes in each of a site's strings */

/* A type code is a gpulog_type, a vector's width (0 to 4) and whether it is an array. */
enum { GL_TYPE_MASK = 15, GL_WIDTH_SHIFT = 4, GL_WIDTH_MASK = 7, GL_TYPE_ARRAY = 128 };

static inline gpulog_type gl_type_scalar(uint8_t code) {
  return (gpulog_type)(code & GL_TYPE_MASK);
}

static inline uint32_t gl_type_width(uint8_t code) {
  return code >> GL_WIDTH_SHIFT & GL_WIDTH_MASK;
}

/* Strings, vectors and arrays keep their contents in a group's tail. */
static inline bool gl_type_has_tail(uint8_t code) {
  return code >= GPULOG_TYPE_STRING;
}

static inline uint32_t gl_scalar_words(gpulog_type type) {
  return type == GPULOG_TYPE_INT32 || type == GPULOG_TYPE_UINT32 || type == GPULOG_TYPE_FLOAT32 ? 1
                                                                                                : 2;
}

/* No string is NULL. The format is untrusted and need not fit the types. */
typedef struct gl_site_definition {
  gpulog_kind kind;
  gpulog_level level;
  uint32_t line;
  const char *file;
  const char *function;
  const char *format; /* a message's optional trailing newline is already gone */
  /* One more than the limit: a format that is no literal travels as an argument. */
  uint32_t argument_count;
  uint8_t types[GPULOG_MAX_ARGUMENTS + 1];
  bool is_taken_over; /* a printf under gpulog-run. A log does not keep this. */
  const char *names[GPULOG_MAX_ARGUMENTS + 1]; /* NULL is taken as "" */
  const char *template_arguments; /* of the function, as "float, 64"; NULL is taken as "" */
} gl_site_definition;

/* Never changes once made, so threads share it freely. */
typedef struct gl_site {
  gl_site_definition is;
  uint32_t index;        /* in its table, from 0 */
  const char *base_name; /* of the file */
  uint32_t columns;      /* 32-bit words in each record, without its tail */
  uint8_t first_column[GPULOG_MAX_ARGUMENTS + 1];
  bool has_tail;
} gl_site;

/* What a group has beside its site: its kernel's name, or "", and the names of its marks. */
typedef struct gl_labels {
  const char *kernel;
  uint32_t mark_count;
  const char *mark_names[GPULOG_MAX_MARKS];
} gl_labels;

/* Keeps one site for each distinct definition, so that equal sites are equal pointers. A zeroed
 * table is empty. The caller serializes its use. */
typedef struct gl_site_table {
  gl_map sites;  /* of gl_site, in the order of their indices */
  gl_map labels; /* of gl_labels */
  size_t bytes;  /* that these and their strings take */
  gl_buffer key;
} gl_site_table;

static inline size_t gl_site_count(const gl_site_table *table) {
  return table->sites.count;
}

bool gl_site_definition_valid(const gl_site_definition *definition);

/* A letter or _, then letters, digits, _ or ., in at most GPULOG_MAX_MARK_NAME bytes. Such a name
 * needs no escaping anywhere. */
bool gl_mark_name_valid(const char *name);

/* The place of a mark among the labels, which may be NULL; or -1. */
int gl_find_mark(const gl_labels *labels, const char *name, size_t size);

/* Copies a valid definition. NULL if memory ran out. */
const gl_site *gl_site_intern(gl_site_table *table, const gl_site_definition *definition);

/* The same for labels. NULL if they are empty, or memory ran out. */
const gl_labels *gl_labels_intern(gl_site_table *table, const gl_labels *labels);

void gl_site_table_free(gl_site_table *table);

/* "trace" to "error", or "off". */
const char *gl_level_name(gpulog_level level);

#endif
