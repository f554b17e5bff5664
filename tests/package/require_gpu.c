#include "support/gpu.h"

int main(void) {
  require_gpu();
  return 0;
}
