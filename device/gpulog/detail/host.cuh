// What a logging call does in host code: the same description and words, handed to the library.
#ifndef GPULOG_DETAIL_HOST_CUH
#define GPULOG_DETAIL_HOST_CUH

#include <gpulog/detail/private.h>
#include <gpulog/detail/site.cuh>

namespace gpulog_detail::host {

template <class Site> bool wanted() {
  constexpr site_source source = Site::get();
  return gpulog_private_wanted(source.level, source.file, source.line);
}

template <class Field> void put(record_packer &packer, const Field &one) {
  one.put(packer);
}

// The library's memcpy is many times faster than the loop that a kernel needs.
inline void put(record_packer &packer, const field<characters> &text) {
  if (text.extent & (GL_EXTENT_ADDRESS | GL_EXTENT_NULL)) {
    text.put(packer);
    return;
  }
  packer.column(text.extent);
  packer.next_tail[text.tail_words() - 1] = 0;
  __builtin_memcpy(packer.next_tail, of_unknown_size(text.start), text.extent & GL_EXTENT_LENGTH);
  packer.next_tail += text.tail_words();
}

template <class First, class... Rest>
void put(record_packer &packer, const field_list<First, Rest...> &fields) {
  host::put(packer, fields.first);
  host::put(packer, fields.rest);
}

template <class Site, bool Limited, class Fields>
bool write(Fields fields, gl_u64 first, gl_u64 time) {
  const site_facts site = facts_of<Site>(fields);
  const gl_u32 count = Fields::columns + fields.tail_words();
  gl_u32 nearby[256];
  nearby[0] = 0; // gcc would warn of a call with no arguments
  auto *words = count <= 256 ? nearby : static_cast<gl_u32 *>(__builtin_malloc(count * 4ULL));
  if (words) {
    record_packer packer{words, words + Fields::columns};
    host::put(packer, fields);
  }
  bool written =
      gpulog_private_write(site.description, words, count, Limited ? first : ~0ULL, time);
  if (words != nearby)
    __builtin_free(words);
  return written;
}

inline gl_u64 now() {
  return gpulog_private_now();
}

template <class Site, class Fields> void fail(Fields fields) {
  write<Site, true>(fields, asserts_shown, 0);
  gpulog_private_flush();
  __builtin_abort();
}

} // namespace gpulog_detail::host

#endif
