/* Runs numbered tasks on several cores while their output keeps its order: a task does its heavy
 * work, awaits its turn, then writes. */
#ifndef GL_POOL_H
#define GL_POOL_H

#include <stddef.h>

enum { GL_MAX_WORKERS = 16 };

typedef struct gl_pool gl_pool;

typedef struct gl_task {
  gl_pool *pool;
  size_t index;
  unsigned worker; /* below GL_MAX_WORKERS; no two running tasks share one */
} gl_task;

typedef void gl_work(void *context, const gl_task *task);

/* One worker for each core that the process may use. Threads start at the first run of more than
 * one task and sleep between runs. NULL if memory ran out. */
gl_pool *gl_pool_create(void);
void gl_pool_destroy(gl_pool *pool);

/* Returns when all tasks have. The caller is worker 0. One run at a time. */
void gl_pool_run(gl_pool *pool, size_t count, gl_work *work, void *context);

/* The same in two halves. Between them the other workers run tasks, and the caller is free. */
void gl_pool_start(gl_pool *pool, size_t count, gl_work *work, void *context);
void gl_pool_finish(gl_pool *pool);

/* Returns when every earlier task has returned. It may be called any number of times. */
void gl_task_await_turn(const gl_task *task);

#endif
