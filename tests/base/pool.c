#include "base/pool.h"
#include "support/check.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct progress {
  size_t written; /* not atomic: the turns alone must make this safe */
  atomic_int busy[GL_MAX_WORKERS];
} progress;

/* Every third task returns without awaiting its turn, which must not let later ones pass. */
static void write_in_turn(void *context, const gl_task *task) {
  progress *run = context;
  CHECK(task->worker < GL_MAX_WORKERS);
  CHECK(atomic_fetch_add(&run->busy[task->worker], 1) == 0);
  if (task->index % 5 == 0)
    sched_yield();
  if (task->index % 3 != 2) {
    gl_task_await_turn(task);
    CHECK_EQUAL(run->written++, task->index - task->index / 3);
    gl_task_await_turn(task);
  }
  atomic_fetch_sub(&run->busy[task->worker], 1);
}

static void tasks_write_in_order_run_after_run(void) {
  gl_pool *pool = gl_pool_create();
  CHECK(pool);
  for (size_t count = 0; count < 60; count++) {
    progress run = {0};
    gl_pool_run(pool, count, write_in_turn, &run);
    CHECK_EQUAL(run.written, count - count / 3);
  }
  gl_pool_destroy(pool);
}

static void stay_with_the_caller(void *context, const gl_task *task) {
  (void)context;
  sched_yield();
  CHECK_EQUAL(task->worker, 0);
}

static void workers_follow_the_affinity(void) {
  cpu_set_t before;
  cpu_set_t one;
  CHECK(sched_getaffinity(0, sizeof before, &before) == 0);
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
  gl_pool *pool = gl_pool_create();
  gl_pool_run(pool, 100, stay_with_the_caller, NULL);
  gl_pool_destroy(pool);
  CHECK(sched_setaffinity(0, sizeof before, &before) == 0);
}

TEST_MAIN(TEST(tasks_write_in_order_run_after_run), TEST(workers_follow_the_affinity))
