#include "run/origin/memo.h"
#include "run/origin/origin.h"
#include "support/check.h"

static __attribute__((noinline)) const gl_caller *launch(void) {
  return gl_caller_now(__builtin_return_address(0));
}

static void fill(void) {
  size_t block[512] = {0};
  while (gl_memo_intern(GL_KEY(block)))
    CHECK(++block[0] * sizeof block < GL_MEMO_LIMIT);
}

static void known_places_outlast_the_limit_and_new_ones_are_absent(void) {
  static const gl_caller *callers[2];
  static volatile int round; /* so that the loop keeps its one call */
  for (; round < 2; round++) {
    callers[round] = launch();
    fill();
  }
  CHECK(callers[0] && callers[0] == callers[1]);
  CHECK(!launch());
}

int main(void) {
  known_places_outlast_the_limit_and_new_ones_are_absent();
  return 0;
}
