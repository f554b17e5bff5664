// The arguments of a printf. They lie in a buffer, each aligned to its size, and only the format
// says what they are.
#ifndef GL_RUN_ARGUMENTS_CUH
#define GL_RUN_ARGUMENTS_CUH

#include "hardware.cuh"

#include <gpulog/detail/fields.cuh>

namespace gpulog_detail {

// Walks a format. It gives an argument to the same conversions as src/text/format.c.
class scan {
public:
  int precision = no_precision; // of the last conversion, or precision_from_argument
  gl_u32 word = 0;              // where the last argument starts in the buffer

  GPULOG_DEVICE scan(const char *format, const void *arguments)
      : at(format), left(arguments ? GPULOG_MAX_ARGUMENTS : 0) {}

  // The next argument's gpulog_type, or 0.
  GPULOG_DEVICE gl_u32 next() {
    gl_u32 type = 0;
    GPULOG_LOOP
    while (left && !type && *at)
      type = read(*at++);
    left -= type != 0;
    word += size;
    size = type == GPULOG_TYPE_INT32 || type == GPULOG_TYPE_UINT32 ? 1 : 2;
    word += word & (size - 1);
    return type;
  }

  // In the buffer, of the last argument.
  GPULOG_DEVICE gl_u32 words() const {
    return size;
  }

private:
  const char *at;
  gl_u32 left, size = 0;
  bool open = false, is_long = false;

  // For letters: a switch would become a table in constant memory.
  static constexpr GPULOG_DEVICE gl_u64 set_of(const char *letters) {
    return *letters ? 1ULL << (*letters - 'A') | set_of(letters + 1) : 0;
  }

  GPULOG_DEVICE gl_u32 read(char byte) {
    if (!open) {
      open = byte == '%';
      is_long = false;
      precision = no_precision;
    } else if (byte == '*') {
      precision = precision ? precision : precision_from_argument;
      return GPULOG_TYPE_INT32;
    } else if (byte == '.') {
      precision = 0;
    } else if (byte >= '0' && byte <= '9') {
      precision = precision < 0 ? precision : min(precision * 10 + byte - '0', GPULOG_MAX_WIDTH);
    } else if (byte >= 'A' && byte <= 'z') {
      return read_letter(1ULL << (byte - 'A'));
    } else {
      constexpr gl_u64 flags =
          1ULL << '-' | 1ULL << '+' | 1ULL << ' ' | 1ULL << '#' | 1ULL << '\'' | 1ULL << '$';
      open = gl_u8(byte) < 64 && flags >> byte & 1;
    }
    return 0;
  }

  GPULOG_DEVICE gl_u32 read_letter(gl_u64 letter) {
    constexpr gl_u64 longer = set_of("ljztqL"), shorter = set_of("h"), with_sign = set_of("di"),
                     without = set_of("ouxXbB"), real = set_of("eEfFgGaA"), one = set_of("cC"),
                     text = set_of("s"), pointer = set_of("spnS");
    is_long |= (letter & longer) != 0;
    open = letter & (longer | shorter);
    return letter & with_sign          ? is_long ? GPULOG_TYPE_INT64 : GPULOG_TYPE_INT32
           : letter & without          ? is_long ? GPULOG_TYPE_UINT64 : GPULOG_TYPE_UINT32
           : letter & real             ? GPULOG_TYPE_FLOAT64
           : letter & one              ? GPULOG_TYPE_INT32
           : letter & text && !is_long ? GPULOG_TYPE_STRING
           : letter & pointer          ? GPULOG_TYPE_POINTER
                                       : 0;
  }
};

// The usual case: a few numbers. `shape` has a bit for each word of the buffer that is no padding.
struct few_numbers {
  static constexpr gl_u32 most_words = 16;
  static constexpr bool has_tail = false;
  const gl_u32 *buffer;
  gl_u32 shape;

  GPULOG_DEVICE gl_u32 column_count() const {
    return __popc(shape);
  }

  // Four at a time, so that their loads overlap.
  template <class Packer> GPULOG_DEVICE void put(Packer &packer) const {
    const gl_u32 *at = buffer;
    GPULOG_LOOP
    for (gl_u32 rest = shape; rest; rest >>= 4, at += 4) {
      gl_u32 words[4];
      for (int i = 0; i < 4; i++)
        words[i] = rest >> i & 1 ? at[i] : 0;
      for (int i = 0; i < 4; i++)
        if (rest >> i & 1)
          packer.column(words[i]);
    }
  }
};

// Any other case walks the format twice in each call.
struct any_arguments {
  static constexpr bool has_tail = true;
  const char *format;
  const gl_u32 *buffer;
  gl_u32 columns = 0, strings = 0, tail = 0;

  GPULOG_DEVICE any_arguments(const char *text, const gl_u32 *arguments)
      : format(text), buffer(arguments) {
    scan walk(format, buffer);
    GPULOG_LOOP
    for (gl_u32 type, previous = 0; (type = walk.next()); previous = walk.word) {
      const bool is_string = type == GPULOG_TYPE_STRING;
      columns += is_string ? 1 : walk.words();
      strings += is_string;
      tail += is_string ? string_at(walk, previous).tail_words() : 0;
    }
  }

  GPULOG_DEVICE field<characters> string_at(const scan &walk, gl_u32 previous) const {
    const char *start = *reinterpret_cast<const char *const *>(buffer + walk.word);
    const bool has_star = walk.precision == precision_from_argument;
    return {start, measure(start, has_star ? int(buffer[previous]) : walk.precision)};
  }

  GPULOG_DEVICE gl_u32 column_count() const {
    return columns;
  }

  GPULOG_DEVICE gl_u32 tail_words() const {
    return tail;
  }

  // Another thread may change a string meanwhile. They must still fill the tail exactly.
  template <class Packer> GPULOG_DEVICE void put(Packer &packer) const {
    scan walk(format, buffer);
    gl_u32 room = tail, later = strings;
    GPULOG_LOOP
    for (gl_u32 type, previous = 0; (type = walk.next()); previous = walk.word) {
      if (type == GPULOG_TYPE_STRING) {
        field<characters> text = string_at(walk, previous);
        const gl_u32 most = room - --later;
        if (text.start && (later ? text.tail_words() > most : text.tail_words() != most))
          text.extent = most * 4 - 1;
        room -= text.tail_words();
        text.put(packer);
      } else {
        packer.column(buffer[walk.word]);
        if (walk.words() == 2)
          packer.column(buffer[walk.word + 1]);
      }
    }
  }
};

} // namespace gpulog_detail

#endif
