/* A log that GPULOG_FILE_LIMIT has rotated is FILE, the newest part, and FILE.part000001 and so on.
 * This finds them, and reads them as one. */
#ifndef GL_PARTS_H
#define GL_PARTS_H

#include "file/scanner.h"
#include "file/writer.h"

#include <limits.h>

#define GL_PART_SUFFIX ".part"
#define GL_RESCUED_SUFFIX ".rescued"

typedef struct gl_part_name {
  char text[PATH_MAX + 32];
} gl_part_name;

gl_part_name gl_name_part(const char *path, uint64_t number);

/* What follows the file's name in the longer names of its folder, each with a NUL. */
gl_buffer gl_suffixes_beside(const char *path);

/* The lowest number among the parts that go with the newest, which may be its own. */
uint64_t gl_oldest_part(const char *path, gl_part newest);

/* What the file's first chunk says. Its number is 0 if that is no sound start chunk. */
gl_part gl_part_of(int descriptor);

/* The `earlier` of the part after one that holds this many records. Its own notice is left out. */
static inline uint64_t gl_records_through(gl_part part, uint64_t records) {
  return part.earlier + records - (part.number > 1 && records);
}

/* Zeroed, it adds nothing to the scanner's own file. */
typedef struct gl_parts {
  char *path;          /* of the newest, or NULL */
  uint64_t newest;     /* its number, when reading began */
  uint64_t records;    /* in the scanner's part so far */
  uint64_t older_size; /* in bytes, of the parts that were found at first */
  uint64_t passed;     /* bytes of the parts before the scanner's */
  bool continues;      /* nothing is missing before the scanner's part, whatever its notice says */
  bool ended;          /* early, for want of the next part */
} gl_parts;

/* Moves a scanner that has just been opened on `path` to the oldest part. */
void gl_parts_open(gl_parts *parts, gl_scanner *scanner, const char *path);
/* As gl_scanner_next, but it goes on to the next part. */
gpulog_status gl_parts_next(gl_parts *parts, gl_scanner *scanner, gl_chunk *chunk);
void gl_parts_close(gl_parts *parts, gl_scanner *scanner);

/* Whether reading `path` takes in the file `part`. */
bool gl_parts_include(const char *path, const char *part);

#endif
