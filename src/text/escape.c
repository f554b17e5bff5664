#include "text/escape.h"

#include <stdint.h>

/* The size of the character at `text` if a terminal may be given it, otherwise 0. Bytes that are
 * not well-formed UTF-8 never pass, since a terminal could take them for controls. */
static size_t harmless_size(const uint8_t *text, size_t available) {
  uint8_t lead = *text;
  if (lead < 0x80)
    return (lead >= ' ' && lead != 0x7f) || lead == '\t' || lead == '\n';
  size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || size > available)
    return 0;
  uint32_t code = lead & 0x7fU >> size;
  for (size_t i = 1; i < size; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3fU);
  }
  /* Anything smaller is a C1 control or has a shorter form. */
  static const uint32_t smallest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
  bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

void gl_text_escape(gl_buffer *out, const char *text, size_t size) {
  static const char symbols[] = "0123456789abcdef";
  const uint8_t *bytes = (const uint8_t *)text;
  size_t copied = 0;
  for (size_t i = 0; i < size;) {
    size_t harmless = harmless_size(bytes + i, size - i);
    i += harmless;
    if (!harmless) {
      char escaped[] = {'\\', 'x', symbols[bytes[i] >> 4], symbols[bytes[i] & 15]};
      gl_buffer_append(out, text + copied, i - copied);
      gl_buffer_append(out, escaped, sizeof escaped);
      copied = ++i;
    }
  }
  if (copied < size)
    gl_buffer_append(out, text + copied, size - copied);
}
