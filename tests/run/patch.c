/* Writes an image as gpulog-run would hand it to the driver. Of a fat binary it writes each cubin.
 *
 *   patch IMAGE ARCHITECTURE [ADDRESS] >OUT
 *
 * With no address, the image is the writer's own. A call's number is its line, or else the length
 * of its kernel's name. The address for asserts is 0x1000 above the one for printf. */
#include "run/image/fatbin.h"
#include "run/image/image.h"
#include "support/check.h"

static uint32_t number_of(const char *kernel, const gl_line *line) {
  return line ? line->line : kernel ? (uint32_t)strlen(kernel) : 0;
}

int main(int count, char **arguments) {
  static char bytes[1 << 22];
  CHECK(count == 3 || count == 4);
  FILE *file = fopen(arguments[1], "r");
  CHECK(file);
  const gl_bytes image = gl_image_at(bytes, fread(bytes, 1, sizeof bytes, file) + 1);
  fclose(file);
  const int architecture = (int)strtol(arguments[2], NULL, 10);
  gl_findings found = gl_image_examine(image, architecture);
  const uint64_t address = count == 4 ? strtoull(arguments[3], NULL, 0) : 0;
  gl_buffer out = {0};
  gl_buffer cubin = {0};
  const char *problem =
      count == 3                  ? gl_image_prepare_writer(image, &out) ? NULL : "out of memory"
      : found.problem             ? found.problem
      : !gl_needs_changes(&found) ? "it does not print"
      : found.ptx.size
          ? "it is PTX"
          : gl_image_patch(
                image, &(gl_target){architecture, {address, address + 0x1000}, number_of}, &out);
  const gl_bytes made = gl_bytes_of(&out);
  if (problem)
    fprintf(stderr, "%s\n", problem);
  else if (!gl_fatbin_size(made))
    fwrite(made.data, 1, made.size, stdout);
  for (gl_variant one = {0}; !problem && gl_fatbin_size(made) && gl_fatbin_next(made, &one);)
    if (one.is_cubin && one.architecture == architecture && !gl_variant_unpack(&one, &cubin))
      fwrite(cubin.data, 1, cubin.size, stdout);
  gl_findings_free(&found);
  gl_buffer_free(&out);
  gl_buffer_free(&cubin);
  return problem != NULL;
}
