/* For each setting: its names, where its value goes, and how that is parsed. Only this folder uses
 * it. */
#ifndef GL_SETTINGS_TABLE_H
#define GL_SETTINGS_TABLE_H

#include "base/words.h"
#include "settings/settings.h"

typedef struct parse {
  gl_settings *into;
  void *value; /* the row's member of that */
  const char *text;
  gl_word word; /* the same */
  gl_buffer *problem;
} parse;

typedef enum field_type { NO_FIELD, TEXT, BYTES, SECONDS, NUMBER, LEVEL, POLICY } field_type;

typedef struct row {
  const char *variable;
  size_t field; /* in gpulog_options */
  field_type type;
  size_t value, size; /* in gl_settings; a size of 0 stands for a string */
  bool (*parse)(parse in);
  const char *allowed;
} row;

extern const row gl_settings_table[GL_SETTINGS];
extern const char *const gl_on_full_names[3];

#endif
