/* Each line of the PTX ends in a NUL. Where a .loc stood there is an empty one, so those part the
 * source's statements. */
#include "run/image/merged.h"

#include "base/map.h"
#include "run/image/elf.h"

/* The first in the text, or an empty key. */
static gl_key register_in(const char *text) {
  text = strchrnul(text, '%');
  return (gl_key){text, strcspn(text, ",;+]} ")};
}

static void follow(gl_map *followed, const char *text) {
  for (gl_key name; (name = register_in(text)).size; text = (const char *)name.bytes + 1)
    gl_map_put(followed, name, sizeof(int));
}

/* What has been moved behind the branches has an operand that they choose: by a selp, or by each
 * setting it. Only what this statement and the one before compute is followed to its own operands.
 */
static bool has_chosen_operand(const char *start, const char *line, const char *operands) {
  gl_map followed = {0}; /* how often each register has been set */
  bool is_chosen = false;
  follow(&followed, operands);
  for (int statements = 0; !is_chosen && line > start && strncmp(line, ".reg", 4) != 0;) {
    for (line--; line > start && line[-1];)
      line--;
    statements += !*line && line[1];
    const gl_key set = register_in(line);
    int *times = set.size && line[0] != '@' && ((const char *)set.bytes)[-1] != '['
                     ? gl_map_find(&followed, set)
                     : NULL;
    is_chosen = times && (++*times > 1 || strncmp(line, "selp.", 5) == 0);
    if (times && statements < 2 && strncmp(line, "ld.", 3) != 0)
      follow(&followed, line);
  }
  gl_map_free(&followed);
  return is_chosen;
}

bool gl_may_be_merged(gl_bytes cubin, uint32_t section, uint64_t offset) {
  const gl_bytes text = gl_elf_contents(cubin, gl_elf_section_called(cubin, ".nv_debug_ptx_txt"));
  gl_lines *table = gl_lines_read(cubin, GL_PTX);
  gl_line place = {0};
  gl_lines_at(table, section, offset, &place, 1);
  gl_lines_free(table);
  size_t at = 0;
  for (uint32_t number = 1; number < place.line && at < text.size; number++)
    at += strlen(gl_text_at(text, at)) + 1;
  const char *line = gl_text_at(text, at), *address = strstr(line, "[%");
  const bool is_store = strncmp(line, "st.", 3) == 0;
  if (!at || !address || (!is_store && strncmp(line, "ld.", 3) != 0))
    return false;
  size_t next = at;
  while (*gl_text_at(text, next))
    next += strlen(text.data + next) + 1;
  /* What has been moved before the branches is the last thing before their jump. */
  if (*gl_text_at(text, next + 1) == '@')
    return true;
  /* A merged store is a statement of its own, and the branches may choose just its value. */
  const bool is_alone = at > 1 && !text.data[at - 2] && next == at + strlen(line) + 1;
  return (is_alone || !is_store) && has_chosen_operand(text.data, line, address);
}
