#include "run/image/image.h"

#include "run/image/elf.h"
#include "run/image/fatbin.h"

#include <ctype.h>

/* As fatbinary_section.h of the toolkit has it. */
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
enum { LISTS_PARTS = 2 };

typedef struct wrapper {
  char magic[4];
  int version;
  const char *data;
  const char *const *parts; /* NULL after the last */
} wrapper;

static bool is_text(gl_bytes bytes) {
  return bytes.size && !gl_bytes_start(bytes, ELFMAG) && !gl_fatbin_size(bytes);
}

gl_bytes gl_image_at(const void *start, size_t available) {
  gl_bytes bytes = {start, available};
  if (available == GL_MAX_IMAGE && gl_bytes_start(bytes, WRAPPER_MAGIC))
    bytes.data = ((const wrapper *)start)->data;
  size_t size = gl_bytes_start(bytes, ELFMAG) ? gl_elf_size(bytes) : gl_fatbin_size(bytes);
  if (!size && is_text(bytes)) {
    size = strnlen(bytes.data, bytes.size);
    size = size < bytes.size && strstr(bytes.data, ".version") ? size + 1 : 0;
  }
  return (gl_bytes){bytes.data, size};
}

gl_buffer gl_image_with_parts(const void *start) {
  const wrapper *around = start;
  gl_buffer all = {0};
  if (!gl_bytes_start((gl_bytes){start, GL_MAX_IMAGE}, WRAPPER_MAGIC) ||
      around->version != LISTS_PARTS || !around->parts || !*around->parts)
    return all;
  const char *const *next = around->parts;
  for (const char *one = around->data; one; one = *next++) {
    const size_t size = gl_fatbin_size((gl_bytes){one, GL_MAX_IMAGE - all.size});
    all.failed |= !size;
    gl_buffer_append(&all, one, size);
  }
  if (all.failed)
    gl_buffer_free(&all);
  return all;
}

static bool is_in_name(char byte) {
  return isalnum((unsigned char)byte) || byte == '_' || byte == '$';
}

/* With -rdc the compiler adds to the name of a static variable, at both ends. */
static void find_bindings(gl_bytes text, gl_buffer *names) {
  const char *const end = text.data + text.size;
  for (const char *at = text.data;
       (at = memmem(at, (size_t)(end - at), GL_BINDING_NAME, strlen(GL_BINDING_NAME)));) {
    const char *start = at;
    while (start > text.data && is_in_name(start[-1]))
      start--;
    while (at < end && is_in_name(*at))
      at++;
    const size_t size = (size_t)(at - start);
    bool is_new = true;
    for (size_t i = 0; i < names->size; i += strlen(names->data + i) + 1)
      is_new &= strlen(names->data + i) != size || memcmp(names->data + i, start, size) != 0;
    if (is_new && gl_buffer_reserve(names, size + 1)) {
      gl_buffer_append(names, start, size);
      gl_buffer_append(names, "", 1);
    }
  }
}

static void examine_cubin(gl_bytes cubin, gl_findings *found) {
  if (!gl_elf_size(cubin)) {
    found->problem = "its machine code is damaged, or is not linked";
    return;
  }
  const gl_cubin_facts has = gl_cubin_facts_of(cubin);
  found->prints |= has.prints;
  found->asserts |= has.asserts;
  found->has_managed_variables |= has.managed_variables;
  find_bindings(gl_elf_symbols(cubin).names, &found->bindings);
}

/* Code that is yet to be compiled or linked goes by the names that it mentions. */
static void search(gl_bytes code, bool is_ptx, gl_findings *found) {
  found->prints |= gl_bytes_mention(code, "vprintf");
  found->asserts |= gl_bytes_mention(code, "__assertfail");
  found->has_managed_variables |=
      is_ptx ? gl_bytes_mention(code, ".managed") : gl_cubin_facts_of(code).managed_variables;
  find_bindings(code, &found->bindings);
}

static void examine_ptx(gl_bytes text, gl_findings *found) {
  search(text, true, found);
  if (gl_needs_changes(found)) {
    gl_buffer_append(&found->ptx, text.data, text.size);
    gl_buffer_append(&found->ptx, "", 1);
  }
}

/* There may be several, such as sm_90 and sm_90a. The choice among them stays the driver's. */
static bool may_run(const gl_variant *variant, int architecture) {
  return variant->is_cubin && variant->architecture / 10 == architecture / 10 &&
         variant->architecture <= architecture;
}

static void examine_parts(gl_bytes parts, int architecture, gl_findings *found) {
  gl_buffer code = {0};
  for (gl_bytes rest = parts, part; (part = gl_fatbin_take(&rest)).size;)
    for (gl_variant one = {0}; !found->problem && gl_fatbin_next(part, &one);)
      if ((one.is_ptx || may_run(&one, architecture)) &&
          !(found->problem = gl_variant_unpack(&one, &code)))
        search(gl_bytes_of(&code), one.is_ptx, found);
  found->parts = gl_needs_changes(found) ? parts : (gl_bytes){0};
  gl_buffer_free(&code);
}

/* What the driver has to choose from. */
typedef struct choice {
  int best_code;  /* the architecture of machine code, or 0 */
  gl_variant ptx; /* the best */
  bool has_for_linker, has_unknown;
} choice;

static choice choice_in(gl_bytes fatbin, int architecture) {
  choice found = {0};
  for (gl_variant one = {0}; gl_fatbin_next(fatbin, &one);) {
    if (may_run(&one, architecture))
      found.best_code = GL_MAX(found.best_code, one.architecture);
    if (one.is_ptx && one.architecture <= architecture && architecture <= one.last_architecture &&
        one.architecture >= found.ptx.architecture)
      found.ptx = one;
    found.has_for_linker |= one.is_for_linker;
    found.has_unknown |= !one.is_cubin && !one.is_ptx && !one.is_for_linker;
  }
  /* A relative's machine code cannot be changed, as cubin.c says, but the PTX behind it can. */
  if (architecture >= 100 && found.best_code != architecture &&
      found.ptx.architecture >= found.best_code)
    found.best_code = 0;
  return found;
}

static void examine_fatbin(gl_bytes rest, int architecture, gl_findings *found) {
  const gl_bytes fatbin = gl_fatbin_take(&rest);
  const choice has = choice_in(fatbin, architecture);
  gl_buffer code = {0};
  if (has.has_unknown) {
    /* It may hold the very code that the driver would choose. */
    found->problem = "part of it is of a kind that gpulog does not know";
  } else if (has.best_code) {
    for (gl_variant one = {0}; !found->problem && gl_fatbin_next(fatbin, &one);)
      if (may_run(&one, architecture) && !(found->problem = gl_variant_unpack(&one, &code)))
        examine_cubin(gl_bytes_of(&code), found);
  } else if (rest.size) {
    examine_parts(rest, architecture, found);
  } else if (has.ptx.is_ptx) {
    if (!(found->problem = gl_variant_unpack(&has.ptx, &code)))
      examine_ptx(gl_bytes_of(&code), found);
  } else if (has.has_for_linker) {
    found->problem = "it has neither machine code nor PTX for this GPU";
  }
  gl_buffer_free(&code);
}

gl_findings gl_image_examine(gl_bytes image, int architecture) {
  gl_findings found = {0};
  if (!image.size)
    found.problem = "it is damaged, larger than 2 GiB, or of a kind that gpulog does not know";
  else if (is_text(image))
    examine_ptx(image, &found);
  else if (gl_fatbin_size(image))
    examine_fatbin(image, architecture, &found);
  else
    examine_cubin(image, &found);
  if (found.bindings.failed || found.ptx.failed)
    found.problem = "the host is out of memory";
  return found;
}

void gl_findings_free(gl_findings *findings) {
  gl_buffer_free(&findings->bindings);
  gl_buffer_free(&findings->ptx);
}

static const char *patch_fatbin(gl_bytes fatbin, const gl_target *target, gl_buffer *out) {
  const int architecture = target->architecture;
  gl_buffer code = {0};
  const char *problem = NULL;
  const bool has_own = choice_in(fatbin, architecture).best_code == architecture;
  for (gl_variant one = {0}; !problem && gl_fatbin_next(fatbin, &one);) {
    const bool patches =
        may_run(&one, architecture) && (!has_own || one.architecture == architecture);
    if (patches && !(problem = gl_variant_unpack(&one, &code)))
      problem = gl_cubin_patch(&code, target);
    gl_fatbin_append(out, &one, patches ? &code : NULL);
  }
  gl_buffer_free(&code);
  return problem;
}

const char *gl_image_patch(gl_bytes image, const gl_target *target, gl_buffer *out) {
  const char *problem = NULL;
  if (gl_fatbin_size(image)) {
    problem = patch_fatbin(gl_fatbin_take(&image), target, out);
  } else {
    gl_buffer_append(out, image.data, image.size);
    problem = gl_cubin_patch(out, target);
  }
  return out->failed ? "the host is out of memory" : problem;
}

bool gl_image_prepare_writer(gl_bytes fatbin, gl_buffer *out) {
  gl_buffer code = {0};
  bool whole = true;
  for (gl_variant one = {0}; whole && gl_fatbin_next(fatbin, &one);) {
    if ((whole = !gl_variant_unpack(&one, &code)))
      gl_cubin_prepare_writer(&code, one.architecture);
    whole &= !code.failed;
    gl_fatbin_append(out, &one, &code);
  }
  gl_buffer_free(&code);
  return whole && !out->failed;
}
