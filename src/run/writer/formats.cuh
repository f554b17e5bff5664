// Makes a site of each format of printf, and remembers it by the format's address.
#ifndef GL_RUN_FORMATS_CUH
#define GL_RUN_FORMATS_CUH

#include "arguments.cuh"

#include <gpulog/detail/cells.cuh>

namespace gpulog_detail {

// A shape is that of few_numbers or has this bit; and above it, the number of arguments.
constexpr gl_u32 not_few = 1 << few_numbers::most_words;
constexpr int count_shift = few_numbers::most_words + 1;
constexpr gl_u32 longest_format =
    GL_MAX_DESCRIPTION - GL_TYPES_AT - GL_STRINGS - GPULOG_MAX_ARGUMENTS;

// A site whose description is made from the format as it is needed. It has no file, function or
// names.
struct format_site {
  const char *format;
  const void *arguments;
  gl_u32 length, shape;
  gl_u32 kernel; // its tag and number

  static GPULOG_DEVICE gl_u32 named() {
    return 1;
  }

  GPULOG_DEVICE gl_u32 kernel_word() const {
    return hardware::grid_id() + kernel;
  }

  GPULOG_DEVICE gl_u32 count() const {
    return shape >> count_shift;
  }

  GPULOG_DEVICE gl_u32 size() const {
    return GL_TYPES_AT + count() + GL_STRINGS + length;
  }

  static GPULOG_DEVICE gl_u64 time() {
    return hardware::nanoseconds();
  }

  // Those that follow the key, and zeros up to `end`.
  template <class Take> GPULOG_DEVICE void each_byte(gl_u32 end, Take take) const {
    static_assert(GL_SIZE_AT == 8 && GL_STYLE_AT == 16 && GL_TYPES_AT == 19);
    const gl_u32 kind = GL_STYLE_PRINTF_LITERAL | GPULOG_LEVEL_INFO << 8 | count() << 16;
    scan walk(format, arguments);
    GPULOG_LOOP
    for (gl_u32 at = GL_SIZE_AT; at < end; at++) {
      hardware::rarely();
      const gl_u32 in_format = at - (GL_TYPES_AT + count() + 2);
      take(at, gl_u8(at < GL_LINE_AT              ? size() >> at % 4 * 8
                     : at < GL_STYLE_AT           ? 0
                     : at < GL_TYPES_AT           ? kind >> at % 4 * 8
                     : at < GL_TYPES_AT + count() ? walk.next()
                     : in_format < length         ? format[in_format]
                                                  : 0));
    }
  }

  GPULOG_DEVICE gl_u64 key() const {
    gl_u64 hash = 1;
    each_byte(size(), [&](gl_u32, gl_u8 byte) { hash = gl_hash_byte(hash, byte); });
    return gl_key_from(gl_scramble(hash));
  }

  template <class Take> GPULOG_DEVICE void each_word(Take take) const {
    const gl_u64 first = key();
    take(0, gl_u32(first));
    take(1, gl_u32(first >> 32));
    gl_u32 word = 0;
    each_byte((size() + 3) / 4 * 4, [&](gl_u32 at, gl_u8 byte) {
      word = word >> 8 | gl_u32(byte) << 24;
      if (at % 4 == 3)
        take(at / 4, word);
    });
  }
};

// Nothing tells a literal from a buffer that will hold another format next time. So each call reads
// the text again, but with its length known, so that loads overlap. The sum covers a torn entry
// too.
GPULOG_DEVICE gl_u32 check_of(gl_known_format known, const char *format, const void *arguments) {
  gl_u32 sum = known.length_and_cell * GL_MIX_INDEX + known.shape * 2 + !arguments;
  const auto *bytes = reinterpret_cast<const gl_u8 *>(format);
  GPULOG_LOOP
  for (int left = int(known.length_and_cell >> 16) + 1; left > 0; left -= 8, bytes += 8) {
    gl_u32 halves[2] = {};
    if (left >= 8 && known.address % 8 == 0)
      memcpy(halves, __builtin_assume_aligned(bytes, 8), 8);
    else
      for (int i = 0; i < 8; i++)
        halves[i / 4] |= i < left ? bytes[i] << i % 4 * 8 : 0;
    sum = gl_mix_word(gl_mix_word(sum, halves[0]), halves[1]);
  }
  return sum;
}

GPULOG_DEVICE void measure_format(format_site &site) {
  site.length = site.shape = 0;
  GPULOG_LOOP
  while (site.length < longest_format && site.format[site.length])
    site.length++;
  scan walk(site.format, site.arguments);
  GPULOG_LOOP
  for (gl_u32 type; (type = walk.next()); site.shape += 1 << count_shift)
    site.shape |= type == GPULOG_TYPE_STRING || walk.word + walk.words() > few_numbers::most_words
                      ? not_few
                      : (2 * walk.words() - 1) << walk.word;
}

// As find_cell. It also sets the site's length and shape.
GPULOG_DEVICE found_cell recognize(format_site &site) {
  static_assert(GL_FORMATS == 1 << 12 && offsetof(gl_control, formats) % sizeof(uint4) == 0);
  const auto address = gl_u32(gl_u64(site.format));
  auto entry = [&] {
    gl_known_format *known = &control()->formats[address * GL_MIX >> 20];
    __builtin_assume(__isGlobal(known));
    return reinterpret_cast<uint4 *>(known);
  };
  const uint4 words = *entry();
  gl_known_format known{words.x, words.y, words.z, words.w};
  site.length = known.length_and_cell >> 16;
  site.shape = known.shape;
  // The length of a format that has gone must lead no load into another page.
  const bool may_match = known.address == address && address % 65536 + site.length < 65536;
  // An address in local or shared memory is another place for each thread or block. __isGlobal
  // would not do: it takes a module's literals for constant memory.
  const bool lasts = !__isLocal(site.format) && !__isShared(site.format);
  if (lasts && may_match && known.check == check_of(known, site.format, site.arguments))
    return {known.length_and_cell & 0xffff, 0};
  measure_format(site);
  const found_cell cell = find_cell(site);
  known = {address, site.length << 16 | (cell.number & ~first_use), site.shape, 0};
  if (lasts && !cell.carried)
    *entry() = {address, known.length_and_cell, known.shape,
                check_of(known, site.format, site.arguments)};
  return cell;
}

} // namespace gpulog_detail

#endif
