#include "base/pool.h"

#include "base/buffer.h"
#include "base/thread.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Zeros are a valid start for glibc's locks and conditions. */
struct gl_pool {
  pthread_mutex_t lock;
  pthread_cond_t posted;
  /* Task i waits on turn[i % GL_MAX_WORKERS]. Running tasks have consecutive numbers, so a
   * finished task wakes only its successor. */
  pthread_cond_t turn[GL_MAX_WORKERS];
  pthread_t threads[GL_MAX_WORKERS];
  unsigned workers, started, numbered;
  bool closing;
  gl_work *work;
  void *context;
  size_t count, taken, finished;
};

gl_pool *gl_pool_create(void) {
  gl_pool *pool = calloc(1, sizeof *pool);
  if (!pool)
    return NULL;
  cpu_set_t cores;
  int allowed = sched_getaffinity(getpid(), sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
  pool->workers = (unsigned)GL_MIN(allowed, GL_MAX_WORKERS);
  return pool;
}

void gl_pool_destroy(gl_pool *pool) {
  if (!pool)
    return;
  pthread_mutex_lock(&pool->lock);
  pool->closing = true;
  pthread_cond_broadcast(&pool->posted);
  pthread_mutex_unlock(&pool->lock);
  for (unsigned i = 0; i < pool->started; i++)
    pthread_join(pool->threads[i], NULL);
  free(pool);
}

static void wait_until_finished(gl_pool *pool, size_t count) {
  while (pool->finished < count)
    pthread_cond_wait(&pool->turn[count % GL_MAX_WORKERS], &pool->lock);
}

void gl_task_await_turn(const gl_task *task) {
  pthread_mutex_lock(&task->pool->lock);
  wait_until_finished(task->pool, task->index);
  pthread_mutex_unlock(&task->pool->lock);
}

/* Called, and returns, with the lock held. */
static void take_tasks(gl_pool *pool, unsigned worker) {
  /* A lone task is the caller's, even if a worker happens to be awake. */
  while (pool->taken < pool->count && (pool->count > 1 || !worker)) {
    gl_task task = {pool, pool->taken++, worker};
    pthread_mutex_unlock(&pool->lock);
    pool->work(pool->context, &task);
    pthread_mutex_lock(&pool->lock);
    wait_until_finished(pool, task.index);
    pthread_cond_broadcast(&pool->turn[++pool->finished % GL_MAX_WORKERS]);
  }
}

static void *serve(void *argument) {
  gl_pool *pool = argument;
  pthread_mutex_lock(&pool->lock);
  unsigned worker = ++pool->numbered;
  for (take_tasks(pool, worker); !pool->closing; take_tasks(pool, worker))
    pthread_cond_wait(&pool->posted, &pool->lock);
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

void gl_pool_start(gl_pool *pool, size_t count, gl_work *work, void *context) {
  pthread_mutex_lock(&pool->lock);
  pool->work = work;
  pool->context = context;
  pool->count = count;
  pool->taken = pool->finished = 0;
  /* A thread that cannot start only makes the run slower. */
  while (pool->started + 1 < GL_MIN(pool->workers, count) &&
         gl_start_thread(&pool->threads[pool->started], serve, pool) == 0)
    pool->started++;
  if (count > 1)
    pthread_cond_broadcast(&pool->posted);
  pthread_mutex_unlock(&pool->lock);
}

void gl_pool_finish(gl_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  take_tasks(pool, 0);
  wait_until_finished(pool, pool->count);
  pthread_mutex_unlock(&pool->lock);
}

void gl_pool_run(gl_pool *pool, size_t count, gl_work *work, void *context) {
  gl_pool_start(pool, count, work, context);
  gl_pool_finish(pool);
}
