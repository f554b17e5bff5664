/* Fits gpulog into the program's process. */
#ifndef GL_PROCESS_H
#define GL_PROCESS_H

/* Arranges for exit, fork and closed standard streams. Call it again once CUDA has started. */
void gl_watch_process(void);

#endif
