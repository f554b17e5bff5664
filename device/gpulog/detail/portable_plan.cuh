// Rewrites a site's format, at compile time, as formats that any printf gets right: integers are
// all long long, and a vector has one conversion for each number.
#ifndef GPULOG_DETAIL_PORTABLE_PLAN_CUH
#define GPULOG_DETAIL_PORTABLE_PLAN_CUH

#include <gpulog/detail/site.cuh>

namespace gpulog_detail::portable {

// CUDA's printf prints garbage for any more.
constexpr int most_printf_arguments = 32;

// One argument of a printf call, and for an integer how it is read.
struct slot {
  int field;
  int element; // of a vector
  int bits;    // 0 for a plain int
  bool is_signed;
};

// One printf call, or one for each element of the array in field `array`.
struct piece {
  int text_at;
  int first_slot;
  int slot_count;
  int array; // or -1
};

template <gl_u32 Size> struct text_block { char bytes[Size]; };

template <gl_u32 Size, int Fields> struct plan {
  text_block<Size> text{}; // the pieces' formats, each with a NUL
  slot slots[12 * Fields + 1]{};
  piece pieces[2 * Fields + 1]{{0, 0, 0, -1}};
  int length = 0;
  int slot_count = 0;
  int piece_count = 1;
  bool has_star_precision = false;
  bool cuts_string = false; // which then needs no NUL

  GPULOG_SHARED constexpr void put(char c) {
    text.bytes[length++] = c;
  }

  GPULOG_SHARED constexpr void put(const char *start, const char *end = nullptr) {
    for (; *start && start != end; start++)
      put(*start);
  }

  GPULOG_SHARED constexpr void put_escaped(const char *start, const char *end = nullptr) {
    for (; *start && start != end; start++) {
      if (*start == '%')
        put('%');
      put(*start);
    }
  }

  GPULOG_SHARED constexpr void add(slot added) {
    slots[slot_count++] = added;
    pieces[piece_count - 1].slot_count++;
  }

  GPULOG_SHARED constexpr void start_piece(int array) {
    put('\0');
    pieces[piece_count++] = {length, slot_count, 0, array};
  }
};

GPULOG_SHARED constexpr bool among(char c, const char *set) {
  while (*set && *set != c)
    set++;
  return *set;
}

struct conversion {
  const char *start;
  const char *size;
  const char *letter;
  int stars;
};

GPULOG_SHARED constexpr conversion read_conversion(const char *start) {
  conversion found{start, start + 1, nullptr, 0};
  for (; among(*found.size, "-+ #.*0123456789"); found.size++)
    found.stars += *found.size == '*';
  for (found.letter = found.size; among(*found.letter, "hljzt");)
    found.letter++;
  return found;
}

GPULOG_SHARED constexpr int bits_read(conversion wanted, gl_u8 code) {
  if (*wanted.letter == 'c')
    return 0;
  if (*wanted.size == 'h')
    return wanted.size[1] == 'h' ? 8 : 16;
  return wanted.size == wanted.letter && code % width_unit <= GPULOG_TYPE_UINT32 ? 32 : 64;
}

template <class Plan>
GPULOG_SHARED constexpr void plan_value(Plan &made, conversion wanted, int field, gl_u8 code) {
  const int width = code % array_bit / width_unit;
  const int numbers = width ? width : 1;
  if (code >= array_bit) {
    made.put('[');
    made.start_piece(field);
  } else if (made.pieces[made.piece_count - 1].slot_count + numbers * (wanted.stars + 1) >
             most_printf_arguments) {
    made.start_piece(-1);
  }
  for (int element = 0; element < numbers; element++) {
    made.put(element ? ", " : width ? "(" : "");
    made.put(wanted.start, wanted.size);
    made.put(among(*wanted.letter, "diouxX") ? "ll" : "");
    made.put(*wanted.letter);
    for (int star = wanted.stars; star; star--)
      made.add({field - star, 0, 0, true});
    made.add({field, element, bits_read(wanted, code), among(*wanted.letter, "di")});
  }
  made.put(width ? ")" : "");
  if (code >= array_bit) {
    made.start_piece(-1);
    made.put(']');
  }
}

template <class Plan>
GPULOG_SHARED constexpr void plan_format(Plan &made, const char *at, const gl_u8 *codes) {
  for (int field = 0; *at && !(at[0] == '\n' && !at[1]);) {
    if (*at != '%') {
      made.put(*at++);
    } else if (at[1] == '%') {
      made.put("%%");
      at += 2;
    } else {
      conversion wanted = read_conversion(at);
      made.has_star_precision |= wanted.size[-1] == '*' && wanted.size[-2] == '.';
      for (const char *flag = at; flag < wanted.size; flag++)
        made.cuts_string |= *flag == '.' && *wanted.letter == 's';
      field += wanted.stars;
      plan_value(made, wanted, field, codes[field]);
      field++;
      at = wanted.letter + 1;
    }
  }
}

// The comma or NUL that ends an argument's source text.
GPULOG_SHARED constexpr const char *end_of_name(const char *at, const char *opening,
                                                const char *closing) {
  char quote = '\0';
  for (int depth = 0; *at && (*at != ',' || depth > 0 || quote); at++) {
    if (quote && *at == '\\')
      at++;
    else if (quote)
      quote = *at == quote ? '\0' : quote;
    else if (*at == '"' || (*at == '\'' && !among(at[-1], "0123456789")))
      quote = *at;
    else if (!(*at == '>' && at[-1] == '-'))
      depth += among(*at, opening) - among(*at, closing);
  }
  return at;
}

// `source` starts with the empty format. Only the compiler knows a template's < from a comparison,
// but the number of arguments tells which it saw.
template <class Plan>
GPULOG_SHARED constexpr void plan_vars(Plan &made, const char *source, const gl_u8 *codes,
                                       int count) {
  const char *const conversions[] = {"", "%d", "%u", "%d", "%u", "%g", "%g", "%p", "%s"};
  const char *end = end_of_name(source, "", "");
  int commas = 0;
  for (const char *at = end; *at; at = end_of_name(at + 1, "([{", ")]}"))
    commas++;
  for (int field = 0; field < count; field++) {
    const char *start = end + (*end == ',');
    start += *start == ' ';
    end = commas == count ? end_of_name(start, "([{", ")]}") : end_of_name(start, "([{<", ")]}>");
    made.put(field ? " " : "");
    made.put_escaped(start, end - (end[-1] == ' '));
    made.put('=');
    plan_value(made, read_conversion(conversions[codes[field] % width_unit]), field, codes[field]);
  }
}

template <class Plan> GPULOG_SHARED constexpr void plan_assert(Plan &made, site_source source) {
  made.put_escaped(source.file);
  made.put(':');
  for (gl_u32 unit = 1000000000; unit; unit /= 10)
    if (source.line >= unit)
      made.put(static_cast<char>('0' + source.line / unit % 10));
  made.put(": assertion `");
  made.put_escaped(source.condition);
  made.put(*source.format ? "` failed: " : "` failed");
}

template <class Site, class... Fields> struct planner {
  static GPULOG_SHARED constexpr auto get() {
    const site_source source = Site::get();
    constexpr int count = sizeof...(Fields);
    constexpr gl_u32 size = 4 * description_size(Site::get(), 0) + 32 * count;
    const gl_u8 codes[] = {Fields::code..., 0};
    plan<size, count> made;
    if (source.style == GL_STYLE_ASSERT)
      plan_assert(made, source);
    if (source.style == GL_STYLE_VARS)
      plan_vars(made, source.arguments, codes, count);
    plan_format(made, source.format, codes);
    const gl_u32 length = length_of(source.format);
    if (source.style != GL_STYLE_PRINTF_LITERAL || (length && source.format[length - 1] == '\n'))
      made.put('\n');
    return made;
  }
};

} // namespace gpulog_detail::portable

#endif
