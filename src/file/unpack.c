#include "file/section.h"

const uint8_t *gl_get_bytes(gl_input *input, uint64_t size) {
  input->failed |= size > input->left;
  if (input->failed)
    return NULL;
  const uint8_t *bytes = input->next;
  input->next += size;
  input->left -= size;
  return bytes;
}

uint64_t gl_get_number(gl_input *input, uint64_t limit) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint8_t *byte = gl_get_bytes(input, 1);
    if (!byte || (shift == 63 && *byte > 1))
      break;
    number |= (uint64_t)(*byte & 127) << shift;
    if (number > limit)
      break;
    if (*byte < 128)
      return number;
  }
  input->failed = true;
  return 0;
}

const char *gl_get_text(gl_input *input) {
  size_t length = input->left ? strnlen((const char *)input->next, input->left) : 0;
  const uint8_t *text = gl_get_bytes(input, length + 1);
  return text ? (const char *)text : "";
}

static gpulog_status inflate_packed(gl_unpacker *unpacker, size_t stored_size) {
  z_stream *stream = &unpacker->stream;
  int status = stream->state ? inflateReset(stream) : inflateInit2(stream, -MAX_WBITS);
  stream->next_out = (Bytef *)gl_buffer_reserve(&unpacker->inflated, unpacker->packed.left);
  if (status != Z_OK || !stream->next_out)
    return GPULOG_ERROR_MEMORY;
  stream->avail_out = (uInt)unpacker->packed.left;
  stream->next_in = unpacker->packed.next;
  stream->avail_in = (uInt)stored_size;
  unpacker->packed.next = stream->next_out;
  status = inflate(stream, Z_FINISH);
  if (status == Z_MEM_ERROR)
    return GPULOG_ERROR_MEMORY;
  return status == Z_STREAM_END && !stream->avail_out && !stream->avail_in ? GPULOG_OK
                                                                           : GPULOG_ERROR_DAMAGED;
}

void gl_skip_section(gl_input *payload) {
  size_t plain_size = gl_get_number(payload, GL_CHUNK_MAX_PAYLOAD);
  size_t packed_size = gl_get_number(payload, GL_SECTION_MAX_PACKED);
  gl_get_bytes(payload, plain_size + gl_get_number(payload, packed_size));
}

gpulog_status gl_unpack_section(gl_unpacker *unpacker, gl_input *payload) {
  size_t plain_size = gl_get_number(payload, GL_CHUNK_MAX_PAYLOAD);
  size_t packed_size = gl_get_number(payload, GL_SECTION_MAX_PACKED);
  size_t stored_size = gl_get_number(payload, packed_size);
  unpacker->plain = (gl_input){.next = gl_get_bytes(payload, plain_size), .left = plain_size};
  unpacker->packed = (gl_input){.next = gl_get_bytes(payload, stored_size), .left = packed_size};
  if (payload->failed)
    return GPULOG_ERROR_DAMAGED;
  return stored_size == packed_size ? GPULOG_OK : inflate_packed(unpacker, stored_size);
}

static void add_plane(uint32_t *restrict words, const uint8_t *restrict plane, size_t count,
                      unsigned shift) {
  for (size_t i = 0; i < count; i++)
    words[i] |= (uint32_t)plane[i] << shift;
}

void gl_unpack_planes(gl_unpacker *unpacker, uint32_t *words, size_t count) {
  if (!count)
    return;
  const uint8_t *modes = gl_get_bytes(&unpacker->plain, 1);
  const uint8_t *planes[4] = {0};
  uint32_t constant = 0;
  for (unsigned i = 0; modes && i < 4; i++) {
    unsigned mode = *modes >> 2 * i & 3;
    if (mode == GL_PLANE_CONSTANT) {
      const uint8_t *byte = gl_get_bytes(&unpacker->plain, 1);
      constant |= byte ? (uint32_t)*byte << 8 * i : 0;
    } else if (mode != GL_PLANE_ZERO) {
      planes[i] =
          gl_get_bytes(mode == GL_PLANE_PLAIN ? &unpacker->plain : &unpacker->packed, count);
    }
  }
  for (size_t i = 0; i < count; i++)
    words[i] = constant;
  for (unsigned i = 0; i < 4; i++)
    if (planes[i])
      add_plane(words, planes[i], count, 8 * i);
}

void gl_unpack_series(gl_unpacker *unpacker, uint32_t *words, size_t count) {
  words[0] = (uint32_t)gl_get_number(&unpacker->plain, UINT32_MAX);
  uint32_t value = words[0];
  /* Most fields are the same throughout a chunk, and then all planes are zero. */
  if (count > 1 && unpacker->plain.left && !*unpacker->plain.next) {
    gl_get_bytes(&unpacker->plain, 1);
    for (size_t i = 1; i < count; i++)
      words[i] = value;
    return;
  }
  gl_unpack_planes(unpacker, words + 1, count - 1);
  for (size_t i = 1; i < count; i++)
    words[i] = value += gl_unzigzag(words[i]);
}

bool gl_unpacked_exactly(const gl_unpacker *unpacker) {
  return !unpacker->plain.failed && !unpacker->packed.failed && !unpacker->plain.left &&
         !unpacker->packed.left;
}

void gl_unpacker_free(gl_unpacker *unpacker) {
  gl_buffer_free(&unpacker->inflated);
  inflateEnd(&unpacker->stream);
}
