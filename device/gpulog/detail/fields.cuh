// A field is an argument that knows its type code, its size, and how to put itself into a packet.
// Everything is unrolled at compile time, so the fields live in registers.
#ifndef GPULOG_DETAIL_FIELDS_CUH
#define GPULOG_DETAIL_FIELDS_CUH

#include <gpulog/detail/format.cuh>
#include <gpulog/detail/types.cuh>

namespace gpulog_detail {

constexpr gl_u8 width_unit = 16;
constexpr gl_u8 array_bit = 128;

template <class T> constexpr gl_u8 code_of = 0;
template <> inline constexpr gl_u8 code_of<int> = GPULOG_TYPE_INT32;
template <> inline constexpr gl_u8 code_of<unsigned> = GPULOG_TYPE_UINT32;
template <> inline constexpr gl_u8 code_of<long long> = GPULOG_TYPE_INT64;
template <> inline constexpr gl_u8 code_of<gl_u64> = GPULOG_TYPE_UINT64;
template <> inline constexpr gl_u8 code_of<float> = GPULOG_TYPE_FLOAT32;
template <> inline constexpr gl_u8 code_of<double> = GPULOG_TYPE_FLOAT64;
template <> inline constexpr gl_u8 code_of<address> = GPULOG_TYPE_POINTER;
template <class T, int Width>
constexpr gl_u8 code_of<vector<T, Width>> = code_of<T> + Width *width_unit;

template <class T> constexpr gl_u8 code_of<wide<T>> = code_of<vector<T, 2>>;

// Hands each 32-bit word of a value to `take`, lowest first.
template <class T, class Take> GPULOG_SHARED void each_word(const T &value, Take take) {
  gl_u32 words[sizeof(T) / 4];
  GPULOG_COPY(words, &value, sizeof(T));
  for (gl_u32 word : words)
    take(word);
}

template <class T> constexpr gl_u32 numbers_in = 1;
template <class T, int Width> constexpr gl_u32 numbers_in<vector<T, Width>> = Width;

template <class T> constexpr gl_u32 numbers_in<wide<T>> = 2;

template <class T> constexpr gl_u32 flags_of = 0;
template <class T> constexpr gl_u32 flags_of<wide<T>> = GL_EXTENT_WIDE;

// A packer takes a record's words: column(word) for each column in turn, and tail(word). This one
// puts them in an array.
struct record_packer {
  gl_u32 *next_column;
  gl_u32 *next_tail;

  GPULOG_SHARED void column(gl_u32 word) {
    *next_column++ = word;
  }

  GPULOG_SHARED void tail(gl_u32 word) {
    *next_tail++ = word;
  }
};

// A number is in the columns, and a vector in the tail.
template <class T> struct field {
  static constexpr gl_u8 code = code_of<T>;
  static constexpr bool has_tail = code >= width_unit;
  static constexpr gl_u32 columns = has_tail ? 1 : sizeof(T) / 4;
  T value;

  GPULOG_SHARED gl_u32 tail_words() const {
    return has_tail ? sizeof value / 4 : 0;
  }

  template <class Packer> GPULOG_SHARED void put(Packer &packer) const {
    if constexpr (has_tail) {
      packer.column(numbers_in<T> | flags_of<T>);
      each_word(value, [&](gl_u32 word) { packer.tail(word); });
    } else {
      each_word(value, [&](gl_u32 word) { packer.column(word); });
    }
  }
};

template <class Source> struct field<array<Source>> {
  using item = decltype(reduce(some<const Source>()[0]));
  static_assert(code_of<item>, "gpulog: gpulog_array needs numbers, pointers or vectors");
  static constexpr gl_u8 code = code_of<item> + array_bit;
  static constexpr gl_u32 columns = 1;
  static constexpr bool has_tail = true;
  array<Source> value;

  GPULOG_SHARED gl_u32 kept() const {
    return value.length < 0                     ? 0
           : value.length > GPULOG_MAX_ELEMENTS ? GPULOG_MAX_ELEMENTS
                                                : gl_u32(value.length);
  }

  GPULOG_SHARED gl_u32 tail_words() const {
    return kept() * gl_u32(sizeof(item) / 4);
  }

  // In host code the source may be a class that only the host can index.
#if defined(__CUDACC__) && !defined(__clang__) && !defined(__CUDACC_RTC__)
#pragma nv_exec_check_disable
#endif
  template <class Packer> GPULOG_SHARED void put(Packer &packer) const {
    packer.column(kept() * numbers_in<item> | flags_of<item> |
                  (value.length > kept() ? GL_EXTENT_CUT : 0));
    GPULOG_LOOP
    for (int i = 0; i < int(kept()); i++)
      // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it loses track of the length.
      each_word(reduce(value.source[i]), [&](gl_u32 word) { packer.tail(word); });
  }
};

// Hides a literal's size from gcc, which would warn of reads that the length rules out.
GPULOG_SHARED const char *of_unknown_size(const char *start) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+r"(start));
#endif
  return start;
}

// As in C, a string with a precision needs no NUL, so no byte past the precision is read.
GPULOG_SHARED gl_u32 measure(const char *start, long long precision) {
  if (!start)
    return GL_EXTENT_NULL;
  start = of_unknown_size(start);
  const gl_u32 bound =
      precision < 0 || precision > GPULOG_MAX_STRING ? GPULOG_MAX_STRING + 1 : gl_u32(precision);
#if defined(__CUDA_ARCH__) || defined(GPULOG_HARDWARE)
  gl_u32 length = 0;
  GPULOG_LOOP
  while (length < bound && start[length])
    length++;
#else
  const auto *end = static_cast<const char *>(__builtin_memchr(start, 0, bound));
  const gl_u32 length = end ? gl_u32(end - start) : bound;
#endif
  return length > GPULOG_MAX_STRING ? GPULOG_MAX_STRING | GL_EXTENT_CUT : length;
}

// The same for an argument of a format that is only known at run time, and may want no string.
GPULOG_SHARED gl_u32 measure_for(const char *format, int index, const char *start,
                                 long long previous) {
  const demand wanted = demand_at(format ? format : "", index);
  if (wanted.kind != demand::string)
    return 8 | GL_EXTENT_ADDRESS;
  return measure(start, wanted.precision == precision_from_argument ? previous : wanted.precision);
}

template <> struct field<characters> {
  static constexpr gl_u8 code = GPULOG_TYPE_STRING;
  static constexpr gl_u32 columns = 1;
  static constexpr bool has_tail = true;
  const char *start;
  gl_u32 extent;

  GPULOG_SHARED gl_u32 tail_words() const {
    return (extent & GL_EXTENT_LENGTH) / 4 + 1;
  }

  template <class Packer> GPULOG_SHARED void put(Packer &packer) const {
    packer.column(extent);
    if (extent & GL_EXTENT_ADDRESS) {
      each_word(start, [&](gl_u32 word) { packer.tail(word); });
      packer.tail(0);
      return;
    }
    const gl_u32 length = extent & GL_EXTENT_LENGTH;
    const char *bytes = of_unknown_size(start);
    GPULOG_LOOP
    for (gl_u32 at = 0; at <= length; at += 4) {
      gl_u32 word = 0;
      for (gl_u32 i = 0; i < 4; i++)
        word |= at + i < length ? gl_u32(gl_u8(bytes[at + i])) << 8 * i : 0;
      packer.tail(word);
    }
  }
};

template <class... Fields> struct field_list {
  static constexpr gl_u32 columns = 0;
  static constexpr bool has_tail = false;

  GPULOG_SHARED gl_u32 column_count() const {
    return 0;
  }

  GPULOG_SHARED gl_u32 tail_words() const {
    return 0;
  }

  template <class Packer> GPULOG_SHARED void put(Packer &) const {}
};

template <class First, class... Rest> struct field_list<First, Rest...> {
  static constexpr gl_u32 columns = First::columns + field_list<Rest...>::columns;
  static constexpr bool has_tail = First::has_tail || field_list<Rest...>::has_tail;
  First first;
  field_list<Rest...> rest;

  GPULOG_SHARED gl_u32 column_count() const {
    return columns;
  }

  GPULOG_SHARED gl_u32 tail_words() const {
    return first.tail_words() + rest.tail_words();
  }

  template <class Packer> GPULOG_SHARED void put(Packer &packer) const {
    first.put(packer);
    rest.put(packer);
  }
};

template <class First, class... Rest>
GPULOG_SHARED field_list<First, Rest...> prepend(First first, field_list<Rest...> rest) {
  return {first, rest};
}

// Site::get() may only initialize a constant. Anywhere else, even in an `if constexpr`, nvcc 13.5
// takes the site's texts for host variables that a kernel uses.
template <class Site> constexpr gl_style style_of = Site::get().style;

// What is known on the way through a call's arguments.
struct walk {
  const char *format; // only if it is no literal
  long long previous; // a string's precision, if that is a *
};

template <class Site, int Index, class T> GPULOG_SHARED auto make_field(walk &state, T value) {
  if constexpr (!same<T, characters>) {
    if constexpr (code_of<T> != 0 && code_of<T> <= GPULOG_TYPE_UINT64)
      state.previous = static_cast<long long>(value);
    return field<T>{value};
  } else if constexpr (gl_style_carries_format(style_of<Site>) != 0) {
    return field<T>{value.start, measure_for(state.format, Index, value.start, state.previous)};
  } else {
    constexpr demand wanted = demand_at(Site::get().format, Index);
    constexpr bool has_star = wanted.precision == precision_from_argument;
    if constexpr (wanted.kind != demand::string &&
                  (wanted.kind == demand::pointer || style_of<Site> == GL_STYLE_PRINTF_LITERAL))
      return field<address>{{reinterpret_cast<gl_u64>(value.start)}};
    else
      return field<T>{value.start,
                      measure(value.start, has_star ? state.previous : wanted.precision)};
  }
}

template <class Site, int Index> GPULOG_SHARED field_list<> make_fields(walk &) {
  return {};
}

template <class Site, int Index, class First, class... Rest>
GPULOG_SHARED auto make_fields(walk &state, First first, Rest... rest) {
  auto made = make_field<Site, Index>(state, first);
  return prepend(made, make_fields<Site, Index + 1>(state, rest...));
}

// Only strings depend on the site. Calls without one share their functions, and so compile sooner.
template <class Site, class... Arguments>
using site_if_needed =
    typename either<(same<decltype(reduce(some<Arguments>())), characters> || ...), Site,
                    void>::type;

template <class Site, class... Arguments>
GPULOG_SHARED auto fields_of(const char *format, const Arguments &...arguments) {
  walk state{format, 0};
  return make_fields<Site, 0>(state, reduce(overloaded(arguments))...);
}

} // namespace gpulog_detail

#endif
