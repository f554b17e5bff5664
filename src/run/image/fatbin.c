#include "run/image/fatbin.h"

#include <limits.h>
#include <lz4.h>
#include <zstd.h>

#define MAGIC "\x50\xed\x55\xba"

typedef struct file_header {
  char magic[4];
  uint16_t version, header_size;
  uint64_t size; /* of what follows */
} file_header;

typedef struct variant_header {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size; /* of what follows, with padding */
  uint32_t packed_size, unknown[2], architecture, name[2];
  uint64_t flags, obfuscation, unpacked_size;
} variant_header;

enum { PTX = 1, CUBIN = 2, LTO = 8 };
enum { LZ4 = 0x2000, ZSTD = 0x8000, OTHER_PACKING = 0x5000, SPECIFIC = 1 << 20, FAMILY = 1 << 21 };

static variant_header header_of(const gl_variant *variant) {
  variant_header header;
  memcpy(&header, variant->whole.data, sizeof header);
  return header;
}

bool gl_fatbin_next(gl_bytes fatbin, gl_variant *variant) {
  const gl_bytes last = variant->whole;
  const size_t at = last.data ? (size_t)(last.data - fatbin.data) + last.size : sizeof(file_header);
  variant_header header;
  if (!gl_bytes_read(fatbin, at, &header, sizeof header) || header.header_size < sizeof header ||
      !gl_bytes_hold(fatbin, at + header.header_size, header.size) || header.architecture > 9999)
    return false;
  const int architecture = (int)header.architecture;
  *variant = (gl_variant){header.kind == CUBIN,
                          header.kind == PTX,
                          header.kind == LTO,
                          architecture,
                          header.flags & SPECIFIC ? architecture
                          : header.flags & FAMILY ? architecture / 10 * 10 + 9
                                                  : INT_MAX,
                          {fatbin.data + at, header.header_size + header.size}};
  return true;
}

size_t gl_fatbin_size(gl_bytes bytes) {
  file_header header;
  if (!gl_bytes_start(bytes, MAGIC) || !gl_bytes_read(bytes, 0, &header, sizeof header) ||
      header.version != 1 || header.header_size != sizeof header ||
      !gl_bytes_hold(bytes, sizeof header, header.size))
    return 0;
  bytes.size = sizeof header + header.size;
  size_t found = sizeof header;
  for (gl_variant variant = {0}; gl_fatbin_next(bytes, &variant);)
    found += variant.whole.size;
  return found == bytes.size ? found : 0;
}

const char *gl_variant_unpack(const gl_variant *variant, gl_buffer *out) {
  const variant_header header = header_of(variant);
  const char *from = variant->whole.data + header.header_size;
  const size_t size = header.flags & (LZ4 | ZSTD) ? header.unpacked_size : header.size;
  out->size = 0;
  if (header.flags & OTHER_PACKING || header.obfuscation)
    return "it is packed in a way that gpulog does not know";
  if (size >= GL_MAX_IMAGE || header.size >= GL_MAX_IMAGE)
    return "it is larger than 2 GiB";
  char *to = gl_buffer_reserve(out, size);
  if (!to)
    return "the host is out of memory";
  const size_t packed = GL_MIN(header.packed_size, header.size);
  if (header.flags & ZSTD)
    out->size = ZSTD_decompress(to, size, from, packed);
  else if (header.flags & LZ4)
    out->size = (size_t)LZ4_decompress_safe(from, to, (int)packed, (int)size);
  else
    gl_buffer_append(out, from, size);
  if (out->size == size)
    return NULL;
  out->size = 0;
  return "it cannot be unpacked";
}

void gl_fatbin_append(gl_buffer *fatbin, const gl_variant *variant, const gl_buffer *code) {
  file_header file = {MAGIC, 1, sizeof file, 0};
  gl_buffer_append(fatbin, &file, fatbin->size ? 0 : sizeof file);
  variant_header header = header_of(variant);
  if (code) {
    header.size = (code->size + 7) / 8 * 8;
    header.flags &= ~(uint64_t)(LZ4 | ZSTD);
    header.unpacked_size = header.packed_size = 0;
  }
  gl_buffer_append(fatbin, &header, sizeof header);
  gl_buffer_append(fatbin, variant->whole.data + sizeof header,
                   (code ? header.header_size : variant->whole.size) - sizeof header);
  if (code) {
    gl_buffer_append(fatbin, code->data, code->size);
    gl_buffer_append(fatbin, (char[8]){0}, header.size - code->size);
  }
  file.size = fatbin->size - sizeof file;
  if (!fatbin->failed)
    memcpy(fatbin->data, &file, sizeof file);
}
