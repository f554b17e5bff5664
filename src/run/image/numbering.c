#include "run/image/numbering.h"

#include "base/hash.h"
#include "run/image/elf.h"
#include "run/image/instructions.h"

#include <gpulog/detail/layout.h>

/* The kernel that runs a section's code, as the index of its symbol, or one of these. */
enum { NOBODY = 0, SEVERAL = -1 };

typedef struct function {
  int64_t owner;
  bool is_kernel, is_called;
} function;

typedef struct edge {
  function *caller, *callee;
} edge;

typedef GL_VECTOR(edge) edges;

typedef struct job {
  gl_bytes file;
  gl_symbols symbols;
  const gl_target *target;
  size_t count; /* of sections, each of which has these: */
  function *functions;
  gl_buffer *extra;
} job;

/* ---- Whose code is it? Without -rdc or -G, a kernel has a copy of all that it calls. ---- */

static void find_callers(const job *work, const Elf64_Shdr *table, edges *all) {
  Elf64_Shdr user;
  Elf64_Rela relocation;
  Elf64_Sym symbol;
  if (!gl_elf_section(work->file, table->sh_info, &user) || !(user.sh_flags & SHF_ALLOC))
    return;
  for (uint64_t i = 0; gl_elf_relocation(work->file, table, i, &relocation); i++) {
    const uint64_t type = ELF64_R_TYPE(relocation.r_info);
    if (!gl_symbol_at(&work->symbols, ELF64_R_SYM(relocation.r_info), &symbol) ||
        symbol.st_shndx >= work->count || work->functions[symbol.st_shndx].is_kernel)
      continue;
    function *callee = &work->functions[symbol.st_shndx];
    callee->is_called |= symbol.st_shndx != table->sh_info;
    /* What is not a call, or the address to return to, makes a pointer that any kernel may use. */
    if (type == GL_TARGET_BEFORE_SM_90 || type == GL_TARGET_FROM_SM_90)
      (void)gl_push(all, (edge){&work->functions[table->sh_info], callee});
    else if (symbol.st_shndx != table->sh_info || !relocation.r_addend)
      callee->owner = SEVERAL;
  }
}

/* False if memory ran out. */
static bool find_owners(const job *work) {
  Elf64_Sym symbol;
  for (int64_t i = 1; gl_symbol_at(&work->symbols, (uint64_t)i, &symbol); i++)
    if (gl_symbol_is_kernel(symbol) && symbol.st_shndx < work->count)
      work->functions[symbol.st_shndx] = (function){i, true, true};
  edges all = {0};
  Elf64_Shdr table;
  for (uint32_t i = 0; gl_elf_section(work->file, i, &table); i++)
    find_callers(work, &table, &all);
  for (size_t i = 0; i < work->count; i++)
    if (!work->functions[i].is_called)
      work->functions[i].owner = SEVERAL;
  for (bool changed = true; changed;) {
    changed = false;
    GL_EACH (call, &all) {
      const int64_t from = call->caller->owner;
      int64_t *to = &call->callee->owner;
      if (from == NOBODY || *to == from || *to == SEVERAL)
        continue;
      *to = *to == NOBODY ? from : SEVERAL;
      changed = true;
    }
  }
  const bool failed = all.failed;
  gl_vector_free(&all);
  return !failed;
}

/* NULL unless just one kernel runs that section's code. */
static const char *kernel_of(const job *work, uint32_t section) {
  const int64_t owner = work->functions[section].owner;
  Elf64_Sym symbol;
  return owner > 0 && gl_symbol_at(&work->symbols, (uint64_t)owner, &symbol)
             ? gl_symbol_name(&work->symbols, symbol)
             : NULL;
}

/* What the packets of a call in that section will carry. */
static uint32_t word_for(const job *work, uint32_t section, const gl_line *line) {
  return GL_KERNEL_TAG << GL_KERNEL_BITS | work->target->number_of(kernel_of(work, section), line);
}

uint32_t gl_hash_of_kernel(const char *symbol) {
  return symbol ? (uint32_t)gl_hash_text(0, symbol) | 1U << 31 : 0;
}

/* ---- The changes ---- */

static void fill_in_constants(const job *work, uint32_t section) {
  const gl_bytes code = gl_elf_contents(work->file, section);
  gl_instruction one;
  for (size_t at = 0; gl_bytes_read(code, at, &one, sizeof one); at += sizeof one)
    if (gl_has_constant(one, GL_UNNUMBERED))
      memcpy((char *)code.data + at + 4, &(uint32_t){word_for(work, section, NULL)}, 4);
}

/* Replaces the instruction at `offset` by a branch to the section's new end, where it follows
 * `first`. Returns where it now is. */
static uint64_t divert(gl_bytes code, uint64_t offset, bool from_sm_90, gl_instruction first,
                       gl_buffer *extra) {
  gl_instruction moved[2] = {first};
  const uint64_t end = code.size + extra->size;
  if (!gl_bytes_read(code, offset, &moved[1], sizeof first))
    return offset;
  const gl_instruction branch = gl_branch_like(
      gl_opcode(moved[1]) % 512 == GL_CALL_REGISTER % 512 ? moved[1] : GL_PLAIN_BRANCH, from_sm_90,
      offset, end);
  memcpy((char *)code.data + offset, &branch, sizeof branch);
  moved[1].high &= ~GL_REUSE;
  gl_buffer_append(extra, moved, sizeof moved);
  return end + sizeof first;
}

/* The GPU fetches ahead, and code fills whole lines of its cache. */
static void pad(gl_buffer *extra) {
  const size_t size = extra->size ? (extra->size + 127) / 128 * 128 + 128 : 0;
  while (extra->size < size && !extra->failed)
    gl_buffer_append(extra, &GL_PLAIN_NOP, sizeof(gl_instruction));
}

static void divert_calls(const job *work, const gl_calls *calls) {
  GL_EACH (call, calls) {
    const uint32_t word = call->may_print
                              ? word_for(work, call->section, call->line.line ? &call->line : NULL)
                              : gl_hash_of_kernel(kernel_of(work, call->section));
    const uint32_t now = (uint32_t)divert(gl_elf_contents(work->file, call->section), call->offset,
                                          work->target->architecture >= 90,
                                          gl_move_constant(0, word), &work->extra[call->section]);
    if (call->listed)
      memcpy(call->listed, &now, sizeof now);
  }
}

static job begin(const gl_buffer *cubin, const gl_target *target) {
  const gl_bytes file = gl_bytes_of(cubin);
  const size_t count = gl_elf_header(file).e_shnum;
  return (job){file,
               gl_elf_symbols(file),
               target,
               count,
               calloc(count, sizeof(function)),
               .extra = calloc(count, sizeof(gl_buffer))};
}

static bool finish(job *work, gl_buffer *cubin) {
  cubin->failed |= !work->functions || !work->extra;
  for (size_t i = 0; !cubin->failed && i < work->count; i++)
    pad(&work->extra[i]);
  const bool grown = cubin->failed || (gl_elf_header(work->file).e_shnum == work->count &&
                                       gl_elf_grow(cubin, work->extra));
  for (size_t i = 0; work->extra && i < work->count; i++)
    gl_buffer_free(&work->extra[i]);
  free(work->extra);
  free(work->functions);
  return grown;
}

bool gl_number_kernels(gl_buffer *cubin, const gl_calls *calls, const gl_target *target) {
  job work = begin(cubin, target);
  cubin->failed |= calls->failed || !work.functions || !work.extra || !find_owners(&work);
  const bool logs = gl_bytes_mention(work.symbols.names, GL_BINDING_NAME);
  Elf64_Shdr section;
  for (uint32_t i = 0;
       logs && !cubin->failed && i < work.count && gl_elf_section(work.file, i, &section); i++)
    if (section.sh_flags & SHF_EXECINSTR)
      fill_in_constants(&work, i);
  if (!cubin->failed)
    divert_calls(&work, calls);
  return finish(&work, cubin);
}

/* tests/run/writer.sh checks that each function's first instruction works from any place. */
void gl_take_number(gl_buffer *cubin, int architecture) {
  job work = begin(cubin, NULL);
  Elf64_Sym symbol;
  for (uint64_t i = 0; work.extra && gl_symbol_at(&work.symbols, i, &symbol); i++) {
    const char *name = gl_symbol_name(&work.symbols, symbol);
    const unsigned argument = strcmp(name, "gpulog_vprintf") == 0      ? 8
                              : strcmp(name, "gpulog_assertfail") == 0 ? 9
                                                                       : 0;
    if (!argument)
      continue;
    gl_buffer *extra = &work.extra[symbol.st_shndx];
    const uint64_t moved = divert(gl_elf_contents(work.file, symbol.st_shndx), 0,
                                  architecture >= 90, gl_move_register(argument, 0), extra);
    const gl_instruction back =
        gl_branch_like(GL_PLAIN_BRANCH, architecture >= 90, moved + sizeof back, sizeof back);
    gl_buffer_append(extra, &back, sizeof back);
  }
  finish(&work, cubin);
}
