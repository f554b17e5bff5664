#ifndef GL_START_H
#define GL_START_H

/* Starts a session from the environment alone, unless there is one. It covers no device yet. After
 * a failure it does not try again. */
void gl_start_implicit(void);

#endif
