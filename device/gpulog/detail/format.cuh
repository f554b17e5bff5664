// Reads a printf format: at compile time to check it, and in a kernel to learn how much of a
// gpulog_printf string may be read.
#ifndef GPULOG_DETAIL_FORMAT_CUH
#define GPULOG_DETAIL_FORMAT_CUH

#include <gpulog/detail/layout.h>

namespace gpulog_detail {

constexpr int no_precision = -1;
constexpr int precision_from_argument = -2;

// What the format wants of one argument.
struct demand {
  enum kind_type { nothing, star, integer, real, string, pointer, write_back, unknown, too_wide };
  kind_type kind;
  int precision;
};

class format_scanner {
public:
  GPULOG_SHARED constexpr explicit format_scanner(const char *format) : at(format) {}

  GPULOG_SHARED constexpr demand next() {
    if (stage == between) {
      if (!find_conversion())
        return {demand::nothing, no_precision};
      while (*at == '-' || *at == '+' || *at == ' ' || *at == '#' || *at == '0')
        at++;
      stage = after_width;
      precision = no_precision;
      if (take('*'))
        return {demand::star, no_precision};
      number();
    }
    if (stage == after_width) {
      stage = after_precision;
      if (take('.')) {
        precision = take('*') ? precision_from_argument : number();
        if (precision == precision_from_argument)
          return {demand::star, no_precision};
      }
    }
    stage = between;
    demand::kind_type kind = letter();
    return {oversized ? demand::too_wide : kind, precision};
  }

private:
  enum { between, after_width, after_precision } stage = between;
  const char *at;
  int precision = no_precision;
  bool oversized = false;

  GPULOG_SHARED constexpr bool take(char wanted) {
    bool found = *at == wanted;
    at += found;
    return found;
  }

  GPULOG_SHARED constexpr bool find_conversion() {
    while (*at)
      if (*at++ == '%' && !take('%'))
        return true;
    return false;
  }

  GPULOG_SHARED constexpr int number() {
    int value = 0;
    for (; *at >= '0' && *at <= '9'; at++)
      value = value > GPULOG_MAX_WIDTH ? value : value * 10 + (*at - '0');
    oversized |= value > GPULOG_MAX_WIDTH;
    return value;
  }

  GPULOG_SHARED constexpr demand::kind_type letter() {
    char size = *at;
    bool sized = take('h') || take('l') || take('j') || take('z') || take('t');
    bool doubled = sized && (size == 'h' || size == 'l') && take(size);
    char c = *at;
    at += c != '\0';
    if (c == 'd' || c == 'i' || c == 'o' || c == 'u' || c == 'x' || c == 'X')
      return demand::integer;
    if (c == 'e' || c == 'E' || c == 'f' || c == 'F' || c == 'g' || c == 'G' || c == 'a' ||
        c == 'A')
      return !sized || (size == 'l' && !doubled) ? demand::real : demand::unknown;
    if (c == 'n')
      return demand::write_back;
    if (sized)
      return demand::unknown;
    return c == 'c'   ? demand::integer
           : c == 's' ? demand::string
           : c == 'p' ? demand::pointer
                      : demand::unknown;
  }
};

GPULOG_SHARED constexpr demand demand_at(const char *format, int index) {
  format_scanner scanner(format);
  for (; index; index--)
    scanner.next();
  return scanner.next();
}

enum class mistake {
  none,
  too_few,
  too_many,
  not_integer,
  not_real,
  not_string,
  not_pointer,
  not_star,
  write_back,
  unknown,
  too_wide
};

// `code` is 0 past the last argument.
GPULOG_SHARED constexpr mistake judge(demand wanted, gl_u8 code) {
  int type = code % 16;
  bool is_integer = type <= GPULOG_TYPE_UINT64;
  bool is_real = type == GPULOG_TYPE_FLOAT32 || type == GPULOG_TYPE_FLOAT64;
  if (wanted.kind >= demand::write_back)
    return wanted.kind == demand::write_back ? mistake::write_back
           : wanted.kind == demand::unknown  ? mistake::unknown
                                             : mistake::too_wide;
  if (wanted.kind == demand::nothing)
    return code ? mistake::too_many : mistake::none;
  if (!code)
    return mistake::too_few;
  switch (wanted.kind) {
  case demand::star:
    return is_integer && type == code ? mistake::none : mistake::not_star;
  case demand::integer:
    return is_integer ? mistake::none : mistake::not_integer;
  case demand::real:
    return is_real ? mistake::none : mistake::not_real;
  case demand::string:
    return type == GPULOG_TYPE_STRING ? mistake::none : mistake::not_string;
  default:
    return type == GPULOG_TYPE_POINTER ? mistake::none : mistake::not_pointer;
  }
}

struct verdict {
  mistake what;
  int argument;
};

template <gl_u8... Codes> GPULOG_SHARED constexpr verdict judge_format(const char *format) {
  const gl_u8 codes[] = {Codes..., 0};
  format_scanner scanner(format);
  for (int i = 0; i <= int(sizeof...(Codes)); i++)
    if (mistake what = judge(scanner.next(), codes[i]); what != mistake::none)
      return {what, i + 1};
  return {mistake::none, 0};
}

// The compiler's message shows `Argument`, counted from 1 after the format.
template <mistake What, int Argument> struct format_check {
  static_assert(What != mistake::too_few, "gpulog: too few arguments for the format");
  static_assert(What != mistake::too_many, "gpulog: too many arguments for the format");
  static_assert(What != mistake::not_integer, "gpulog: %d, %i, %o, %u, %x and %c need an integer");
  static_assert(What != mistake::not_real, "gpulog: %f, %e, %g and %a need a floating-point value");
  static_assert(What != mistake::not_string, "gpulog: %s needs a string");
  static_assert(What != mistake::not_pointer, "gpulog: %p needs a pointer");
  static_assert(What != mistake::not_star, "gpulog: a * width or precision needs an integer");
  static_assert(What != mistake::write_back, "gpulog: %n is not supported");
  static_assert(What != mistake::unknown, "gpulog: unknown conversion in the format");
  static_assert(What != mistake::too_wide, "gpulog: a width or precision is over 65535");
  static constexpr bool passed = true;
};

} // namespace gpulog_detail

#endif
