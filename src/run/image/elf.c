#include "run/image/elf.h"

#include "base/vector.h"

Elf64_Ehdr gl_elf_header(gl_bytes file) {
  Elf64_Ehdr header = {0};
  gl_bytes_read(file, 0, &header, sizeof header);
  return header;
}

bool gl_elf_section(gl_bytes file, uint64_t index, Elf64_Shdr *section) {
  const Elf64_Ehdr header = gl_elf_header(file);
  return index < header.e_shnum && header.e_shoff < file.size &&
         gl_bytes_read(file, header.e_shoff + index * sizeof *section, section, sizeof *section) &&
         (section->sh_type == SHT_NOBITS ||
          gl_bytes_hold(file, section->sh_offset, section->sh_size));
}

gl_bytes gl_elf_contents(gl_bytes file, uint64_t index) {
  Elf64_Shdr section;
  return gl_elf_section(file, index, &section) && section.sh_type != SHT_NOBITS
             ? (gl_bytes){file.data + section.sh_offset, section.sh_size}
             : (gl_bytes){"", 0};
}

uint32_t gl_elf_section_called(gl_bytes file, const char *name) {
  Elf64_Shdr section;
  const gl_bytes names = gl_elf_contents(file, gl_elf_header(file).e_shstrndx);
  for (uint32_t i = 0; gl_elf_section(file, i, &section); i++)
    if (strcmp(gl_text_at(names, section.sh_name), name) == 0)
      return i;
  return 0;
}

/* Sections may lie behind both tables. */
size_t gl_elf_size(gl_bytes bytes) {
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
    if (!gl_elf_section(bytes, i, &section))
      return 0;
    if (section.sh_type != SHT_NOBITS)
      size = GL_MAX(size, section.sh_offset + section.sh_size);
  }
  return GL_MAX(size, sizeof header);
}

gl_symbols gl_elf_symbols(gl_bytes file) {
  Elf64_Shdr section;
  for (uint32_t i = 0; gl_elf_section(file, i, &section); i++)
    if (section.sh_type == SHT_SYMTAB)
      return (gl_symbols){i, gl_elf_contents(file, i), gl_elf_contents(file, section.sh_link)};
  return (gl_symbols){0, {"", 0}, {"", 0}};
}

bool gl_symbol_at(const gl_symbols *all, uint64_t index, Elf64_Sym *symbol) {
  return gl_bytes_read(all->table, index * sizeof *symbol, symbol, sizeof *symbol);
}

const char *gl_symbol_name(const gl_symbols *all, Elf64_Sym symbol) {
  return gl_text_at(all->names, symbol.st_name);
}

bool gl_elf_relocation(gl_bytes file, const Elf64_Shdr *section, uint64_t index,
                       Elf64_Rela *found) {
  const size_t size = section->sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof *found;
  found->r_addend = 0;
  return (section->sh_type == SHT_REL || section->sh_type == SHT_RELA) &&
         index < section->sh_size / size &&
         gl_bytes_read(file, section->sh_offset + index * size, found, size);
}

gl_bytes gl_next_attribute(gl_bytes attributes, size_t *at, uint8_t kind) {
  enum { WITH_DATA = 4 }; /* in the other forms `size` is the value */
  struct {
    uint8_t form, kind;
    uint16_t size;
  } head;
  while (gl_bytes_read(attributes, *at, &head, sizeof head)) {
    const size_t start = *at + sizeof head;
    *at = start + (head.form == WITH_DATA ? head.size : 0);
    if (head.form == WITH_DATA && head.kind == kind && *at <= attributes.size)
      return (gl_bytes){attributes.data + start, head.size};
  }
  return (gl_bytes){0};
}

/* ---- Growing ---- */

typedef struct gap {
  uint64_t at, total; /* with the earlier ones */
} gap;

typedef GL_VECTOR(gap) gaps;

static uint64_t moved(const gaps *all, uint64_t offset) {
  size_t before = 0;
  for (size_t most = all->count; before < most;) {
    const size_t middle = (before + most) / 2;
    if (all->at[middle].at <= offset)
      before = middle + 1;
    else
      most = middle;
  }
  return offset + (before ? all->at[before - 1].total : 0);
}

static void put(gl_buffer *file, uint64_t at, const void *bytes, size_t size) {
  if (gl_bytes_hold(gl_bytes_of(file), at, size))
    memcpy(file->data + at, bytes, size);
}

static void move_tables(gl_bytes old, const gl_buffer *extra, const gaps *all, gl_buffer *grown) {
  Elf64_Ehdr header = gl_elf_header(old);
  Elf64_Shdr section;
  Elf64_Phdr segment;
  Elf64_Sym symbol;
  const gl_symbols symbols = gl_elf_symbols(old);
  for (uint64_t i = 0; gl_symbol_at(&symbols, i, &symbol); i++) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value ||
        symbol.st_shndx >= header.e_shnum)
      continue;
    symbol.st_size += extra[symbol.st_shndx].size;
    put(grown, moved(all, (uint64_t)(symbols.table.data - old.data)) + i * sizeof symbol, &symbol,
        sizeof symbol);
  }
  for (uint32_t i = 0; gl_elf_section(old, i, &section); i++) {
    section.sh_offset = moved(all, section.sh_offset);
    section.sh_size += extra[i].size;
    put(grown, moved(all, header.e_shoff) + i * sizeof section, &section, sizeof section);
  }
  for (uint64_t i = 0, at = header.e_phoff;
       i < header.e_phnum && gl_bytes_read(old, at, &segment, sizeof segment);
       i++, at += header.e_phentsize) {
    const uint64_t end = moved(all, segment.p_offset + segment.p_filesz);
    segment.p_offset = moved(all, segment.p_offset);
    segment.p_memsz += end - segment.p_offset - segment.p_filesz;
    segment.p_filesz = end - segment.p_offset;
    put(grown, moved(all, at), &segment, sizeof segment);
  }
  header.e_phoff = moved(all, header.e_phoff);
  header.e_shoff = moved(all, header.e_shoff);
  put(grown, 0, &header, sizeof header);
}

bool gl_elf_grow(gl_buffer *file, const gl_buffer *extra) {
  const gl_bytes old = gl_bytes_of(file);
  gl_buffer grown = {0};
  gaps all = {0};
  uint64_t copied = 0;
  bool in_order = true;
  Elf64_Shdr section;
  for (uint32_t i = 0; in_order && gl_elf_section(old, i, &section); i++) {
    grown.failed |= extra[i].failed;
    if (!extra[i].size ||
        !(in_order = section.sh_offset >= copied && section.sh_type != SHT_NOBITS))
      continue;
    const uint64_t end = section.sh_offset + section.sh_size;
    gl_buffer_append(&grown, old.data + copied, end - copied);
    gl_buffer_append(&grown, extra[i].data, extra[i].size);
    (void)gl_push(&all, (gap){end, grown.size - end});
    copied = end;
  }
  gl_buffer_append(&grown, old.data + copied, old.size - copied);
  grown.failed |= all.failed;
  if (!grown.failed)
    move_tables(old, extra, &all, &grown);
  gl_vector_free(&all);
  gl_buffer_free(file);
  *file = grown;
  return in_order;
}
