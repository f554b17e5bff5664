#include "dump/filter/selection.h"

#include <math.h>

static const struct float_type {
  const char *names;
  int exponent_bits, fraction_bits;
  bool lacks_infinity; /* its largest exponent has numbers too, and one NaN */
} types[] = {{"fp8e4nv,float8e4nv,float8_e4m3fn,e4m3", 4, 3, true},
             {"fp8e5,float8e5,float8_e5m2,e5m2", 5, 2, false},
             {"fp16,float16", 5, 10, false},
             {"bf16,bfloat16", 8, 7, false},
             {"fp32,float32", 8, 23, false},
             {"fp64,float64", 11, 52, false}};

dtype dtype_parse(const char *text) {
  const char *equals = strrchr(text, '=');
  const char *type = equals ? equals + 1 : text;
  for (size_t i = 0; i < GL_COUNT(types); i++)
    if (gl_word_is_one_of(gl_word_of(type), types[i].names))
      return (dtype){&types[i], equals ? bare_name(gl_word_between(text, equals)) : (gl_word){0}};
  console_fail("--dtype: '%s' is not fp8e4nv, fp8e5, fp16, bf16, fp32 or fp64", type);
}

static double decode(const struct float_type *type, uint64_t bits) {
  const int top = (1 << type->exponent_bits) - 1;
  const int exponent = (int)(bits >> type->fraction_bits & (unsigned)top);
  const uint64_t one = 1ULL << type->fraction_bits, fraction = bits & (one - 1);
  double size = ldexp((double)(exponent ? one + fraction : fraction),
                      GL_MAX(exponent, 1) - top / 2 - type->fraction_bits);
  if (exponent == top && (!type->lacks_infinity || fraction == one - 1))
    size = fraction ? NAN : INFINITY;
  return bits >> (type->exponent_bits + type->fraction_bits) & 1 ? -size : size;
}

bool dtype_means(const dtype *asked, const gl_site_definition *site, element_format *format) {
  return element_format_of(site, format) && format->value.size &&
         site->types[site->argument_count - 1] <= GPULOG_TYPE_UINT64 &&
         (!asked->name.text ||
          (asked->name.size == format->name.size &&
           memcmp(asked->name.text, format->name.text, format->name.size) == 0));
}

/* The site with a float of the same width in place of its integer, or NULL if it is not meant. */
static const gl_site *float_site(const dtype *asked, gl_catalog *catalog, gl_site_definition site) {
  element_format format;
  if (!dtype_means(asked, &site, &format))
    return NULL;
  uint8_t *code = &site.types[site.argument_count - 1];
  *code = gl_scalar_words(*code) == 2 ? GPULOG_TYPE_FLOAT64 : GPULOG_TYPE_FLOAT32;
  SCOPED gl_buffer text = {0};
  gl_buffer_printf(&text, "%.*s%%g%s", (int)(format.value.text - site.format), site.format,
                   format.value.text + format.value.size);
  site.format = gl_buffer_text(&text);
  pthread_mutex_lock(&catalog->lock);
  const gl_site *made = must_have((void *)gl_site_intern(&catalog->table, &site));
  pthread_mutex_unlock(&catalog->lock);
  return made;
}

void dtype_apply(const dtype *asked, gl_catalog *catalog, gl_batch batch) {
  const gl_site *old = NULL, *made = NULL;
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    if (group->site != old)
      made = float_site(asked, catalog, (old = group->site)->is);
    if (!made)
      continue;
    group->site = made;
    const size_t rows = gl_count_lanes(group->lanes), last = made->is.argument_count - 1;
    const bool is_wide = made->is.types[last] == GPULOG_TYPE_FLOAT64;
    uint32_t *word = (uint32_t *)group->words + made->first_column[last] * rows;
    for (const uint32_t *end = word + rows; word < end; word++) {
      const double number =
          decode(asked->type, is_wide ? (uint64_t)word[rows] << 32 | *word : *word);
      memcpy(word, is_wide ? (const void *)&number : &(float){(float)number}, sizeof *word);
      if (is_wide)
        memcpy(word + rows, (const char *)&number + sizeof *word, sizeof *word);
    }
  }
}
