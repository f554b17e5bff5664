/* Prints all that gl_dump_read finds in a core dump, or why it refuses it.
 *
 *   dump FILE */
#include "run/image/dump.h"
#include "support/check.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

static void print_three(const char *name, const uint32_t values[3]) {
  printf(" %s %u,%u,%u", name, values[0], values[1], values[2]);
}

static void print_warp(gl_dump_warp warp) {
  print_three("block", warp.block);
  printf(" warp %u", warp.number);
}

static void print_place(const gl_dump_place *place) {
  printf(" at %s+0x%" PRIx64, place->function, place->offset);
  for (size_t i = 0; i < place->depth; i++)
    printf(" %s:%u", place->chain[i].file, place->chain[i].line);
  putchar('\n');
}

static void print_fault(const gl_dump_fault *fault) {
  printf("%s in '%s'", fault->kind, fault->kernel);
  if (fault->grid)
    printf(" grid %" PRIu64, fault->grid->id);
  if (fault->has_warp)
    print_warp(fault->warp);
  printf(!fault->is_exact ? " roughly" : fault->may_be_merged ? " merged" : " exactly");
  print_place(&fault->place);
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  const int file = open(arguments[1], O_RDONLY);
  const size_t size = (size_t)lseek(file, 0, SEEK_END);
  const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  CHECK(bytes != MAP_FAILED);
  gl_dump dump;
  const char *problem = gl_dump_read((gl_bytes){bytes, size}, &dump);
  if (problem)
    puts(problem);
  if (dump.fault.kind)
    print_fault(&dump.fault);
  GL_EACH (grid, &dump.grids) {
    printf("grid %" PRIu64 " '%s'", grid->id, grid->kernel);
    print_three("size", grid->size);
    print_three("by", grid->block_size);
    printf(" warps %zu\n", grid->warps);
    GL_EACH (stop, &grid->stops) {
      printf("  %zu like", stop->warps);
      print_warp(stop->example);
      print_place(&stop->place);
    }
  }
  gl_dump_free(&dump);
  return 0;
}
