#include "file/section.h"

enum {
  SHORTEST_PACKED_PLANE = 24,
  SHORTEST_DEFLATED = 256, /* below this, starting zlib costs more than the bytes are worth */
  SHORTEST_BLOCK = 512,
  SAMPLES = 512
};

void gl_put_number(gl_buffer *out, uint64_t number) {
  uint8_t bytes[10];
  size_t size = 0;
  for (; number >= 128; number >>= 7)
    bytes[size++] = (uint8_t)(number | 128);
  bytes[size++] = (uint8_t)number;
  gl_buffer_append(out, bytes, size);
}

void gl_put_text(gl_buffer *out, const char *text) {
  gl_buffer_append(out, text, strlen(text) + 1);
}

/* Deflating noise is most of the cost of deflating floats, and gains nothing. A plane is noise when
 * a sample of it has few runs and two of its bytes agree less than once in 150 (7.2 bits). */
static bool is_noise(const uint32_t *words, size_t count, unsigned shift) {
  uint16_t seen[256] = {0};
  size_t samples = 0;
  size_t agreements = 0;
  size_t runs = 0;
  for (size_t i = 1; i < count; i += count / SAMPLES | 1) {
    uint8_t byte = (uint8_t)(words[i] >> shift);
    agreements += seen[byte]++;
    runs += byte == (uint8_t)(words[i - 1] >> shift);
    samples++;
  }
  return runs * 8 < samples && agreements * 150 < samples * (samples - 1) / 2;
}

static void append_plane(gl_buffer *out, const uint32_t *restrict words, size_t count,
                         unsigned shift) {
  uint8_t *restrict plane = (uint8_t *)gl_buffer_reserve(out, count);
  if (!plane)
    return;
  for (size_t i = 0; i < count; i++)
    plane[i] = (uint8_t)(words[i] >> shift);
  out->size += count;
}

void gl_pack_planes(gl_packer *packer, const uint32_t *words, size_t count) {
  if (!count)
    return;
  uint32_t varying = 0;
  for (size_t i = 0; i < count; i++)
    varying |= words[i] ^ words[0];
  uint8_t modes = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    unsigned mode = (uint8_t)(words[0] >> shift) ? GL_PLANE_CONSTANT : GL_PLANE_ZERO;
    if ((uint8_t)(varying >> shift))
      mode = count < SHORTEST_PACKED_PLANE || is_noise(words, count, shift) ? GL_PLANE_PLAIN
                                                                            : GL_PLANE_PACKED;
    modes |= (uint8_t)(mode << shift / 4);
  }
  gl_buffer_append(&packer->plain, &modes, 1);
  for (unsigned shift = 0; shift < 32; shift += 8) {
    unsigned mode = modes >> shift / 4 & 3;
    if (mode == GL_PLANE_PACKED) {
      append_plane(&packer->packed, words, count, shift);
      if (count >= SHORTEST_BLOCK)
        (void)gl_push(&packer->breaks, packer->packed.size);
    } else if (mode != GL_PLANE_ZERO) {
      append_plane(&packer->plain, words, mode == GL_PLANE_PLAIN ? count : 1, shift);
    }
  }
}

void gl_pack_series(gl_packer *packer, uint32_t *words, size_t count) {
  gl_put_number(&packer->plain, words[0]);
  for (size_t i = 0; i + 1 < count; i++)
    words[i] = gl_zigzag(words[i + 1] - words[i]);
  gl_pack_planes(packer, words, count - 1);
}

/* Leaves `deflated` empty unless that is shorter than `packed`. False if memory ran out. */
static bool deflate_packed(gl_packer *packer, bool repeats) {
  z_stream *stream = &packer->streams[repeats];
  int strategy = repeats ? Z_DEFAULT_STRATEGY : Z_RLE;
  size_t size = packer->packed.size;
  int status = stream->state ? deflateReset(stream)
                             : deflateInit2(stream, 1, Z_DEFLATED, -MAX_WBITS, 8, strategy);
  stream->next_out = (Bytef *)gl_buffer_reserve(&packer->deflated, size);
  if (status != Z_OK || !stream->next_out)
    return false;
  stream->avail_out = (uInt)size - 1;
  stream->next_in = (const Bytef *)packer->packed.data;
  const size_t *breaks = packer->breaks.at;
  for (size_t i = 0; i < packer->breaks.count && breaks[i] < size; i++) {
    stream->avail_in = (uInt)(breaks[i] - stream->total_in);
    deflate(stream, Z_BLOCK);
  }
  stream->avail_in = (uInt)(size - stream->total_in);
  if (deflate(stream, Z_FINISH) == Z_STREAM_END)
    packer->deflated.size = stream->total_out;
  return true;
}

bool gl_pack_section(gl_packer *packer, bool repeats, gl_buffer *out) {
  bool sound = !packer->plain.failed && !packer->packed.failed && !packer->breaks.failed &&
               (packer->packed.size < SHORTEST_DEFLATED || deflate_packed(packer, repeats));
  const gl_buffer *stored = packer->deflated.size ? &packer->deflated : &packer->packed;
  gl_put_number(out, packer->plain.size);
  gl_put_number(out, packer->packed.size);
  gl_put_number(out, stored->size);
  gl_buffer_append(out, packer->plain.data, packer->plain.size);
  gl_buffer_append(out, stored->data, stored->size);
  packer->plain.size = packer->packed.size = packer->breaks.count = packer->deflated.size = 0;
  return sound && !out->failed;
}

void gl_packer_free(gl_packer *packer) {
  gl_buffer_free(&packer->plain);
  gl_buffer_free(&packer->packed);
  gl_vector_free(&packer->breaks);
  gl_buffer_free(&packer->deflated);
  deflateEnd(&packer->streams[0]);
  deflateEnd(&packer->streams[1]);
  *packer = (gl_packer){0};
}
