/* Finds gpulog-rescue and starts it where the program will not notice it. */
#ifndef GL_SPAWN_H
#define GL_SPAWN_H

/* `path` names the program, or is NULL to search; `folder` is one more place to search, or NULL.
 * `input` becomes its standard input, and it starts with all signals blocked. Returns 0 or an
 * errno. */
int gl_spawn_rescue(const char *path, const char *folder, int input);

#endif
