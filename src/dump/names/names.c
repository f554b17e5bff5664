#include "dump/names/names.h"

#include "dump/names/element.h"
#include "ring/names.h"

#include <ctype.h>
#include <stdlib.h>

const char *const place_names[PLACES] = {"thread", "rank", "device", "block",
                                         "warp",   "sm",   "launch"};

static bool same_but_for_spaces(gl_word typed, const char *name) {
  for (size_t i = 0;; i++, name++) {
    while (i < typed.size && isspace((unsigned char)typed.text[i]))
      i++;
    while (isspace((unsigned char)*name))
      name++;
    if (i == typed.size || *name != typed.text[i])
      return i == typed.size && !*name;
  }
}

int find_argument(const gl_site_definition *site, gl_word typed) {
  if (typed.size && typed.text[0] == '$') {
    char *end;
    long position = strtol(typed.text + 1, &end, 10);
    bool exists = position >= 1 && position <= (long)site->argument_count;
    return exists && end == typed.text + typed.size ? (int)position - 1 : -1;
  }
  for (uint32_t i = 0; typed.size && i < site->argument_count; i++)
    if (same_but_for_spaces(typed, site->names[i]))
      return (int)i;
  return -1;
}

int find_named(const value_names *names, gl_word typed) {
  for (uint32_t i = 0; typed.size && i < names->count; i++)
    if (same_but_for_spaces(typed, value_name(names, i)))
      return (int)i;
  return -1;
}

/* Whether the format has the argument's own source text in front of it, as gpulog_vars's does. */
static bool ends_with_source(const gl_site_definition *site, uint32_t index, const char *end) {
  const size_t size = strlen(site->names[index]);
  return size && size <= (size_t)(end - site->format) &&
         memcmp(end - size, site->names[index], size) == 0;
}

/* A place before a colon may be the end of a sentence, as in "the sum for this block: %f". */
static bool ends_a_sentence(gl_word label) {
  for (size_t i = 0; i < PLACES; i++)
    if (gl_word_is(label, place_names[i]))
      return *strpbrk(label.text + label.size, "=:") == ':';
  return false;
}

/* For each argument, the "loss" of "loss=%f" or the "a[1]" of "a[1]: %f"; or nothing. */
static bool find_labels(const gl_site_definition *site, gl_word *labels) {
  const char *words[GPULOG_MAX_ARGUMENTS + 1];
  char *copy = strdup(site->format);
  if (!copy)
    return false;
  gl_names_from_format(copy, words, site->argument_count);
  for (uint32_t i = 0; i < site->argument_count; i++) {
    if (!words[i])
      continue;
    const char *start = site->format + (words[i] - copy);
    const char *end = start + strlen(words[i]);
    const char *bracket = *end == '[' ? strpbrk(end, "%]") : NULL;
    end = bracket && *bracket == ']' ? bracket + 1 : end;
    const gl_word label = {start, (size_t)(end - start)};
    const bool is_fragment = start > site->format && strchr("+-*/&^>", start[-1]);
    if (!is_fragment && !ends_with_source(site, i, end) && !ends_a_sentence(label))
      labels[i] = label;
  }
  free(copy);
  return true;
}

/* A label that two values share names neither, and source text keeps its meaning. */
static bool is_ambiguous(const gl_site_definition *site, const gl_word *labels, uint32_t index) {
  const gl_word label = labels[index];
  for (uint32_t i = 0; i < site->argument_count; i++)
    if (i != index &&
        ((labels[i].size == label.size && memcmp(labels[i].text, label.text, label.size) == 0) ||
         same_but_for_spaces(label, site->names[i])))
      return true;
  return false;
}

static void append_coordinate(gl_buffer *out, uint32_t index) {
  const uint32_t axis = index < PID_AXES ? index : index - PID_AXES;
  gl_buffer_append(out, index < PID_AXES ? "pid" : "idx", 3);
  if (axis)
    gl_buffer_printf(out, "[%u]", axis);
}

/* Whether the name that ends the text would find another value than the one that it is for. */
static bool is_taken(const value_names *names, const gl_site_definition *site) {
  const size_t start = names->starts[names->count];
  const gl_word name = {names->text.data + start, names->text.size - start};
  const int by_source = find_argument(site, name);
  return find_named(names, name) >= 0 || (by_source >= 0 && by_source != (int)names->count);
}

bool name_values(value_names *names, const gl_site_definition *site) {
  gl_word labels[GPULOG_MAX_ARGUMENTS + 1] = {0};
  element_format element;
  const bool has_name = element_format_of(site, &element) && element.framework != TILELANG;
  const uint32_t coordinates = has_name ? element.first_index + element.axes : 0;
  if (coordinates)
    labels[coordinates] = element.name;
  else if (site->kind <= GPULOG_KIND_PRINT && !find_labels(site, labels))
    return false;
  gl_buffer *out = &names->text;
  out->size = 0;
  for (names->count = 0; names->count < site->argument_count; names->count++) {
    const uint32_t i = names->count;
    names->starts[i] = out->size;
    if (i < coordinates)
      append_coordinate(out, i + PID_AXES - element.first_index);
    else if (labels[i].size && !is_ambiguous(site, labels, i))
      gl_buffer_append(out, labels[i].text, labels[i].size);
    else if (*site->names[i])
      gl_buffer_append(out, site->names[i], strlen(site->names[i]));
    else
      gl_buffer_printf(out, "arg%u", i + 1);
    while (!out->failed && is_taken(names, site))
      gl_buffer_printf(out, "_%u", i + 1);
    gl_buffer_append(out, "", 1);
  }
  return !out->failed;
}

/* Those from the block on are a GPU's alone. */
int find_part_of_place(const gl_group *group, gl_word name) {
  for (int i = 0; i < (group->device == GPULOG_HOST ? PLACE_BLOCK : PLACES); i++)
    if (gl_word_is(name, place_names[i]))
      return i;
  return -1;
}

int64_t part_of_place(const gl_group *group, int part, uint32_t lane) {
  const int64_t parts[PLACES] = {gl_linear_thread(group, lane),
                                 group->rank,
                                 group->device,
                                 (int64_t)gl_linear_block(group),
                                 group->warp,
                                 group->sm,
                                 group->launch};
  return parts[part];
}
