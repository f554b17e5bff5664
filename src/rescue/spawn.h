/* Finds gpulog-rescue and starts it where the program will not notice it. */
#ifndef GL_SPAWN_H
#define GL_SPAWN_H

typedef struct gl_spawned gl_spawned;

/* `path` names the program, or is NULL to search; `folder` is one more place to search, or NULL.
 * `input` becomes its standard input, and it starts with all signals blocked. `left` is set if
 * something must stay for as long as it runs. Returns 0 or an errno. */
int gl_spawn_rescue(const char *path, const char *folder, int input, gl_spawned **left);

/* Clears that away, if the helper ends in time. Takes NULL. */
void gl_spawn_end(gl_spawned *job, int limit_ms);

#endif
