/* Each way to a launch has one caller of its own, in any thread and whatever its frames' sizes. */
#include "driver.h"
#include "support/check.h"

#include <alloca.h>
#include <pthread.h>

enum { KINDS = 4, ROUTES = KINDS * KINDS * KINDS * KINDS, THREADS = 16 };

typedef const void *hop(unsigned route, uint64_t *random);
static hop small, large, varying, aligned;
static hop *const volatile hops[KINDS] = {small, large, varying, aligned};

/* A route's digits choose the functions, under a leading 1. */
#define GO_ON (route > 1 ? hops[route % KINDS](route / KINDS, random) : launch())

static const void *small(unsigned route, uint64_t *random) {
  return GO_ON;
}

/* What it leaves untouched still has the return addresses of earlier routes. */
static const void *large(unsigned route, uint64_t *random) {
  char room[200], *volatile kept = room;
  (void)kept;
  return GO_ON;
}

static const void *varying(unsigned route, uint64_t *random) {
  char *volatile kept = alloca(1 + next_random(random) % 6 * 48);
  (void)kept;
  return GO_ON;
}

static const void *aligned(unsigned route, uint64_t *random) {
  _Alignas(128) char room[8];
  char *volatile kept = room;
  (void)kept;
  return GO_ON;
}

static const void *callers[THREADS][ROUTES];

static void *wander(void *index) {
  const void **mine = callers[(uintptr_t)index];
  uint64_t random = (uintptr_t)index;
  for (int i = 0; i < 20000; i++) {
    const unsigned route = (unsigned)(next_random(&random) % ROUTES);
    const void *caller = hops[0](ROUTES + route, &random);
    CHECK(caller && (!mine[route] || mine[route] == caller));
    mine[route] = caller;
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (uintptr_t i = 0; i < THREADS; i++)
    CHECK(!pthread_create(&threads[i], NULL, wander, (void *)i));
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  for (int route = 0; route < ROUTES; route++) {
    for (int i = 1; i < THREADS; i++)
      CHECK(callers[i][route] == callers[0][route]);
    for (int other = 0; other < route; other++)
      CHECK(callers[0][route] != callers[0][other]);
  }
  return 0;
}
