/* Notes of launches, by which records get their kernel's name. gpulog_mark is in marks.c too. */
#ifndef GL_MARKS_H
#define GL_MARKS_H

#include "cuda/notes.h"
#include "report/kernels.h"

/* The note that goes before a launch of `kernel` in the stream's context, or before a graph's if
 * that is NULL. False if the device has no ring. `certain`: no kernel that logs can come between
 * the two. */
bool gl_note_for_launch(gl_kernel *kernel, CUstream stream, bool certain, gl_note_call *note);

/* From the note to the launch, a thread holds this, so that no other's notes come between. If it
 * cannot be had, all names are doubted. */
bool gl_launch_lock(CUcontext context);
void gl_launch_unlock(CUcontext context);

void gl_doubt_names(gl_doubt which);

#endif
