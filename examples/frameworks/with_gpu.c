/* Runs a command as a test that needs a GPU. A program that links the driver could not say so
 * itself, because with no driver it does not start. */
#include "support/gpu.h"

#include <unistd.h>

int main(int argc, char **argv) {
  CHECK(argc > 1);
  require_gpu();
  execvp(argv[1], argv + 1);
  perror(argv[1]);
  return 1;
}
