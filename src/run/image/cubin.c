#include "run/image/cubin.h"

#include <elf.h>
#include <gpulog/detail/layout.h>

enum {
  ADDRESS_64 = 2, /* the relocation of a word in constant memory */
  CALL_BEFORE_SM_90 = 58,
  CALL_FROM_SM_90 = 75,
  MANAGED = 4,          /* in a symbol's st_other */
  KERNEL = 0x10,        /* likewise */
  INFO = SHT_LOPROC,    /* a section of attributes: a form, a kind, 16 bits, then perhaps more */
  FORM_WITH_DATA = 4,   /* the 16 bits are its size */
  EXTERNALS = 0x0f,     /* the numbers of the symbols that a kernel needs from the driver */
  KERNELS_STACK = 0x12, /* a symbol's number, and bytes */
  YIELD = 0x946,        /* the lowest 12 bits of an instruction */
  NOP = 0x918
};

static bool section_at(gl_bytes cubin, uint64_t index, Elf64_Shdr *section) {
  Elf64_Ehdr header;
  return gl_bytes_read(cubin, 0, &header, sizeof header) && index < header.e_shnum &&
         header.e_shoff < cubin.size &&
         gl_bytes_read(cubin, header.e_shoff + index * sizeof *section, section, sizeof *section) &&
         (section->sh_type == SHT_NOBITS ||
          gl_bytes_hold(cubin, section->sh_offset, section->sh_size));
}

static gl_bytes contents(gl_bytes cubin, uint64_t index) {
  Elf64_Shdr section;
  return section_at(cubin, index, &section) && section.sh_type != SHT_NOBITS
             ? (gl_bytes){cubin.data + section.sh_offset, section.sh_size}
             : (gl_bytes){"", 0};
}

/* Sections may lie behind both tables. */
size_t gl_cubin_size(gl_bytes bytes) {
  Elf64_Ehdr header;
  if (!gl_bytes_start(bytes, ELFMAG) || !gl_bytes_read(bytes, 0, &header, sizeof header) ||
      header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA ||
      header.e_type != ET_EXEC || header.e_shentsize != sizeof(Elf64_Shdr) || !header.e_shnum)
    return 0;
  const size_t segments = (size_t)header.e_phnum * header.e_phentsize;
  if (!gl_bytes_hold(bytes, header.e_phoff, segments))
    return 0;
  size_t size =
      GL_MAX(header.e_phoff + segments, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  for (unsigned i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section;
    if (!section_at(bytes, i, &section))
      return 0;
    if (section.sh_type != SHT_NOBITS)
      size = GL_MAX(size, section.sh_offset + section.sh_size);
  }
  return GL_MAX(size, sizeof header);
}

typedef struct symbols {
  uint32_t section;
  gl_bytes table, names;
} symbols;

static symbols symbols_of(gl_bytes cubin) {
  Elf64_Shdr section;
  for (uint32_t i = 0; section_at(cubin, i, &section); i++)
    if (section.sh_type == SHT_SYMTAB)
      return (symbols){i, contents(cubin, i), contents(cubin, section.sh_link)};
  return (symbols){0, {"", 0}, {"", 0}};
}

static bool symbol_at(const symbols *all, uint64_t index, Elf64_Sym *symbol) {
  return gl_bytes_read(all->table, index * sizeof *symbol, symbol, sizeof *symbol);
}

static bool is_vprintf(const symbols *all, Elf64_Sym symbol) {
  char name[sizeof "vprintf"];
  return symbol.st_shndx == SHN_UNDEF &&
         gl_bytes_read(all->names, symbol.st_name, name, sizeof name) &&
         memcmp(name, "vprintf", sizeof name) == 0;
}

static bool is_managed(const symbols *all, Elf64_Sym symbol) {
  (void)all;
  return ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_other & MANAGED;
}

static bool has_symbol(gl_bytes cubin, bool (*wanted)(const symbols *all, Elf64_Sym symbol)) {
  const symbols all = symbols_of(cubin);
  Elf64_Sym symbol;
  for (uint64_t i = 0; symbol_at(&all, i, &symbol); i++)
    if (wanted(&all, symbol))
      return true;
  return false;
}

gl_bytes gl_cubin_names(gl_bytes cubin) {
  return symbols_of(cubin).names;
}

bool gl_cubin_prints(gl_bytes cubin) {
  return has_symbol(cubin, is_vprintf);
}

bool gl_cubin_has_managed_variables(gl_bytes cubin) {
  return has_symbol(cubin, is_managed);
}

/* The data of the next attribute of that kind from `at` on, or NULL. */
static gl_bytes next_attribute(gl_bytes section, size_t *at, uint8_t kind) {
  struct {
    uint8_t form, kind;
    uint16_t size;
  } head;
  while (gl_bytes_read(section, *at, &head, sizeof head)) {
    const size_t start = *at + sizeof head;
    *at = start + (head.form == FORM_WITH_DATA ? head.size : 0);
    if (head.form == FORM_WITH_DATA && head.kind == kind && *at <= section.size)
      return (gl_bytes){section.data + start, head.size};
  }
  return (gl_bytes){0};
}

static bool needs_vprintf(gl_bytes cubin, const symbols *all, uint32_t code) {
  Elf64_Shdr section;
  for (uint32_t i = 0; section_at(cubin, i, &section); i++) {
    size_t at = 0;
    const gl_bytes list = section.sh_type == INFO && section.sh_info == code
                              ? next_attribute(contents(cubin, i), &at, EXTERNALS)
                              : (gl_bytes){0};
    uint32_t number = 0;
    Elf64_Sym symbol;
    for (at = 0; gl_bytes_read(list, at, &number, sizeof number); at += sizeof number)
      if (symbol_at(all, number, &symbol) && is_vprintf(all, symbol))
        return true;
  }
  return false;
}

/* gpulog's own writer has this number in its instructions. */
static bool has_writer(gl_bytes code) {
  return memmem(code.data, code.size, &(uint32_t){GL_MIX}, sizeof(uint32_t));
}

void gl_cubin_list_kernels(gl_bytes cubin, gl_buffer *names) {
  const symbols all = symbols_of(cubin);
  Elf64_Sym symbol;
  /* A function with code of its own, as with -rdc, may be called from any kernel. */
  bool any_may = false;
  for (uint64_t i = 0; symbol_at(&all, i, &symbol); i++)
    any_may |= ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && !(symbol.st_other & KERNEL) &&
               symbol.st_shndx != SHN_UNDEF && !symbol.st_value;
  for (uint64_t i = 0; symbol_at(&all, i, &symbol); i++) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !(symbol.st_other & KERNEL) ||
        symbol.st_name >= all.names.size ||
        !(any_may || has_writer(contents(cubin, symbol.st_shndx)) ||
          needs_vprintf(cubin, &all, symbol.st_shndx)))
      continue;
    const char *name = all.names.data + symbol.st_name;
    gl_buffer_append(names, name, strnlen(name, all.names.size - symbol.st_name));
    gl_buffer_append(names, "", 1);
  }
}

/* A call has the address in units of 4 bytes from bit 34 on. From sm_90 on its lowest 8 bits are at
 * bit 16 instead. */
static const char *relocate(gl_bytes section, Elf64_Rela relocation, uint64_t writer) {
  const uint64_t type = ELF64_R_TYPE(relocation.r_info);
  const uint64_t upper = writer >> (type == CALL_FROM_SM_90 ? 10 : 2);
  const uint64_t lower = type == CALL_FROM_SM_90 ? writer >> 2 & 255 : 0;
  const size_t size = type == ADDRESS_64 ? 8 : 16;
  uint64_t words[2] = {0};
  if ((type != ADDRESS_64 && type != CALL_BEFORE_SM_90 && type != CALL_FROM_SM_90) ||
      relocation.r_addend || (type != ADDRESS_64 && upper >> 47))
    return "it refers to printf in a way that gpulog does not know";
  if (!gl_bytes_read(section, relocation.r_offset, words, size))
    return "a relocation lies outside its section";
  words[0] = type == ADDRESS_64 ? writer : words[0] | lower << 16 | upper << 34;
  words[1] |= upper >> 30;
  memcpy((char *)section.data + relocation.r_offset, words, size);
  return NULL;
}

/* The driver would overwrite the address, so the relocation goes. */
static const char *patch_relocations(gl_bytes cubin, const symbols *all, Elf64_Shdr *section,
                                     uint64_t writer) {
  const size_t size = section->sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
  if (section->sh_entsize != size || section->sh_size % size || section->sh_link != all->section)
    return "it has a table of relocations that gpulog does not know";
  char *const start = (char *)cubin.data + section->sh_offset;
  char *kept = start;
  for (const char *at = start; at < start + section->sh_size; at += size) {
    Elf64_Rela relocation = {0};
    Elf64_Sym symbol;
    memcpy(&relocation, at, size);
    if (symbol_at(all, ELF64_R_SYM(relocation.r_info), &symbol) && is_vprintf(all, symbol)) {
      const char *problem = relocate(contents(cubin, section->sh_info), relocation, writer);
      if (problem)
        return problem;
    } else {
      memcpy(kept, &relocation, size);
      kept += size;
    }
  }
  section->sh_size = (size_t)(kept - start);
  return NULL;
}

/* A kernel that needs more than the usual stack gets just what it asks for. */
static const char *enlarge_stacks(gl_bytes section) {
  size_t at = 0;
  for (gl_bytes data; (data = next_attribute(section, &at, KERNELS_STACK)).data;) {
    uint32_t stack[2];
    if (gl_bytes_read(data, 0, stack, sizeof stack) && stack[1] > GL_USUAL_STACK &&
        stack[1] < INT32_MAX) {
      stack[1] += GL_WRITERS_STACK;
      memcpy((char *)data.data, stack, sizeof stack);
    }
  }
  return at == section.size ? NULL : "it has a table of attributes that gpulog does not know";
}

const char *gl_cubin_patch(char *cubin, size_t size, int architecture, uint64_t writer) {
  const gl_bytes bytes = {cubin, size};
  const symbols all = symbols_of(bytes);
  Elf64_Ehdr header;
  if (!gl_cubin_size(bytes) || !gl_bytes_read(bytes, 0, &header, sizeof header))
    return "its machine code is damaged, or is not linked";
  /* Such code has a second form, from which the driver may make it anew for a relative. */
  const unsigned own = header.e_flags >> (header.e_ident[EI_ABIVERSION] < 8 ? 0 : 8) & 255;
  if (architecture >= 100 && own != (unsigned)architecture)
    return "its machine code is for another GPU of this family";
  const char *problem = NULL;
  Elf64_Shdr section;
  for (unsigned i = 0; !problem && i < header.e_shnum; i++) {
    if (!section_at(bytes, i, &section))
      return "its sections overlap its tables";
    if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA)
      problem = patch_relocations(bytes, &all, &section, writer);
    else if (section.sh_type == INFO && !section.sh_info)
      problem = enlarge_stacks(contents(bytes, i));
    memcpy(cubin + header.e_shoff + i * sizeof section, &section, sizeof section);
  }
  return problem;
}

/* The driver has a relocation that does the same: a new opcode, and no predicate in bits 87 to 90.
 */
void gl_cubin_remove_yields(char *cubin, size_t size) {
  const gl_bytes bytes = {cubin, size};
  Elf64_Shdr section;
  for (uint32_t i = 0; section_at(bytes, i, &section); i++) {
    const gl_bytes code = section.sh_flags & SHF_EXECINSTR ? contents(bytes, i) : (gl_bytes){0};
    uint64_t words[2];
    for (size_t at = 0; gl_bytes_read(code, at, words, sizeof words); at += sizeof words) {
      if ((words[0] & 0xfff) != YIELD)
        continue;
      words[0] ^= YIELD ^ NOP;
      words[1] &= ~(15ULL << (87 - 64));
      memcpy(cubin + section.sh_offset + at, words, sizeof words);
    }
  }
}
