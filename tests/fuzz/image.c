/* The input is an image of GPU code, as from a file. */
#include "run/image/image.h"
#include "fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const gl_bytes image = gl_image_at(data, size);
  REQUIRE(image.size <= size);
  for (int architecture = 90; architecture <= 120; architecture += 30) {
    gl_findings found = gl_image_examine(image, architecture);
    gl_buffer patched = {0};
    if (found.prints && !found.problem && !found.ptx.size &&
        !gl_image_patch(image, architecture, 0x7f0012345680, &patched))
      REQUIRE(patched.size);
    gl_buffer_free(&patched);
    gl_findings_free(&found);
  }
  return 0;
}
