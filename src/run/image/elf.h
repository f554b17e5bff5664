/* The ELF file that machine code comes in. Every read is checked against the file's size. */
#ifndef GL_ELF_H
#define GL_ELF_H

#include "run/image/bytes.h"

#include <elf.h>

/* NVIDIA documents none of these numbers. */
enum {
  GL_MANAGED = 4,            /* in a symbol's st_other */
  GL_KERNEL_ENTRY = 0x10,    /* likewise */
  GL_ATTRIBUTES = SHT_LOPROC /* a section's type; its sh_info names the code that they are about */
};

/* How many of the bytes the file takes, or 0 if its tables do not lie within them. */
size_t gl_elf_size(gl_bytes bytes);

/* Zeros if the file is too short. */
Elf64_Ehdr gl_elf_header(gl_bytes file);
bool gl_elf_section(gl_bytes file, uint64_t index, Elf64_Shdr *section);

/* 0 if there is none. */
uint32_t gl_elf_section_called(gl_bytes file, const char *name);

/* Empty if there is no such section. */
gl_bytes gl_elf_contents(gl_bytes file, uint64_t index);

typedef struct gl_symbols {
  uint32_t section;
  gl_bytes table, names;
} gl_symbols;

gl_symbols gl_elf_symbols(gl_bytes file);
bool gl_symbol_at(const gl_symbols *all, uint64_t index, Elf64_Sym *symbol);

/* "" if it does not end within its table. */
const char *gl_symbol_name(const gl_symbols *all, Elf64_Sym symbol);

static inline bool gl_symbol_is_kernel(Elf64_Sym symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & GL_KERNEL_ENTRY;
}

/* False past the last, and for a section that has none. */
bool gl_elf_relocation(gl_bytes file, const Elf64_Shdr *section, uint64_t index, Elf64_Rela *found);

/* The data of the next attribute of that kind from `at` on, or NULL. */
gl_bytes gl_next_attribute(gl_bytes attributes, size_t *at, uint8_t kind);

/* `extra` has a buffer for each section, which goes to that one's end. The function that fills a
 * section grows with it. False if the sections that grow are not in the file's order. */
bool gl_elf_grow(gl_buffer *file, const gl_buffer *extra);

#endif
