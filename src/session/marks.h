/* Notes in the launches' channel of a journal. gpulog_mark is in marks.c too. */
#ifndef GL_MARKS_H
#define GL_MARKS_H

#include "cuda/notes.h"

/* A note with that value, for the stream's context. False if its device has no ring. */
bool gl_note_for_launch(CUstream stream, uint32_t value, gl_note_call *note);

#endif
