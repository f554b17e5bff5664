#include "text/escape.h"

#include "base/utf8.h"

/* The size of the character at `text` if a terminal may be given it, otherwise 0. Bytes that are
 * not well-formed UTF-8 never pass, since a terminal could take them for controls. */
static size_t harmless_size(const uint8_t *text, size_t available) {
  uint8_t lead = *text;
  if (lead < 0x80)
    return (lead >= ' ' && lead != 0x7f) || lead == '\t' || lead == '\n';
  const size_t size = gl_utf8_size(text, available);
  const bool is_c1_control = size && lead == 0xc2 && text[1] < 0xa0;
  return is_c1_control ? 0 : size;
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
