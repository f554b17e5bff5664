/* Has a GPU write notes into its journal, in the order of a stream. */
#ifndef GL_NOTES_H
#define GL_NOTES_H

#include "base/map.h"
#include "cuda/binding.h"

/* One launch of gpulog_note. */
typedef struct gl_note_call {
  CUcontext context;
  CUkernel kernel;
  CUstream aside; /* of gpulog's own, or NULL if it has none in that context */
  struct {
    gl_u64 session, state, channel, mask, value, kind;
  } words;
} gl_note_call;

typedef struct gl_note_wish {
  uint32_t channel;
  const char *name; /* a mark's */
  uint64_t value;
} gl_note_wish;

/* What a GPU has been given so far. Zeroed, it has nothing. */
typedef struct gl_notes {
  unsigned long long context_id; /* of the GPU's own context; a reset takes all else here */
  CUdeviceptr channels[GL_LAUNCH_CHANNEL + 1];
  CUstream aside;
  uint64_t session; /* no other set of notes has the same */
  gl_map bound;     /* its keys are the ids of contexts */
} gl_notes;

/* The caller serializes this with the binder's calls. Only a channel's first use is slow. */
int gl_notes_prepare(gl_notes *notes, gl_gpu *gpu, gl_binder *binder, CUcontext context,
                     gl_note_wish wish, gl_note_call *call);
void gl_notes_close(gl_notes *notes, gl_gpu *gpu);

/* The second note of a launch, from its first. */
gl_note_call gl_confirmation_of(gl_note_call first);

/* The note that goes before a graph is instantiated, or after, from the note of a replay. */
gl_note_call gl_enclosure_of(gl_note_call replay, bool after);

int gl_note_launch_on(const gl_note_call *call, CUstream stream);

/* For a default stream, the current context. NULL if there is none. */
CUcontext gl_context_of_stream(CUstream stream, int *ordinal);

/* As the compiler has spelt it. NULL before CUDA 12.3. */
const char *gl_function_name(CUfunction function);

#endif
