#include "record/site.h"

#include <string.h>

enum { FIXED_STRINGS = 4 };

const char *gl_level_name(gpulog_level level) {
  static const char *const names[] = {"trace", "debug", "info", "warn", "error", "off"};
  return names[level];
}

static uint32_t string_count(const gl_site_definition *definition) {
  return FIXED_STRINGS + definition->argument_count;
}

static const char *string_at(const gl_site_definition *definition, uint32_t index) {
  const char *fixed[FIXED_STRINGS] = {definition->file, definition->function, definition->format,
                                      definition->template_arguments};
  const char *text =
      index < FIXED_STRINGS ? fixed[index] : definition->names[index - FIXED_STRINGS];
  return text ? text : "";
}

static bool type_valid(uint8_t code) {
  gpulog_type scalar = gl_type_scalar(code);
  return code == GPULOG_TYPE_STRING ||
         (scalar >= GPULOG_TYPE_INT32 && scalar <= GPULOG_TYPE_POINTER && gl_type_width(code) <= 4);
}

bool gl_site_definition_valid(const gl_site_definition *definition) {
  if (definition->kind > GPULOG_KIND_REPORT || definition->level > GPULOG_LEVEL_ERROR ||
      definition->argument_count > GPULOG_MAX_ARGUMENTS + 1)
    return false;
  for (uint32_t i = 0; i < definition->argument_count; i++)
    if (!type_valid(definition->types[i]))
      return false;
  for (uint32_t i = 0; i < string_count(definition); i++)
    if (strlen(string_at(definition, i)) > GL_MAX_SITE_TEXT)
      return false;
  return true;
}

/* A key ends with its value's strings, and the value points at the map's copy of them. */
static void add_string(gl_buffer *key, const char *text) {
  gl_buffer_append(key, text, strlen(text) + 1);
}

static const char *take_string(const char **rest) {
  const char *text = *rest;
  *rest += strlen(text) + 1;
  return text;
}

/* The value of the table's key, which it empties. NULL if memory ran out. */
static void *put_key(gl_site_table *table, gl_map *map, size_t size) {
  const gl_key key = {table->key.data, table->key.size};
  table->key.size = 0;
  if (!table->key.failed)
    return gl_map_put(map, key, size);
  gl_buffer_free(&table->key);
  return NULL;
}

/* Returns the bytes that the site and its strings take. */
static size_t define_site(gl_site *site, const gl_site_definition *definition,
                          const char *strings) {
  const char *rest = strings;
  site->is = *definition;
  site->is.file = take_string(&rest);
  site->is.function = take_string(&rest);
  site->is.format = take_string(&rest);
  site->is.template_arguments = take_string(&rest);
  const char *slash = strrchr(site->is.file, '/');
  site->base_name = slash ? slash + 1 : site->is.file;
  for (uint32_t i = 0; i < definition->argument_count; i++) {
    uint8_t code = definition->types[i];
    site->is.names[i] = take_string(&rest);
    site->first_column[i] = (uint8_t)site->columns;
    site->columns += gl_type_has_tail(code) ? 1 : gl_scalar_words(gl_type_scalar(code));
    site->has_tail |= gl_type_has_tail(code);
  }
  return sizeof *site + (size_t)(rest - strings);
}

const gl_site *gl_site_intern(gl_site_table *table, const gl_site_definition *definition) {
  const uint32_t numbers[] = {definition->kind, definition->level, definition->line,
                              definition->argument_count, definition->is_taken_over};
  gl_buffer_append(&table->key, numbers, sizeof numbers);
  gl_buffer_append(&table->key, definition->types, definition->argument_count);
  const size_t strings_at = table->key.size;
  for (uint32_t i = 0; i < string_count(definition); i++)
    add_string(&table->key, string_at(definition, i));
  gl_site *site = put_key(table, &table->sites, sizeof *site);
  if (site && !site->base_name) {
    site->index = (uint32_t)table->sites.count - 1;
    table->bytes += define_site(site, definition, (const char *)gl_map_key(site) + strings_at);
  }
  return site;
}

bool gl_mark_name_valid(const char *name) {
  size_t size = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_.0123456789");
  return *name >= 'A' && !name[size] && size <= GPULOG_MAX_MARK_NAME;
}

int gl_find_mark(const gl_labels *labels, const char *name, size_t size) {
  for (uint32_t i = 0; labels && i < labels->mark_count; i++)
    if (strncmp(labels->mark_names[i], name, size) == 0 && !labels->mark_names[i][size])
      return (int)i;
  return -1;
}

const gl_labels *gl_labels_intern(gl_site_table *table, const gl_labels *labels) {
  if (!*labels->kernel && !labels->mark_count)
    return NULL;
  add_string(&table->key, labels->kernel);
  for (uint32_t i = 0; i < labels->mark_count; i++)
    add_string(&table->key, labels->mark_names[i]);
  const size_t text_size = table->key.size;
  gl_labels *kept = put_key(table, &table->labels, sizeof *kept);
  if (kept && !kept->kernel) {
    const char *rest = gl_map_key(kept);
    kept->kernel = take_string(&rest);
    while (kept->mark_count < labels->mark_count)
      kept->mark_names[kept->mark_count++] = take_string(&rest);
    table->bytes += sizeof *kept + text_size;
  }
  return kept;
}

void gl_site_table_free(gl_site_table *table) {
  gl_map_free(&table->sites);
  gl_map_free(&table->labels);
  gl_buffer_free(&table->key);
  *table = (gl_site_table){0};
}
