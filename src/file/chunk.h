/* What the writer and the reader of a log agree on. docs/file-format.md is the specification. */
#ifndef GL_CHUNK_H
#define GL_CHUNK_H

#include "record/group.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are copied as they lie in memory");

#define GL_MAGIC "\x89GPULOG\n"

enum { GL_MAGIC_SIZE = 8, GL_HEADER_SIZE = 52, GL_FILE_VERSION = 2 };
enum { GL_CHUNK_START = 1, GL_CHUNK_RECORDS = 2, GL_CHUNK_END = 3 };
enum { GL_CHUNK_REQUIRED = 1 };

/* The format's limits never change, whereas a batch's may shrink. */
enum {
  GL_CHUNK_MAX_PAYLOAD = 1 << 25,
  GL_CHUNK_MAX_RECORDS = 1 << 15,
  GL_CHUNK_MAX_GROUPS = 1 << 13,
  GL_CHUNK_MAX_WORDS = 1 << 18,
  GL_CHUNK_MAX_LONE_WORDS = 1 << 22, /* in a chunk of one group, which cannot be closed sooner */
  GL_SECTION_MAX_PACKED = 1 << 24
};

_Static_assert(+GL_BATCH_RECORDS <= +GL_CHUNK_MAX_RECORDS &&
                   +GL_BATCH_GROUPS <= +GL_CHUNK_MAX_GROUPS &&
                   +GL_BATCH_WORDS <= +GL_CHUNK_MAX_WORDS,
               "a batch must fit in a chunk");

/* A short chunk is this mark, a byte each for its records and its stored size, a payload deflated
 * with the history as its dictionary, and a CRC. */
enum { GL_SHORT_MARK = 0x8a, GL_SHORT_HEAD = 3, GL_SHORT_TAIL = 4, GL_SHORT_WINDOW_BITS = 11 };

/* The last payloads since a full chunk of records, and with it. Empty if no short one may follow.
 */
typedef struct gl_history {
  uint8_t bytes[1024];
  size_t size;
  uint32_t crc; /* of the chunk before, from which the next one's starts */
} gl_history;

void gl_history_add(gl_history *history, const uint8_t *payload, size_t size);

/* The fields of a chunk's groups, in the order of the file. */
enum {
  GL_GROUP_SITE,
  GL_GROUP_LANES,
  GL_GROUP_TAIL_WORDS,
  GL_GROUP_TIME_LOW,
  GL_GROUP_TIME_HIGH,
  GL_GROUP_RANK,
  GL_GROUP_DEVICE,
  GL_GROUP_LAUNCH,
  GL_GROUP_SM,
  GL_GROUP_WARP,
  GL_GROUP_BLOCK,
  GL_GROUP_GRID_SIZE = GL_GROUP_BLOCK + 3,
  GL_GROUP_BLOCK_SIZE = GL_GROUP_GRID_SIZE + 3,
  GL_GROUP_COUNT = GL_GROUP_BLOCK_SIZE + 3
};

/* Each field of all groups. The padding keeps one group's fields out of one set of the cache. */
typedef uint32_t gl_group_fields[GL_GROUP_COUNT][GL_CHUNK_MAX_GROUPS + 16];

enum { GL_COLUMN_RAW = 0, GL_COLUMN_DELTA = 1 };

/* Laid out as in the file, but for the padding at its end. */
typedef struct gl_header {
  char magic[GL_MAGIC_SIZE];
  uint16_t version;
  uint8_t kind;
  uint8_t flags;
  uint32_t payload_size;
  uint64_t log_id;
  uint64_t sequence;
  uint64_t records_before;
  uint32_t records;
  uint32_t payload_crc;
  uint32_t header_crc;
} gl_header;

_Static_assert(offsetof(gl_header, header_crc) == GL_HEADER_SIZE - 4, "the header has no holes");

typedef struct gl_chunk {
  gl_header header;
  const uint8_t *payload;
  uint64_t offset; /* of the header, in its file */
} gl_chunk;

/* After a full chunk. */
void gl_history_restart(gl_history *history, const gl_chunk *chunk);

static inline size_t gl_chunk_word_limit(size_t groups) {
  return groups == 1 ? GL_CHUNK_MAX_LONE_WORDS : GL_CHUNK_MAX_WORDS;
}

static inline uint32_t gl_zigzag(uint32_t difference) {
  return difference << 1 ^ (0U - (difference >> 31));
}

static inline uint32_t gl_unzigzag(uint32_t code) {
  return code >> 1 ^ (0U - (code & 1));
}

/* A chunk's groups sorted by site, which is the order of its values. */
typedef struct gl_site_order {
  uint32_t groups[GL_CHUNK_MAX_GROUPS];
  uint32_t starts[GL_CHUNK_MAX_GROUPS + 2]; /* site s has groups[starts[s]] to [starts[s + 1]] */
} gl_site_order;

/* `sites` has each group's site number, below `site_count`. */
void gl_order_by_site(gl_site_order *order, const uint32_t *sites, size_t group_count,
                      size_t site_count);

uint32_t gl_crc(const void *bytes, size_t size);

#endif
