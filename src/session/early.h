/* Saves early records that no drain has taken, before an exit, a failed assert, a reset or an
 * unload destroys them. */
#ifndef GL_SESSION_EARLY_H
#define GL_SESSION_EARLY_H

/* For a program that may have no source file with gpulog.cuh. CUDA must have started. */
void gl_save_early_records_at_exit(void);

#endif
