#include "run/image/cubin.h"

#include "run/image/elf.h"
#include "run/image/instructions.h"
#include "run/image/triton.h"

enum {
  ADDRESS_64 = 2,       /* the relocation of a word in constant memory */
  EXTERNALS = 0x0f,     /* an attribute: the symbols that a kernel needs from the driver */
  KERNELS_STACK = 0x12, /* another: a symbol's number, and bytes */
};

/* GL_IMPORTS for any other symbol. */
static gl_import import_at(const gl_symbols *all, uint64_t index) {
  Elf64_Sym symbol;
  const bool is_import = gl_symbol_at(all, index, &symbol) && symbol.st_shndx == SHN_UNDEF;
  const char *name = is_import ? gl_symbol_name(all, symbol) : "";
  return strcmp(name, "vprintf") == 0        ? GL_VPRINTF
         : strcmp(name, "__assertfail") == 0 ? GL_ASSERTFAIL
                                             : GL_IMPORTS;
}

gl_cubin_facts gl_cubin_facts_of(gl_bytes cubin) {
  const gl_symbols all = gl_elf_symbols(cubin);
  gl_cubin_facts has = {0};
  Elf64_Sym symbol;
  for (uint64_t i = 0; gl_symbol_at(&all, i, &symbol); i++) {
    has.prints |= import_at(&all, i) == GL_VPRINTF;
    has.asserts |= import_at(&all, i) == GL_ASSERTFAIL;
    has.managed_variables |=
        ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_other & GL_MANAGED;
  }
  return has;
}

static bool needs(const gl_symbols *all, gl_bytes attributes, gl_import wanted) {
  size_t at = 0;
  const gl_bytes list = gl_next_attribute(attributes, &at, EXTERNALS);
  uint32_t number = 0;
  for (at = 0; gl_bytes_read(list, at, &number, sizeof number); at += sizeof number)
    if (import_at(all, number) == wanted)
      return true;
  return false;
}

static const char *relocate(gl_bytes section, Elf64_Rela relocation, uint64_t writer) {
  const uint64_t type = ELF64_R_TYPE(relocation.r_info);
  const bool from_sm_90 = type == GL_TARGET_FROM_SM_90;
  const size_t size = type == ADDRESS_64 ? sizeof writer : sizeof(gl_instruction);
  gl_instruction call = {0};
  if ((type != ADDRESS_64 && type != GL_TARGET_BEFORE_SM_90 && !from_sm_90) ||
      relocation.r_addend || (type != ADDRESS_64 && writer >> (from_sm_90 ? 57 : 49)))
    return "it refers to printf or assert in a way that gpulog does not know";
  if (!gl_bytes_read(section, relocation.r_offset, &call, size))
    return "a relocation lies outside its section";
  call = type == ADDRESS_64 ? (gl_instruction){writer, 0}
                            : gl_with_target(call, from_sm_90, (int64_t)writer);
  memcpy((char *)section.data + relocation.r_offset, &call, size);
  return NULL;
}

/* The driver would overwrite the address, so the relocation goes. */
static const char *patch_relocations(gl_bytes cubin, const gl_symbols *all, Elf64_Shdr *section,
                                     const gl_target *target, gl_calls *calls) {
  const size_t size = section->sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
  if (section->sh_entsize != size || section->sh_size % size || section->sh_link != all->section)
    return "it has a table of relocations that gpulog does not know";
  size_t kept = 0;
  Elf64_Rela relocation;
  for (uint64_t i = 0; gl_elf_relocation(cubin, section, i, &relocation); i++) {
    const gl_import which = import_at(all, ELF64_R_SYM(relocation.r_info));
    if (which == GL_IMPORTS) {
      memcpy((char *)cubin.data + section->sh_offset + kept++ * size, &relocation, size);
      continue;
    }
    const char *problem =
        relocate(gl_elf_contents(cubin, section->sh_info), relocation, target->addresses[which]);
    if (problem)
      return problem;
    if (ELF64_R_TYPE(relocation.r_info) != ADDRESS_64)
      (void)gl_push(calls, (gl_call_site){section->sh_info, relocation.r_offset,
                                          .may_print = which == GL_VPRINTF});
  }
  section->sh_size = kept * size;
  return NULL;
}

/* Without -rdc a kernel calls the driver's functions through registers, and lists those calls. The
 * list does not say which function each is of. */
static void find_calls_through_registers(gl_bytes cubin, const gl_symbols *all, gl_calls *calls) {
  enum { CALLS_OF_THE_DRIVER = 0x46 };
  Elf64_Shdr section;
  for (uint32_t i = 0; gl_elf_section(cubin, i, &section); i++) {
    if (section.sh_type != GL_ATTRIBUTES || !section.sh_info)
      continue;
    const gl_bytes attributes = gl_elf_contents(cubin, i);
    const bool may_print = needs(all, attributes, GL_VPRINTF);
    if (!may_print && !needs(all, attributes, GL_ASSERTFAIL))
      continue;
    size_t next = 0;
    for (gl_bytes list; (list = gl_next_attribute(attributes, &next, CALLS_OF_THE_DRIVER)).data;) {
      uint32_t offset = 0;
      gl_instruction call;
      for (size_t at = 0; gl_bytes_read(list, at, &offset, sizeof offset); at += sizeof offset)
        if (gl_bytes_read(gl_elf_contents(cubin, section.sh_info), offset, &call, sizeof call) &&
            gl_opcode(call) == GL_CALL_REGISTER)
          (void)gl_push(calls, (gl_call_site){section.sh_info, offset, (char *)list.data + at,
                                              .may_print = may_print});
    }
  }
}

/* A kernel that needs more than the usual stack gets just what it asks for. */
static const char *enlarge_stacks(gl_bytes section) {
  size_t at = 0;
  for (gl_bytes data; (data = gl_next_attribute(section, &at, KERNELS_STACK)).data;) {
    uint32_t stack[2];
    if (gl_bytes_read(data, 0, stack, sizeof stack) && stack[1] > GL_USUAL_STACK &&
        stack[1] < INT32_MAX) {
      stack[1] += GL_WRITERS_STACK;
      memcpy((char *)data.data, stack, sizeof stack);
    }
  }
  return at == section.size ? NULL : "it has a table of attributes that gpulog does not know";
}

static const char *redirect(gl_bytes cubin, const Elf64_Ehdr *header, const gl_target *target,
                            gl_calls *calls) {
  const gl_symbols all = gl_elf_symbols(cubin);
  const char *problem = NULL;
  Elf64_Shdr section;
  for (unsigned i = 0; !problem && i < header->e_shnum; i++) {
    if (!gl_elf_section(cubin, i, &section))
      return "its sections overlap its tables";
    if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA)
      problem = patch_relocations(cubin, &all, &section, target, calls);
    else if (section.sh_type == GL_ATTRIBUTES && !section.sh_info)
      problem = enlarge_stacks(gl_elf_contents(cubin, i));
    memcpy((char *)cubin.data + header->e_shoff + i * sizeof section, &section, sizeof section);
  }
  if (!problem && memcmp(cubin.data, header, sizeof *header) != 0)
    return "its sections overlap its tables";
  if (!problem)
    find_calls_through_registers(cubin, &all, calls);
  return problem;
}

const char *gl_cubin_patch(gl_buffer *cubin, const gl_target *target) {
  const gl_bytes bytes = gl_bytes_of(cubin);
  const Elf64_Ehdr header = gl_elf_header(bytes);
  if (!gl_elf_size(bytes))
    return "its machine code is damaged, or is not linked";
  /* Such code has a second form, from which the driver may make it anew for a relative. */
  const unsigned own = header.e_flags >> (header.e_ident[EI_ABIVERSION] < 8 ? 0 : 8) & 255;
  if (target->architecture >= 100 && own != (unsigned)target->architecture)
    return "its machine code is for another GPU of this family";
  gl_calls calls = {0};
  const gl_cubin_facts has = gl_cubin_facts_of(bytes);
  const char *problem = has.prints || has.asserts ? redirect(bytes, &header, target, &calls) : NULL;
  gl_lines *lines = !problem && has.prints ? gl_lines_read(bytes, GL_SOURCE) : NULL;
  GL_EACH (call, &calls)
    gl_lines_at(lines, call->section, call->offset, &call->line, 1);
  if (lines)
    gl_mend_triton_lines(bytes, lines, &calls);
  if (!problem && !gl_number_kernels(cubin, &calls, target))
    problem = "its sections overlap its tables";
  gl_lines_free(lines);
  gl_vector_free(&calls);
  return cubin->failed ? "the host is out of memory" : problem;
}

void gl_cubin_prepare_writer(gl_buffer *cubin, int architecture) {
  Elf64_Shdr section;
  for (uint32_t i = 0; gl_elf_section(gl_bytes_of(cubin), i, &section); i++) {
    gl_instruction *code = (gl_instruction *)(cubin->data + section.sh_offset);
    const size_t count = section.sh_flags & SHF_EXECINSTR ? section.sh_size / sizeof *code : 0;
    /* The driver has a relocation that does the same. */
    for (size_t at = 0; at < count; at++)
      if (gl_opcode(code[at]) == GL_YIELD)
        code[at] = (gl_instruction){code[at].low ^ GL_YIELD ^ GL_NOP,
                                    code[at].high & ~(15ULL << (87 - 64))};
  }
  gl_take_number(cubin, architecture);
}
