#include "record/site.h"

#include <search.h>
#include <stdlib.h>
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

static uint32_t hash_of(const gl_site_definition *definition) {
  uint32_t hash = definition->line << 8 | definition->kind << 4 | definition->level;
  for (uint32_t i = 0; i < definition->argument_count; i++)
    hash = (hash ^ definition->types[i]) * 16777619U;
  for (uint32_t i = 0; i < string_count(definition); i++)
    for (const char *text = string_at(definition, i); *text; text++)
      hash = (hash ^ (uint8_t)*text) * 16777619U;
  return hash ^ hash >> 15;
}

static bool equal(const gl_site_definition *a, const gl_site_definition *b) {
  if (a->kind != b->kind || a->level != b->level || a->line != b->line ||
      a->argument_count != b->argument_count || memcmp(a->types, b->types, a->argument_count) != 0)
    return false;
  for (uint32_t i = 0; i < string_count(a); i++)
    if (strcmp(string_at(a, i), string_at(b, i)) != 0)
      return false;
  return true;
}

static gl_site **find_slot(const gl_site_table *table, const gl_site_definition *definition) {
  for (uint32_t i = hash_of(definition);; i++) {
    gl_site **slot = &table->slots[i & (table->slot_count - 1)];
    if (!*slot || equal(&(*slot)->is, definition))
      return slot;
  }
}

static bool grow(gl_site_table *table) {
  gl_site_table larger = *table;
  larger.slot_count = table->slot_count ? table->slot_count * 2 : 64;
  larger.slots = calloc(larger.slot_count, sizeof(gl_site *));
  if (!larger.slots)
    return false;
  for (uint32_t i = 0; i < table->slot_count; i++)
    if (table->slots[i])
      *find_slot(&larger, &table->slots[i]->is) = table->slots[i];
  free(table->slots);
  *table = larger;
  return true;
}

static const char *keep(char **room, const char *text) {
  char *copy = *room;
  *room = stpcpy(copy, text ? text : "") + 1;
  return copy;
}

/* The site and its strings are one allocation. */
static gl_site *make_site(const gl_site_definition *definition, size_t *bytes) {
  size_t size = sizeof(gl_site);
  for (uint32_t i = 0; i < string_count(definition); i++)
    size += strlen(string_at(definition, i)) + 1;
  gl_site *site = calloc(1, size);
  if (!site)
    return NULL;
  *bytes += size;
  char *room = (char *)(site + 1);
  site->is = *definition;
  site->is.file = keep(&room, definition->file);
  site->is.function = keep(&room, definition->function);
  site->is.format = keep(&room, definition->format);
  site->is.template_arguments = keep(&room, definition->template_arguments);
  const char *slash = strrchr(site->is.file, '/');
  site->base_name = slash ? slash + 1 : site->is.file;
  for (uint32_t i = 0; i < definition->argument_count; i++) {
    uint8_t code = definition->types[i];
    site->is.names[i] = keep(&room, definition->names[i]);
    site->first_column[i] = (uint8_t)site->columns;
    site->columns += gl_type_has_tail(code) ? 1 : gl_scalar_words(gl_type_scalar(code));
    site->has_tail |= gl_type_has_tail(code);
  }
  return site;
}

const gl_site *gl_site_intern(gl_site_table *table, const gl_site_definition *definition) {
  if (table->count * 2 >= table->slot_count && !grow(table))
    return NULL;
  gl_site **slot = find_slot(table, definition);
  if (!*slot) {
    *slot = make_site(definition, &table->bytes);
    if (*slot)
      (*slot)->index = table->count++;
  }
  return *slot;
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

static int compare_labels(const void *first, const void *second) {
  const gl_labels *a = first;
  const gl_labels *b = second;
  int order = a->mark_count == b->mark_count ? strcmp(a->kernel, b->kernel)
                                             : (int)a->mark_count - (int)b->mark_count;
  for (uint32_t i = 0; !order && i < a->mark_count; i++)
    order = strcmp(a->mark_names[i], b->mark_names[i]);
  return order;
}

const gl_labels *gl_labels_intern(gl_site_table *table, const gl_labels *labels) {
  if (!*labels->kernel && !labels->mark_count)
    return NULL;
  gl_labels *const *known = tfind(labels, &table->labels, compare_labels);
  if (known)
    return *known;
  size_t size = sizeof *labels + strlen(labels->kernel) + 1;
  for (uint32_t i = 0; i < labels->mark_count; i++)
    size += strlen(labels->mark_names[i]) + 1;
  gl_labels *made = calloc(1, size);
  if (!made)
    return NULL;
  char *room = (char *)(made + 1);
  made->kernel = keep(&room, labels->kernel);
  for (; made->mark_count < labels->mark_count; made->mark_count++)
    made->mark_names[made->mark_count] = keep(&room, labels->mark_names[made->mark_count]);
  if (!tsearch(made, &table->labels, compare_labels)) {
    free(made);
    return NULL;
  }
  table->bytes += size;
  made->older = table->newest_labels;
  return table->newest_labels = made;
}

void gl_site_table_free(gl_site_table *table) {
  tdestroy(table->labels, free);
  for (uint32_t i = 0; i < table->slot_count; i++)
    free(table->slots[i]);
  free(table->slots);
  *table = (gl_site_table){0};
}
