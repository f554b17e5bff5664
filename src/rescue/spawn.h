/* Finds gpulog-rescue and starts it where the program will not notice it. */
#ifndef GL_SPAWN_H
#define GL_SPAWN_H

#include <sys/types.h>

/* `path` names the program, or is NULL to search; `folder` is one more place to search, or NULL.
 * `input` becomes its standard input, and it starts with all signals blocked. `parent` gets a
 * process that stays for as long as the helper does, or 0. Returns 0 or an errno. */
int gl_spawn_rescue(const char *path, const char *folder, int input, pid_t *parent);

/* Takes that process off the program's hands, if it ends in time. */
void gl_end_parent(pid_t parent, int limit_ms);

#endif
