/* The input is a core dump of the driver's. */
#include "run/image/dump.h"
#include "fuzz/target.h"

static void check_place(const gl_dump_place *place, size_t size) {
  REQUIRE(strlen(place->function) < size && place->depth <= GL_MAX_CHAIN);
  for (size_t i = 0; i < place->depth; i++)
    REQUIRE(place->chain[i].line && strlen(place->chain[i].file) &&
            strlen(place->chain[i].function) < size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  gl_dump dump;
  if (!gl_dump_read((gl_bytes){(const char *)data, size}, &dump)) {
    check_place(&dump.fault.place, size);
    REQUIRE(!dump.fault.grid || dump.fault.grid->kernel == dump.fault.kernel);
    GL_EACH (grid, &dump.grids) {
      REQUIRE(strlen(grid->kernel) < size);
      size_t least = 1;
      GL_EACH (stop, &grid->stops) {
        REQUIRE(least <= stop->warps && stop->warps <= grid->warps);
        least = stop->warps;
        check_place(&stop->place, size);
      }
    }
  }
  gl_dump_free(&dump);
  return 0;
}
