// Builds a site's description at compile time. A `Site` is a local class that a macro declares,
// whose get() returns a site_source.
#ifndef GPULOG_DETAIL_SITE_CUH
#define GPULOG_DETAIL_SITE_CUH

#include <gpulog/detail/fields.cuh>

namespace gpulog_detail {

struct site_source {
  gl_style style;
  gpulog_level level;
  gl_u32 line;
  const char *file;
  const char *function;
  const char *format;
  const char *arguments;
  const char *condition;
  const char *signature = ""; // __PRETTY_FUNCTION__
};

// How many threads' values a failed assert shows.
constexpr gl_u64 asserts_shown = 8;

template <gl_u32 Size> struct alignas(GL_UNIT) description {
  char bytes[(Size + GL_UNIT - 1) / GL_UNIT * GL_UNIT];
};

GPULOG_SHARED constexpr gl_u32 length_of(const char *text) {
  gl_u32 length = 0;
  while (text[length])
    length++;
  return length;
}

// A signature ends with its template's arguments, as in "[with T = float; int N = 64]". Their start
// is kept, and tells instantiations apart.
GPULOG_SHARED constexpr const char *template_part(const char *signature) {
  const char *at = signature + length_of(signature);
  if (at == signature || at[-1] != ']')
    return at;
  for (int depth = 0; at > signature && (depth += (at[-1] == ']') - (at[-1] == '['));)
    at--;
  return at;
}

GPULOG_SHARED constexpr gl_u32 template_size(site_source source) {
  const gl_u32 length = length_of(template_part(source.signature));
  return length > GL_MAX_TEMPLATE ? GL_MAX_TEMPLATE + 1 : length + (length > 0);
}

GPULOG_SHARED constexpr gl_u32 description_size(site_source source, gl_u32 arguments) {
  return GL_TYPES_AT + arguments + GL_STRINGS + length_of(source.file) +
         length_of(source.function) + length_of(source.format) + length_of(source.arguments) +
         length_of(source.condition) + template_size(source);
}

GPULOG_SHARED constexpr void put_number(char *bytes, gl_u64 value, int size) {
  for (int i = 0; i < size; i++)
    bytes[i] = static_cast<char>(value >> 8 * i & 255);
}

template <gl_u32 Size, gl_u8... Codes>
GPULOG_SHARED constexpr description<Size> describe(site_source source) {
  description<Size> made{};
  put_number(made.bytes + GL_SIZE_AT, Size, 4);
  put_number(made.bytes + GL_LINE_AT, source.line, 4);
  const gl_u8 small[] = {gl_u8(source.style), gl_u8(source.level), sizeof...(Codes), Codes...};
  gl_u32 at = GL_STYLE_AT;
  for (gl_u8 byte : small)
    made.bytes[at++] = static_cast<char>(byte);
  const char *const strings[GL_STRINGS] = {source.file, source.function, source.format,
                                           source.arguments, source.condition};
  for (const char *text : strings) {
    while (*text)
      made.bytes[at++] = *text++;
    at++;
  }
  for (const char *text = template_part(source.signature); at + 1 < Size;)
    made.bytes[at++] = *text++;
  put_number(made.bytes + GL_KEY_AT, gl_site_key(made.bytes, Size), 8);
  return made;
}

GPULOG_SHARED constexpr gl_u64 key_of(const char *bytes) {
  gl_u64 key = 0;
  for (int i = 7; i >= 0; i--)
    key = key << 8 | gl_u8(bytes[GL_KEY_AT + i]);
  return key;
}

struct site_facts {
  const void *description;
  gl_u64 key;
};

template <class Site, class... Fields> GPULOG_SHARED constexpr bool check_format() {
  constexpr site_source source = Site::get();
  constexpr bool is_literal = !gl_style_carries_format(source.style);
  static_assert(sizeof...(Fields) <= GPULOG_MAX_ARGUMENTS + !is_literal,
                "gpulog: more than 64 arguments");
  if constexpr (source.style == GL_STYLE_MESSAGE || source.style == GL_STYLE_ASSERT) {
    constexpr verdict found = judge_format<Fields::code...>(source.format);
    return format_check<found.what, found.argument>::passed;
  } else {
    return true;
  }
}

template <class Site, class... Fields>
GPULOG_SHARED site_facts facts_of(const field_list<Fields...> &) {
  static_assert(check_format<Site, Fields...>());
  constexpr gl_u32 size = description_size(Site::get(), sizeof...(Fields));
  static_assert(size <= GL_MAX_DESCRIPTION, "gpulog: the call's text is over 32 KiB");
  static constexpr description<size> made = describe<size, Fields::code...>(Site::get());
  constexpr gl_u64 key = key_of(made.bytes);
  return {made.bytes, key};
}

} // namespace gpulog_detail

#endif
