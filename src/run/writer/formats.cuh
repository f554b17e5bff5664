// Makes a site of each format of printf, and remembers it by the format's address.
#ifndef GL_RUN_FORMATS_CUH
#define GL_RUN_FORMATS_CUH

#include "arguments.cuh"

#include <gpulog/detail/cells.cuh>

namespace gpulog_detail {

// A shape is that of few_numbers or has this bit; and above it, the number of arguments.
constexpr gl_u32 not_few = 1 << few_numbers::columns;
constexpr int count_shift = few_numbers::columns + 1;
constexpr gl_u32 longest_format =
    GL_MAX_DESCRIPTION - GL_TYPES_AT - GL_STRINGS - GPULOG_MAX_ARGUMENTS;

struct format_site {
  gl_u32 cell, shape;
  bool first_use;
};

// What write_packet asks of a site. This one has its cell already, and is only used once bound.
GPULOG_DEVICE found_cell find_cell(format_site site) {
  return {site.cell, site.first_use};
}

GPULOG_DEVICE void note_missed(format_site) {}

// An address may come to hold another format. So each call reads the whole text, but knows its
// length and need not wait for one byte before it loads the next. The sum covers a torn entry too.
GPULOG_DEVICE gl_u32 check_of(gl_known_format known, const char *format, const void *arguments) {
  const gl_u32 length = known.length_and_cell >> 16;
  gl_u32 sum = known.length_and_cell * GL_MIX_INDEX + known.shape * 2 + !arguments;
  const auto *bytes = reinterpret_cast<const gl_u8 *>(format);
  gl_u32 left = length + 1;
#pragma unroll 1
  for (; left >= 8; left -= 8, bytes += 8) {
    for (int i = 0; i < 8; i++)
      sum = sum * GL_MIX + bytes[i];
    sum ^= sum >> 15;
  }
  gl_u32 last[7];
  for (gl_u32 i = 0; i < 7; i++)
    last[i] = i < left ? bytes[i] : 0;
  for (gl_u32 byte : last)
    sum = sum * GL_MIX + byte;
  return sum;
}

// Hands over the bytes of the description that follow its key. It has no file, function or names.
template <class Take>
GPULOG_DEVICE void describe_format(const char *format, const void *arguments, gl_u32 length,
                                   gl_u32 count, Take take) {
  static_assert(GL_SIZE_AT == 8 && GL_STYLE_AT == 16 && GL_TYPES_AT == 19);
  const gl_u32 size = GL_TYPES_AT + count + GL_STRINGS + length;
  const gl_u32 kind = GL_STYLE_PRINTF_LITERAL | GPULOG_LEVEL_INFO << 8 | count << 16;
  scan walk(format, arguments);
#pragma unroll 1
  for (gl_u32 at = GL_SIZE_AT; at < size; at++) {
    const gl_u32 in_format = at - (GL_TYPES_AT + count + 2);
    take(at, gl_u8(at < GL_LINE_AT            ? size >> at % 4 * 8
                   : at < GL_STYLE_AT         ? 0
                   : at < GL_TYPES_AT         ? kind >> at % 4 * 8
                   : at < GL_TYPES_AT + count ? walk.next()
                   : in_format < length       ? format[in_format]
                                              : 0));
  }
}

// A cell's key is public before the rest of this description is there. So each caller stores all of
// it before it writes a packet, or lets others do so by remembering the format.
GPULOG_DEVICE gl_known_format learn_format(const char *format, const void *arguments) {
  gl_u32 length = 0, count = 0, shape = 0;
#pragma unroll 1
  while (length < longest_format && format[length])
    length++;
  scan walk(format, arguments);
#pragma unroll 1
  for (gl_u32 type; (type = walk.next()); count++)
    shape |= type == GPULOG_TYPE_STRING || walk.word + walk.words() > few_numbers::columns
                 ? not_few
                 : (2 * walk.words() - 1) << walk.word;

  gl_u64 key = 1;
  describe_format(format, arguments, length, count,
                  [&](gl_u32, gl_u8 byte) { key = gl_hash_byte(key, byte); });
  key = gl_key_from(gl_scramble(key));
  volatile gl_u64 start = key;
  const site_facts site{const_cast<gl_u64 *>(&start), key, gl_site_home(key),
                        GL_TYPES_AT + count + GL_STRINGS + length, GPULOG_LEVEL_INFO};
  const gl_u32 cell = find_cell(site, sizeof key).cell;
  if (cell != GL_NO_CELL) {
    // By words, since the store may be across the bus. Those of the last NULs are zero already.
    auto *words = reinterpret_cast<gl_u32 *>(hardware::binding().store + cell * GL_CELL_BYTES);
    gl_u32 word = 0;
    describe_format(format, arguments, length, count, [&](gl_u32 at, gl_u8 byte) {
      word = word >> 8 | gl_u32(byte) << 24;
      if (at % 4 == 3)
        words[at / 4] = word;
    });
    __threadfence_system();
  }
  return {gl_u32(gl_u64(format)), length << 16 | cell, shape | count << count_shift, 0};
}

GPULOG_DEVICE format_site site_of(const char *format, const void *arguments) {
  static_assert(GL_FORMATS == 1 << 12 && offsetof(gl_control, formats) % sizeof(uint4) == 0);
  const auto address = gl_u32(gl_u64(format));
  gl_known_format *entry = &hardware::binding().control->formats[address * GL_MIX >> 20];
  __builtin_assume(__isGlobal(entry));
  const uint4 words = *reinterpret_cast<const uint4 *>(entry);
  gl_known_format known{words.x, words.y, words.z, words.w};
  // The length of a format that has gone must lead no load into another page.
  const bool may_match =
      known.address == address && address % 65536 + (known.length_and_cell >> 16) < 65536;
  if (may_match && known.check == check_of(known, format, arguments))
    return {known.length_and_cell & 0xffff, known.shape, false};
  known = learn_format(format, arguments);
  // An address in local or shared memory is another place for each thread or block. __isGlobal
  // would not do: it takes a module's literals for constant memory.
  const bool lasts = !__isLocal(format) && !__isShared(format);
  if (lasts)
    *reinterpret_cast<uint4 *>(entry) = {address, known.length_and_cell, known.shape,
                                         check_of(known, format, arguments)};
  return {known.length_and_cell & 0xffff, known.shape, lasts};
}

} // namespace gpulog_detail

#endif
