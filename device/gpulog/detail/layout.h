/* The ring's memory, as the writer in C++ and the reader in C both see it. docs/ring.md explains
 * the protocol. Nothing here is part of gpulog's interface. */
#ifndef GPULOG_DETAIL_LAYOUT_H
#define GPULOG_DETAIL_LAYOUT_H

#include <gpulog/constants.h>

#ifdef __CUDACC__
#define GPULOG_SHARED __host__ __device__ __forceinline__
#elif defined(__HIP__)
#define GPULOG_SHARED __attribute__((host, device)) inline
#elif defined(__cplusplus)
#define GPULOG_SHARED inline
#else
#define GPULOG_SHARED static inline
#endif

#ifdef __cplusplus
#define GPULOG_PURE GPULOG_SHARED constexpr
namespace gpulog_detail {
#else
#define GPULOG_PURE GPULOG_SHARED
#endif

typedef unsigned char gl_u8;
typedef unsigned gl_u32;
typedef unsigned long long gl_u64;

typedef struct gl_triple {
  gl_u32 x, y, z;
} gl_triple;

/* GL_UNIT bytes. */
typedef struct gl_unit {
  gl_u32 a, b, c, d;
} gl_unit;

/* Any change to this file needs a new number: the library refuses code built for another. The names
 * of a module's two variables end in it too. */
enum { GL_LAYOUT_VERSION = 4 };
#define GL_BINDING_NAME "gpulog_binding_v4"
#define GL_EARLY_NAME "gpulog_early_v4"

enum { GL_MAIN_TRACK, GL_ERROR_TRACK, GL_ASSERT_TRACK, GL_TRACKS };
/* A packet that is refused goes to a track with no memory, whose head counts the lost bytes. */
enum { GL_REFUSED = GL_TRACKS };
/* Writers address a file's early buffer as one more track, though it is no part of the ring. */
enum { GL_EARLY_TRACK = GL_REFUSED + 1 };
enum { GL_SITE_LIST, GL_BLOCK_LIST, GL_THREAD_LIST, GL_LISTS };

enum {
  GL_UNIT = 16, /* packets start at multiples of this */
  GL_MAX_PACKET = 1 << 20,
  GL_MIN_CAPACITY = 4096,
  GL_SIDE_CAPACITY = 1 << 20,
  GL_MIRROR_SIZE = 32 << 20,
  GL_CELLS = 1 << 14,
  GL_CELL_BYTES = 256,
  GL_NO_CELL = GL_CELLS,
  GL_MAX_PROBES = 1024,
  GL_MAX_DESCRIPTION = 32768,
  GL_RULES = 64 * GL_LISTS,
  GL_FORMATS = 4096
};

/* ---- Binding: all zero until it is bound, which sends every call to the early buffer. ---- */

enum {
  GL_BOUND = 1,
  GL_HOST_STORE = 2,
  GL_OVERWRITE = 4,
  GL_DROP = 8,        /* with neither this nor the last, writers wait */
  GL_NAMED = 16,      /* packets have a word for their kernel */
  GL_LISTS_SHIFT = 5, /* a bit for each list that has rules */
  GL_LISTS_MASK = 7 << GL_LISTS_SHIFT,
  GL_RULE_COUNT_SHIFT = 8
};

/* The library knows of the code, and so of its early buffer. With GL_RINGLESS it has no ring for
 * it. */
enum { GL_SEEN = 0x6e656573, GL_RINGLESS = 0x656e6f6e };

typedef struct gl_binding {
  struct gl_control *control;
  struct gl_mailbox *mailbox;
  char *store;
  gl_u64 reciprocal; /* 2^64 / the main track's bytes, rounded down: a division would be a call */
  gl_u32 units;      /* of the main track */
  gl_u32 is_seen;    /* one of those two, or 0 */
  /* For each level: a site is off if both of its gl_switch bits are set here. */
  gl_u32 off[GPULOG_LEVEL_OFF];
  gl_u32 flags; /* the host writes these last */
} gl_binding;

/* ---- Early buffer: what a file's kernels log while it is not bound. It starts as zeros. ---- */

/* Nothing is filtered yet. So each level has a share, and no flood of one crowds out another. */
enum {
  GL_EARLY_INFO_BYTES = 64 << 10,
  GL_EARLY_OTHER_BYTES = 8 << 10,
  GL_EARLY_BYTES = GL_EARLY_INFO_BYTES + (GPULOG_LEVEL_OFF - 1) * GL_EARLY_OTHER_BYTES
};

typedef struct gl_early_counts {
  gl_u64 units;                           /* in use */
  gl_u64 lost[GPULOG_LEVEL_OFF], skipped; /* records */
} gl_early_counts;

typedef struct gl_early {
  gl_unit units[GL_EARLY_BYTES / sizeof(gl_unit)]; /* a description's address before each packet */
  gl_u64 asked[GPULOG_LEVEL_OFF];                  /* bytes, whether there was room or not */
  gl_early_counts counts;
  gl_early_counts taken; /* by the host, so far */
} gl_early;

/* ---- Control ---- */

/* Apart from its neighbours, so that the L2 cache works on several at once. */
typedef struct gl_counter {
  gl_u64 value;
  gl_u64 gap[31];
} gl_counter;

/* A range of linear ids, and a box whose axes go from `first` to `first + span`. A site's
 * linear id is its file's hash, and its x is its line. */
typedef struct gl_rule {
  gl_u32 list_bit; /* as in the binding's flags */
  gl_u32 unused;
  gl_u64 first_linear, last_linear;
  struct {
    gl_u32 first, span;
  } axes[3];
} gl_rule;

/* What the host reads for each snapshot. */
typedef struct gl_totals {
  gl_counter head[GL_REFUSED + 1];
  gl_counter skipped;
} gl_totals;

/* Records by first cell, and at GL_NO_CELL for sites that got none. With GL_OVERWRITE, `lost`
 * counts every record. */
typedef struct gl_tallies {
  gl_u64 lost[GL_CELLS + 1];
  gl_u64 skipped[GL_CELLS + 1];
} gl_tallies;

typedef struct gl_cell {
  gl_u64 claims; /* the bits of each site that has tried to take it */
  gl_u64 key;    /* of the site whose description starts here, once it is all there */
} gl_cell;

/* What gpulog-run's writer has learnt about a format of printf. */
typedef struct gl_known_format {
  gl_u32 address; /* its lower half */
  gl_u32 length_and_cell, shape, check;
} gl_known_format;

/* For a channel of the journal of marks and launches, which no logging call touches. */
typedef struct gl_channel_state {
  gl_u64 lock, count, last_heads, session;
} gl_channel_state;

typedef struct gl_control {
  gl_counter asked[GL_TRACKS];
  gl_totals totals;
  gl_u64 tail[GL_TRACKS]; /* the host needs no byte below this; a stale copy is safe */
  gl_u64 room;            /* how far beyond the main track's tail a writer may go without waiting */
  gl_u64 lag;             /* and without sending the bytes that lie this far behind to the mirror */
  gl_u64 only_thread, only_block; /* cuPrintfRestrict's ids plus one, or 0 */
  gl_u64 unused;
  gl_rule rules[GL_RULES];
  gl_cell cells[GL_CELLS];
  gl_known_format formats[GL_FORMATS];
  gl_u64 seen[2 * GL_CELLS]; /* by gpulog_first, until it has enough; at gl_seen_index */
  gl_tallies tallies;
  gl_channel_state channels[GPULOG_MAX_MARKS + 1];
} gl_control;

/* ---- Mailbox: what is in host memory, and so needs no CUDA call. ---- */

/* What the host tells the writers that wait. */
typedef struct gl_grant {
  gl_u64 tail;           /* of the main track */
  gl_u64 room;           /* beyond it; at times more than the control says */
  gl_u32 resend, unused; /* bytes from the tail on that the mirror lacks */
} gl_grant;

/* What gpulog-run's stand-in for __assertfail leaves for the report. */
enum { GL_FAILED_ASSERTS = 4, GL_FAILED_WARPS = 1 << 14, GL_ASSERT_TEXT = 1024 };

typedef struct gl_failed_assert {
  char condition[GL_ASSERT_TEXT], file[GL_ASSERT_TEXT];
  gl_triple grid, block;
  gl_u32 line, grid_id, kernel;
  gl_u32 is_whole;
  gl_u64 unused;
} gl_failed_assert;

typedef struct gl_failed_warp {
  gl_u32 block_x, block_yz;
  gl_u32 warp_and_assert; /* 5 bits; then the assert's index, which may be past the last */
  gl_u32 lanes;           /* 0 in an entry that is not used */
} gl_failed_warp;

/* The mirror follows it, or else the store, if either is in host memory. */
typedef struct gl_mailbox {
  gl_grant grant;
  gl_u64 gap[13];
  gl_u32 bell, unused;
  gl_u64 lap; /* with GL_OVERWRITE and GL_HOST_STORE, a position in the lap that is being written */
  gl_u64 clock;
  gl_u64 waiting; /* one more than the position of some writer that has found no room, or 0 */
  gl_u64 rest_of_line[12];
  char descriptions[GL_CELLS * GL_CELL_BYTES + GL_MAX_DESCRIPTION];
  gl_failed_assert failed_asserts[GL_FAILED_ASSERTS];
  gl_failed_warp failed_warps[GL_FAILED_WARPS];
} gl_mailbox;

/* ---- Store: the reserved tracks, then the main one. ---- */

GPULOG_PURE gl_u64 gl_track_offset(gl_u32 track) {
  return (gl_u64)(track == GL_MAIN_TRACK ? GL_TRACKS - 1 : track - 1) * GL_SIDE_CAPACITY;
}

GPULOG_PURE gl_u64 gl_store_size(gl_u64 capacity) {
  return gl_track_offset(GL_MAIN_TRACK) + capacity;
}

/* ---- Packets: these words, then a group's as src/record/group.h describes them. A packet with
 * GL_NO_CELL ends with the words of its site's description, last word first. ---- */

enum {
  GL_CHECKSUM,
  GL_WORDS_AND_SM,  /* 20 bits, with the header; 12 bits */
  GL_CELL_WARP_TAG, /* 15, 5 and 12 bits; the tag is a hash of the position */
  GL_LANES,
  GL_TIME_LOW,
  GL_TIME_HIGH,
  GL_BLOCK_X,
  GL_BLOCK_YZ,
  GL_GRID_X,
  GL_GRID_YZ,
  GL_SHAPE, /* the block's sizes less one in 10, 10 and 6 bits; then GL_MARK or GL_MARK_LONG */
  GL_GRID_ID,
  GL_HEADER_WORDS,
  GL_AFTER_LOW = GL_HEADER_WORDS, /* errors only: where they belong in the main track */
  GL_AFTER_HIGH,
  GL_LONG_HEADER_WORDS
};

enum {
  GL_SM_SHIFT = 20,
  GL_WARP_SHIFT = 15,
  GL_TAG_SHIFT = 20,
  GL_MARK_SHIFT = 26,
  GL_MARK = 0x2a,
  GL_MARK_LONG = 0x2b,
  GL_MARK_NAMED = 4 /* added to either: the header ends with one more word, for the kernel */
};

/* That word is the grid id plus a constant, since a compiler would fold a constant alone into
 * others. gpulog-run replaces GL_UNNUMBERED by the tag and the kernel's number as it loads the
 * code. Each half of it is a NaN, so ptxas cannot make it with an instruction for halves. */
enum { GL_UNNUMBERED = 0x7e5b7d39, GL_KERNEL_TAG = 0x6b5, GL_KERNEL_BITS = 20 };

/* A string's or array's extent word: its length, and above that a gpulog_argument's flags. ADDRESS
 * is for gpulog_printf alone: the format did not want a string, so the eight bytes are the pointer.
 * In a vector's, that bit is WIDE. */
enum {
  GL_EXTENT_BITS = 24,
  GL_EXTENT_LENGTH = (1 << GL_EXTENT_BITS) - 1,
  GL_EXTENT_CUT = 2 << 24,
  GL_EXTENT_NULL = 4 << 24,
  GL_EXTENT_WIDE = 8 << 24,
  GL_EXTENT_ADDRESS = 8 << 24
};

GPULOG_PURE gl_u32 gl_packet_size(gl_u32 words) {
  return (words * 4 + GL_UNIT - 1) / GL_UNIT * GL_UNIT;
}

/* The checksum's factors. src/ring/packet.c has the whole sum in C. */
#define GL_MIX_INDEX 0x85ebca77U
#define GL_MIX 0x9e3779b1U

/* Words behind the header are added, so that lanes can work on theirs in any order. Folding each
 * product keeps changes in several from cancelling. */
GPULOG_PURE gl_u32 gl_mix_word(gl_u32 index, gl_u32 word) {
  const gl_u64 product = (gl_u64)(word ^ index * GL_MIX_INDEX) * GL_MIX;
  return (gl_u32)(product ^ product >> 32);
}

GPULOG_PURE gl_u32 gl_packet_tag(gl_u64 position) {
  return (gl_u32)position * GL_MIX >> GL_TAG_SHIFT;
}

/* ---- Descriptions: these bytes, a type code for each argument, then five strings with their
 * NULs: file, function, format, the arguments' source text, an assert's condition. In a template, a
 * sixth has its arguments. ---- */

enum {
  GL_KEY_AT = 0,
  GL_SIZE_AT = 8,
  GL_LINE_AT = 12,
  GL_STYLE_AT = 16,
  GL_LEVEL_AT,
  GL_COUNT_AT,
  GL_TYPES_AT,
  GL_STRINGS = 5,
  GL_MAX_TEMPLATE = 400
};

typedef enum gl_style {
  GL_STYLE_MESSAGE,
  GL_STYLE_VARS,
  GL_STYLE_ASSERT,
  GL_STYLE_SPAN,
  GL_STYLE_PRINTF,
  GL_STYLE_CUPRINTF,
  GL_STYLE_LINE,   /* a message from gpulog_host */
  GL_STYLE_REPORT, /* what the library told the user */
  GL_STYLE_PRINTF_LITERAL,
  GL_STYLES
} gl_style;

/* Whether the first argument is the format. */
GPULOG_PURE int gl_style_carries_format(gl_style style) {
  return style == GL_STYLE_PRINTF || style == GL_STYLE_CUPRINTF || style == GL_STYLE_LINE;
}

GPULOG_PURE gl_u64 gl_scramble(gl_u64 value) {
  value = (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
  return value ^ value >> 32;
}

GPULOG_PURE gl_u64 gl_hash_byte(gl_u64 hash, gl_u8 byte) {
  hash = (hash ^ byte) * 0x9e3779b97f4a7c15ULL;
  return hash ^ hash >> 29;
}

GPULOG_PURE gl_u64 gl_hash(const char *bytes, gl_u32 size, gl_u64 hash) {
  for (gl_u32 i = 0; i < size; i++)
    hash = gl_hash_byte(hash, (gl_u8)bytes[i]);
  return gl_scramble(hash);
}

/* Even, and never 0. */
GPULOG_PURE gl_u64 gl_key_from(gl_u64 hash) {
  return (hash | 2) & ~1ULL;
}

GPULOG_PURE gl_u64 gl_site_key(const char *description, gl_u32 size) {
  return gl_key_from(gl_hash(description + GL_SIZE_AT, size - GL_SIZE_AT, 1));
}

/* Where the search for a site's cells starts. Low enough that it never runs off the end. */
GPULOG_PURE gl_u32 gl_site_home(gl_u64 key) {
  return (gl_u32)((key >> 32) * (GL_CELLS - GL_MAX_PROBES) >> 32);
}

/* Sites with no cell go by their keys, so few of them share a count. */
GPULOG_PURE gl_u32 gl_seen_index(gl_u32 cell, gl_u64 key) {
  return cell == GL_NO_CELL ? GL_CELLS + (gl_u32)key / 4 % GL_CELLS : cell;
}

/* Of the file's base name. */
GPULOG_PURE gl_u64 gl_file_hash(const char *path) {
  gl_u32 start = 0;
  gl_u32 end = 0;
  for (; path[end]; end++)
    start = path[end] == '/' ? end + 1 : start;
  return gl_hash(path + start, end - start, 3);
}

/* Line 0 stands for the whole file. */
GPULOG_PURE gl_u32 gl_switch(gl_u64 file_hash, gl_u32 line) {
  return 1U << (gl_u32)((file_hash + line) % 32);
}

#ifdef __cplusplus
}
#endif

#endif
