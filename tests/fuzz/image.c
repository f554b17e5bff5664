/* The input is an image of GPU code, as from a file. */
#include "run/image/image.h"
#include "fuzz/target.h"

static uint32_t number_of(const char *kernel) {
  return (uint32_t)strlen(kernel) % 256;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const gl_bytes image = gl_image_at(data, size);
  REQUIRE(image.size <= size);
  for (int architecture = 90; architecture <= 120; architecture += 30) {
    gl_findings found = gl_image_examine(image, architecture);
    gl_buffer patched = {0};
    if (gl_needs_changes(&found) && !found.problem && !found.ptx.size &&
        !gl_image_patch(image, &(gl_target){architecture, 0x7f0012345680, number_of}, &patched))
      REQUIRE(patched.size);
    gl_buffer_free(&patched);
    gl_findings_free(&found);
  }
  return 0;
}
