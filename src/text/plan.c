#include "text/plan.h"

static bool add_step(gl_plan *plan, const gl_conversion *conversion) {
  size_t index = plan->step_count;
  if (index == plan->site->is.argument_count || conversion->width == GL_FROM_ARGUMENT ||
      conversion->precision == GL_FROM_ARGUMENT)
    return false;
  uint8_t code = plan->site->is.types[index];
  if (code != gl_type_scalar(code) || !gl_conversion_takes(conversion->letter, code))
    return false;
  bool plain = !conversion->plus && !conversion->space && conversion->size == GL_SIZE_NONE &&
               conversion->width == GL_NOT_GIVEN;
  plan->steps[plan->step_count++] =
      (gl_step){.conversion = *conversion,
                .text_size = (uint16_t)plan->last_text_size,
                .column = plan->site->first_column[index],
                .type = code,
                .plain_decimal = plain && conversion->letter == 'd' && gl_scalar_words(code) == 1 &&
                                 conversion->precision == GL_NOT_GIVEN,
                .plain_float = plain && conversion->letter == 'f' && code == GPULOG_TYPE_FLOAT32 &&
                               !conversion->alternate};
  plan->last_text_size = 0;
  plan->room += gl_value_room(conversion);
  return true;
}

void gl_plan_make(gl_plan *plan, const gl_site *site) {
  plan->site = site;
  plan->usable = false;
  plan->step_count = plan->text_size = plan->last_text_size = 0;
  plan->room = GL_SLACK;
  for (const char *format = site->is.format; *format;) {
    if (*format == '%' && format[1] != '%') {
      gl_conversion conversion;
      format = gl_parse_conversion(format, &conversion);
      if (!add_step(plan, &conversion))
        return;
    } else {
      if (plan->text_size == GL_PLAN_TEXT)
        return;
      plan->text[plan->text_size++] = *format;
      plan->last_text_size++;
      format += *format == '%' ? 2 : 1;
    }
  }
  plan->room += plan->text_size;
  plan->usable = plan->step_count == site->is.argument_count;
}

static inline char *put_step(char *to, const gl_step *step, gl_row *row) {
  const gl_conversion *conversion = &step->conversion;
  const uint32_t *word = row->words + step->column * row->count + row->index;
  if (step->plain_decimal)
    return gl_put_signed(to, (int32_t)*word);
  if (step->type == GPULOG_TYPE_FLOAT32) {
    float value;
    memcpy(&value, word, sizeof value);
    int decimals = conversion->precision < 0 ? 6 : conversion->precision;
    char *end = step->plain_float ? gl_put_plain_float(to, value, decimals) : NULL;
    return end ? end : gl_put_float(to, conversion, value);
  }
  if (step->type == GPULOG_TYPE_STRING) {
    const char *text = (const char *)row->tail;
    row->tail += gl_tail_words(GPULOG_TYPE_STRING, *word);
    return gl_put_string(to, conversion, text, *word & GL_EXTENT_LENGTH, *word >> GL_EXTENT_BITS);
  }
  gpulog_argument number = {.type = step->type, .value.u = *word};
  if (step->type == GPULOG_TYPE_INT32)
    number.value.i = (int32_t)*word;
  else if (step->type != GPULOG_TYPE_UINT32)
    number.value.u |= (uint64_t)word[row->count] << 32;
  return gl_put_value(to, conversion, &number);
}

char *gl_put_planned(char *to, const gl_plan *plan, gl_row *row) {
  const char *text = plan->text;
  const gl_step *end = plan->steps + plan->step_count;
  for (const gl_step *step = plan->steps; step < end; step++) {
    size_t size = step->text_size;
    to = put_step(gl_put_padded_text(to, text, size), step, row);
    text += size;
  }
  return gl_put_padded_text(to, text, plan->last_text_size);
}
