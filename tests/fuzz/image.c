/* The input is an image of GPU code, as from a file. */
#include "run/image/image.h"
#include "fuzz/target.h"
#include "run/image/elf.h"
#include "run/image/lines.h"
#include "run/image/merged.h"

static uint32_t number_of(const char *kernel, const gl_line *line) {
  return (uint32_t)(strlen(kernel ? kernel : "") + strlen(line ? line->file : ""));
}

static void look_up_lines(gl_bytes cubin) {
  gl_lines *lines = gl_lines_read(cubin, GL_SOURCE);
  gl_line chain[3];
  Elf64_Shdr section;
  for (uint32_t i = 0; lines && gl_elf_section(cubin, i, &section); i++)
    for (uint64_t offset = 0; offset < 512; offset += 16)
      for (size_t count = gl_lines_at(lines, i, offset, chain, GL_COUNT(chain)); count--;)
        REQUIRE(chain[count].line && strlen(chain[count].file) &&
                strlen(chain[count].function) < cubin.size);
  for (uint32_t i = 0; lines && gl_elf_section(cubin, i, &section); i++)
    for (uint64_t offset = 0; section.sh_flags & SHF_EXECINSTR && offset < 256; offset += 16)
      gl_may_be_merged(cubin, i, offset);
  gl_lines_free(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const gl_bytes image = gl_image_at(data, size);
  REQUIRE(image.size <= size);
  look_up_lines((gl_bytes){(const char *)data, size});
  for (int architecture = 90; architecture <= 120; architecture += 30) {
    gl_findings found = gl_image_examine(image, architecture);
    gl_buffer patched = {0};
    if (gl_needs_changes(&found) && !found.problem && !found.ptx.size &&
        !gl_image_patch(image,
                        &(gl_target){architecture, {0x7f0012345680, 0x7f0012346680}, number_of},
                        &patched))
      REQUIRE(patched.size);
    gl_buffer_free(&patched);
    gl_findings_free(&found);
  }
  return 0;
}
