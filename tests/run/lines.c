/* Prints the chain of lines of each instruction in a cubin, with tabs between the fields:
 *
 *   lines CUBIN    gives    SECTION OFFSET [FILE LINE FUNCTION]...
 *
 * It fails if the cubin has no table that is understood. */
#include "run/image/lines.h"
#include "run/image/elf.h"
#include "support/check.h"

int main(int count, char **arguments) {
  static char bytes[1 << 26], copy[sizeof bytes];
  CHECK(count == 2);
  FILE *file = fopen(arguments[1], "r");
  CHECK(file);
  const gl_bytes cubin = {bytes, fread(bytes, 1, sizeof bytes, file)};
  fclose(file);
  gl_lines *lines =
      gl_lines_read((gl_bytes){memcpy(copy, bytes, cubin.size), cubin.size}, GL_SOURCE);
  memset(copy, 0, cubin.size); /* nothing may point into it */
  Elf64_Ehdr header;
  Elf64_Shdr section;
  gl_line chain[64];
  CHECK(gl_bytes_read(cubin, 0, &header, sizeof header));
  const char *names = gl_elf_contents(cubin, header.e_shstrndx).data;
  for (uint32_t i = 0; gl_elf_section(cubin, i, &section); i++) {
    CHECK(!gl_lines_at(lines, i, section.sh_size, chain, GL_COUNT(chain)));
    for (size_t at = 0; section.sh_flags & SHF_EXECINSTR && at < section.sh_size; at += 16) {
      const size_t depth = gl_lines_at(lines, i, at, chain, GL_COUNT(chain));
      printf("%s\t%zu", names + section.sh_name, at);
      for (size_t j = 0; j < depth; j++)
        printf("\t%s\t%u\t%s", chain[j].file, chain[j].line, chain[j].function);
      putchar('\n');
      CHECK_EQUAL(gl_lines_at(lines, i, at, chain, 1), depth != 0);
    }
  }
  const bool had_table = lines;
  gl_lines_free(lines);
  return !had_table;
}
