#include "runtime/misspelt.h"

#include "runtime/report.h"
#include "runtime/settings.h"

#include <unistd.h>

/* At most one letter added, dropped, replaced or swapped with the next. Two would take in names
 * that scripts have for other things: GPULOG_BIN is two from GPULOG_RING. */
static bool within_one_edit(const char *typed, const char *real) {
  for (; *typed && *typed == *real; typed++)
    real++;
  if (!*typed || !*real)
    return strlen(typed) + strlen(real) <= 1;
  bool swapped = typed[0] == real[1] && typed[1] == real[0] && strcmp(typed + 2, real + 2) == 0;
  return swapped || strcmp(typed + 1, real) == 0 || strcmp(typed, real + 1) == 0 ||
         strcmp(typed + 1, real + 1) == 0;
}

/* The setting that a variable is near to, or NULL if it is one or is near to none. */
static const char *meant_by(const char *name, size_t size) {
  char upper[32] = {0};
  if (size >= sizeof upper)
    return NULL;
  for (size_t i = 0; i < size; i++)
    upper[i] = (char)(name[i] >= 'a' && name[i] <= 'z' ? name[i] - 'a' + 'A' : name[i]);
  const char *meant = NULL;
  for (int i = 0; i < GL_SETTINGS; i++) {
    const char *real = gl_setting_variables[i];
    if (strlen(real) == size && memcmp(name, real, size) == 0)
      return NULL;
    if (!meant && within_one_edit(upper, real))
      meant = real;
  }
  return meant;
}

void gl_warn_of_misspelt_variables(void) {
  static bool told;
  gl_buffer text = {0};
  for (char **entry = environ; !told && entry && *entry; entry++) {
    size_t size = strcspn(*entry, "=");
    const char *meant = meant_by(*entry, size);
    if (meant)
      gl_buffer_printf(&text, "%s%.*s is not a setting, so it is ignored: did you mean %s?",
                       text.size ? "\n  " : "", (int)size, *entry, meant);
  }
  told |= text.size > 0;
  if (text.size)
    gl_warn("%s", gl_buffer_text(&text));
  gl_buffer_free(&text);
}
