#include "text/conversion.h"

static bool read_flag(char flag, gl_conversion *conversion) {
  conversion->left |= flag == '-';
  conversion->plus |= flag == '+';
  conversion->space |= flag == ' ';
  conversion->alternate |= flag == '#';
  conversion->zero |= flag == '0';
  /* A ' asks for groups of digits, which the C locale does not have. */
  return flag == '-' || flag == '+' || flag == ' ' || flag == '#' || flag == '0' || flag == '\'';
}

/* Leaves `amount` alone if there is none. */
static const char *read_amount(const char *text, int *amount, bool *known) {
  if (*text == '*') {
    *amount = GL_FROM_ARGUMENT;
    return text + 1;
  }
  for (int value = 0; *text >= '0' && *text <= '9'; text++) {
    value = value * 10 + (*text - '0');
    *known &= value <= GPULOG_MAX_WIDTH;
    *amount = value = GL_MIN(value, GPULOG_MAX_WIDTH);
  }
  return text;
}

static const char *read_size(const char *text, gl_size *size) {
  static const char letters[] = {[GL_SIZE_H] = 'h',
                                 [GL_SIZE_L] = 'l',
                                 [GL_SIZE_J] = 'j',
                                 [GL_SIZE_Z] = 'z',
                                 [GL_SIZE_T] = 't'};
  for (gl_size each = GL_SIZE_H; each <= GL_SIZE_T; each++)
    *size = *text && *text == letters[each] ? each : *size;
  if ((*size != GL_SIZE_H && *size != GL_SIZE_L) || text[1] != *text)
    return text + (*size != GL_SIZE_NONE);
  *size = *size == GL_SIZE_H ? GL_SIZE_HH : GL_SIZE_LL;
  return text + 2;
}

static bool takes_size(char letter, gl_size size) {
  if (gl_is_float_letter(letter))
    return size == GL_SIZE_NONE || size == GL_SIZE_L;
  return gl_is_integer_letter(letter) || (size == GL_SIZE_NONE && letter && strchr("csp%", letter));
}

const char *gl_parse_conversion(const char *text, gl_conversion *conversion) {
  *conversion = (gl_conversion){.width = GL_NOT_GIVEN, .precision = GL_NOT_GIVEN};
  bool known = true;
  text++;
  while (read_flag(*text, conversion))
    text++;
  text = read_amount(text, &conversion->width, &known);
  if (*text == '.') {
    conversion->precision = 0;
    text = read_amount(text + 1, &conversion->precision, &known);
  }
  text = read_size(text, &conversion->size);
  if (known && takes_size(*text, conversion->size)) {
    conversion->letter = *text;
    return text + 1;
  }
  /* All of "%1$-8Lf" is one unknown conversion, but a newline or part of a character is text. */
  text += strspn(text, "0123456789$*.-+#hlLqjzt");
  return *text > ' ' && *text <= '~' ? text + 1 : text;
}
