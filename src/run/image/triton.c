#include "run/image/triton.h"

#include "base/hash.h"
#include "base/map.h"
#include "run/image/elf.h"

#include <stdio.h>

/* ---- A call's format, from the PTX that the cubin keeps. Its lines each end in a NUL. ---- */

typedef struct ptx {
  gl_map sources;                /* by register: what it is made from, or "" if that varies */
  GL_VECTOR(uint64_t) arguments; /* by line: the register that was last a call's first argument */
} ptx;

/* Each function has its own registers. */
static uint64_t key_of(uint64_t function, const char *name) {
  return function << 32 | (uint32_t)gl_hash_bytes(0, name, strcspn(name, ",;"));
}

static void read_ptx(gl_bytes text, ptx *out) {
  uint64_t function = 0, argument = 0;
  for (const char *line = text.data; line < text.data + text.size; line += strlen(line) + 1) {
    const char *first = strchrnul(line, '%'), *rest = first + strcspn(first, ",;]");
    const uint64_t key = key_of(function += !!strstr(line, "func_begin"), first);
    const char **source =
        *rest == ',' ? gl_map_put(&out->sources, GL_KEY(key), sizeof *source) : NULL;
    if (source)
      *source = *source || strstr(line, "selp.") ? "" : rest + strspn(rest, ", ");
    argument = strstr(line, "[param0") ? key : argument;
    (void)gl_push(&out->arguments, argument);
  }
}

/* "" unless the call at that line always has the same. */
static const char *format_at(gl_bytes cubin, const ptx *code, uint32_t line) {
  uint64_t key = line <= code->arguments.count ? code->arguments.at[line - 1] : 0;
  const char **source;
  for (int step = 0; step < 4 && (source = gl_map_find(&code->sources, GL_KEY(key))); step++)
    key = key_of(key >> 32, *source);
  const gl_symbols all = gl_elf_symbols(cubin);
  Elf64_Sym symbol;
  for (uint64_t i = 0; gl_symbol_at(&all, i, &symbol); i++)
    if (key_of(key >> 32, gl_symbol_name(&all, symbol)) == key)
      return gl_text_at(gl_elf_contents(cubin, symbol.st_shndx), symbol.st_value);
  return "";
}

/* ---- Its line ---- */

/* print("x", x) has the format "pid (%u, %u, %u) idx (%3u) x: %f\n". */
static bool prints(const char *source, const char *format) {
  const char *quote = strstr(source, "print(");
  if (!quote || memchr(source, '#', (size_t)(quote - source)) ||
      !strspn(quote += strlen("print("), "\"'"))
    return false;
  const char *label = quote + 1 + strspn(quote + 1, " ");
  size_t size = (size_t)(strchrnul(label, *quote) - label);
  while (size && strchr(": ", label[size - 1]))
    size--;
  const char *index = strstr(format, " idx (");
  const char *own = strchrnul(index ? index : format, ')');
  own += strspn(own, ") ");
  return *own && strncmp(own, label, size) == 0 &&
         strspn(own + size + strspn(own + size, " "), ":\n");
}

typedef struct claim {
  uint64_t format, file, line;
} claim;

static claim claim_of(const char *format, gl_line place) {
  return (claim){gl_hash_text(0, format), (uintptr_t)place.file, place.line};
}

/* The one line that prints the label, in the file or else in the function of that place. If that
 * has several, the table is believed only if it gives each of them a call. */
static uint32_t line_near(gl_line place, const char *format, const gl_map *claims) {
  const char *dot = strrchr(place.file, '.');
  FILE *file = dot && strcmp(dot, ".py") == 0 ? fopen(place.file, "re") : NULL;
  struct {
    uint32_t count, last;
    bool has_place, has_unclaimed;
  } in_file = {0}, found = {0};
  char *text = NULL;
  size_t room = 0;
  bool is_past = false;
  claim at = claim_of(format, place);
  for (at.line = 1; file && getline(&text, &room, file) > 0; at.line++) {
    if (strncmp(text + strspn(text, " \t"), "def ", 4) == 0 && !(is_past = at.line > place.line))
      memset(&found, 0, sizeof found);
    if (!prints(text, format))
      continue;
    in_file.count++;
    in_file.last = (uint32_t)at.line;
    if (is_past)
      continue;
    found.count++;
    found.last = in_file.last;
    found.has_place |= at.line == place.line;
    found.has_unclaimed |= !gl_map_find(claims, GL_KEY(at));
  }
  free(text);
  if (file)
    fclose(file);
  found = in_file.count == 1 ? in_file : found;
  return found.count == 1 ? found.last : found.has_place && !found.has_unclaimed ? place.line : 0;
}

void gl_mend_triton_lines(gl_bytes cubin, const gl_lines *lines, gl_calls *calls) {
  const gl_bytes text = gl_elf_contents(cubin, gl_elf_section_called(cubin, ".nv_debug_ptx_txt"));
  if (!gl_bytes_mention(text, "printfFormat_") || text.data[text.size - 1])
    return;
  ptx code = {0};
  gl_map claims = {0};
  GL_VECTOR(const char *) formats = {0};
  gl_lines *ptx_lines = gl_lines_read(cubin, GL_PTX);
  gl_line chain[8];
  read_ptx(text, &code);
  GL_EACH (call, calls) {
    const char *format = gl_lines_at(ptx_lines, call->section, call->offset, chain, 1)
                             ? format_at(cubin, &code, chain->line)
                             : "";
    const claim own = claim_of(format, call->line);
    gl_map_put(&claims, GL_KEY(own), 1);
    (void)gl_push(&formats, format);
    call->line.line = 0;
  }
  /* The instruction before may be of a function that was inlined, such as tl.sum. Not every release
   * says into what, so the kernel's first line is the last resort. */
  for (size_t i = 0; !formats.failed && i < calls->count; i++) {
    gl_call_site *call = &calls->at[i];
    size_t depth = gl_lines_at(lines, call->section, call->offset, chain, GL_COUNT(chain) - 1);
    depth += gl_lines_at(lines, call->section, 0, chain + depth, 1);
    for (const gl_line *at = chain; !call->line.line && at < chain + depth; at++)
      call->line = (gl_line){at->file, at->function, line_near(*at, formats.at[i], &claims)};
  }
  gl_lines_free(ptx_lines);
  gl_vector_free(&formats);
  gl_map_free(&claims);
  gl_map_free(&code.sources);
  gl_vector_free(&code.arguments);
}
