/* The native frames of the calling thread. Unwinding takes microseconds, so it is done once for
 * each way to a launch, and leaves a list of *probes*: the words that decided its course. They are
 * each return address, each saved frame pointer, since a frame that has one may vary in size, and
 * the identity of each library. If those read the same again, unwinding would find the same.
 *
 * The lists form a tree of *steps*. Each probe lies where the values before it say that it does, so
 * a walk down the tree reads only what unwinding would read. */
#include "run/origin/caller.h"
#include "run/origin/memo.h"

#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unwind.h>

enum { MOST_FRAMES = GL_NATIVE_FRAMES + 16 }; /* with the hooks' own */

/* On the stack, places and frame pointers count from `base`, the frame of gl_native_caller. So
 * threads share their steps. */
typedef struct probe {
  uintptr_t place;
  enum { RETURN_ADDRESS, FRAME_POINTER, IN_LIBRARY } kind;
} probe;

typedef struct step {
  uintptr_t seen;          /* what the probe before gave */
  const gl_caller *caller; /* in a last step */
  probe probe;             /* in any other */
  struct step *_Atomic first_next;
} step;

typedef struct frame {
  uintptr_t code, bottom, pointer; /* its program counter, stack pointer and frame pointer */
} frame;

typedef struct trace {
  uintptr_t base;
  size_t frame_count, probe_count;
  frame frames[MOST_FRAMES];
  probe probes[4 * MOST_FRAMES];
} trace;

__attribute__((no_sanitize_address)) static uintptr_t word_at(uintptr_t address) {
  uintptr_t word;
  __builtin_memcpy(&word, (const void *)address, sizeof word);
  return word;
}

/* On Arm, a saved return address may have a signature in its top bits, which varies. */
static uintptr_t without_signature(uintptr_t word) {
  return word << 16 >> 16;
}

static uintptr_t read_probe(probe read, uintptr_t base) {
  const uintptr_t word = word_at(read.kind == IN_LIBRARY ? read.place : base + read.place);
  return read.kind == RETURN_ADDRESS  ? without_signature(word)
         : read.kind == FRAME_POINTER ? word - base
                                      : word;
}

/* ---- Where a callee has saved its caller's registers, or 0 ---- */

#ifdef __aarch64__
enum { POINTER_REGISTER = 29 };

static uintptr_t pointer_slot(const frame *callee, const frame *caller) {
  const bool has_record = callee->pointer >= callee->bottom && callee->pointer < caller->bottom;
  return has_record && word_at(callee->pointer) == caller->pointer ? callee->pointer : 0;
}

static uintptr_t return_slot(const frame *callee, const frame *caller) {
  const uintptr_t record = pointer_slot(callee, caller);
  return record && without_signature(word_at(record + 8)) == caller->code ? record + 8 : 0;
}
#else
enum { POINTER_REGISTER = 6 };

/* Registers are pushed first, so the highest copy is the saved one. */
static uintptr_t pointer_slot(const frame *callee, const frame *caller) {
  for (uintptr_t slot = caller->bottom - 16; slot >= callee->bottom; slot -= 8)
    if (word_at(slot) == caller->pointer)
      return slot;
  return 0;
}

static uintptr_t return_slot(const frame *callee, const frame *caller) {
  const uintptr_t slot = caller->bottom - 8;
  return slot >= callee->bottom && word_at(slot) == caller->code ? slot : 0;
}
#endif

/* ---- The program or library that has an address ---- */

typedef struct search {
  uintptr_t address, bias, build_id;
  gl_binary binary;
} search;

static void find_build_id(search *wanted, const Elf64_Phdr *notes) {
  const uintptr_t start = wanted->bias + notes->p_vaddr;
  for (size_t at = 0; notes->p_align == 4 && at + 24 <= notes->p_filesz;) {
    const Elf64_Nhdr *note = (const Elf64_Nhdr *)(start + at);
    at += sizeof *note + (note->n_namesz + 3UL) / 4 * 4;
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU") {
      wanted->binary.build_id = word_at(wanted->build_id = start + at);
      wanted->binary.build_id_offset = notes->p_offset + at;
    }
    at += (note->n_descsz + 3UL) / 4 * 4;
  }
}

static int look_in(struct dl_phdr_info *loaded, size_t size, void *context) {
  (void)size;
  search *wanted = context;
  const Elf64_Phdr *parts = loaded->dlpi_phdr, *end = parts + loaded->dlpi_phnum, *part = parts;
  wanted->bias = loaded->dlpi_addr;
  while (part < end && (part->p_type != PT_LOAD ||
                        wanted->address - wanted->bias - part->p_vaddr >= part->p_memsz))
    part++;
  if (part == end)
    return 0;
  for (part = parts; part < end; part++)
    if (part->p_type == PT_NOTE)
      find_build_id(wanted, part);
  const char *name = *loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe";
  struct stat status;
  if (realpath(name, wanted->binary.path) && !stat(name, &status))
    wanted->binary.modified_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
  else
    strncpy(wanted->binary.path, *loaded->dlpi_name ? name : "program", PATH_MAX - 1);
  return 1;
}

/* Another library may come to lie where this one does. The code is probed first, since it is surely
 * mapped. If even that is the same, so is the place of the build id. */
static bool add_frame(trace *traced, gl_caller *caller, uintptr_t address) {
  search found = {.address = address};
  if (!dl_iterate_phdr(look_in, &found))
    return false;
  const size_t size = offsetof(gl_binary, path) + strlen(found.binary.path) + 1;
  const gl_binary *binary = gl_memo_intern((gl_key){&found.binary, size});
  if (!binary)
    return false;
  if (!caller->count || caller->frames[caller->count - 1].binary != binary) {
    traced->probes[traced->probe_count++] = (probe){address / 8 * 8, IN_LIBRARY};
    if (found.build_id)
      traced->probes[traced->probe_count++] = (probe){found.build_id, IN_LIBRARY};
  }
  caller->frames[caller->count++] = (gl_native_frame){binary, address - found.bias};
  return true;
}

/* ---- Unwinding ---- */

/* The first frame that is kept is that of gl_native_caller. */
static _Unwind_Reason_Code keep_frame(struct _Unwind_Context *context, void *argument) {
  trace *traced = argument;
  const frame found = {_Unwind_GetIP(context), _Unwind_GetCFA(context),
                       _Unwind_GetGR(context, POINTER_REGISTER)};
  if (found.bottom <= traced->base)
    traced->frame_count = 0;
  traced->frames[traced->frame_count++] = found;
  return traced->frame_count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* It ends early at a frame that no probe can vouch for, such as a signal's. */
static const gl_caller *unwind(trace *traced, uintptr_t return_address) {
  gl_caller caller = {0};
  uintptr_t saved_pointer = 0; /* where the callee's frame pointer is */
  _Unwind_Backtrace(keep_frame, traced);
  for (size_t i = 1; i < traced->frame_count && caller.count < GL_NATIVE_FRAMES; i++) {
    const frame *callee = &traced->frames[i - 1], *now = callee + 1;
    if (i > 1 && callee->pointer >= callee->bottom && callee->pointer < now->bottom) {
      if (!saved_pointer)
        break;
      traced->probes[traced->probe_count++] = (probe){saved_pointer - traced->base, FRAME_POINTER};
    }
    const uintptr_t slot = now->code ? return_slot(callee, now) : 0;
    if (!slot)
      break;
    traced->probes[traced->probe_count++] = (probe){slot - traced->base, RETURN_ADDRESS};
    if (now->pointer != callee->pointer)
      saved_pointer = i == 1 ? traced->base : pointer_slot(callee, now);
    if ((caller.count || now->code == return_address) && !add_frame(traced, &caller, now->code - 1))
      break;
  }
  if (!caller.count)
    add_frame(traced, &caller, return_address - 1);
  return caller.count ? gl_memo_intern(GL_KEY(caller)) : NULL;
}

/* ---- The tree ---- */

/* With no `made`, it only looks. The root comes after NULL, by the return address. */
static step *step_after(step *before, uintptr_t seen, const step *made) {
  const uintptr_t key[] = {(uintptr_t)before, seen};
  const gl_question question = {GL_OF_STEP, gl_hash_word(key[0] << 16, seen), {GL_KEY(key)}};
  if (!made)
    return gl_memo_find(question);
  step *next = gl_memo_add(question, GL_KEY(*made));
  if (before && !before->first_next)
    before->first_next = next;
  return next;
}

/* Steps that exist are followed, even if they have other probes than this trace. */
static __attribute__((noinline)) const gl_caller *learn(uintptr_t base, uintptr_t return_address) {
  trace traced = {.base = base};
  const gl_caller *caller = gl_memo_is_full() ? NULL : unwind(&traced, return_address);
  step *at = NULL;
  for (size_t done = 0; caller && !(at && at->caller);) {
    step made = {.seen = at ? read_probe(at->probe, base) : return_address};
    if (done < traced.probe_count)
      made.probe = traced.probes[done];
    else
      made.caller = caller;
    if (!(at = step_after(at, made.seen, &made)))
      break;
    done += at->probe.place == made.probe.place && at->probe.kind == made.probe.kind;
  }
  return caller;
}

__attribute__((noinline)) const gl_caller *gl_native_caller(const void *return_address) {
  const uintptr_t base = (uintptr_t)__builtin_frame_address(0);
  step *at = step_after(NULL, (uintptr_t)return_address, NULL);
  while (at && !at->caller) {
    const uintptr_t seen = read_probe(at->probe, base);
    step *likely = at->first_next;
    at = likely && likely->seen == seen ? likely : step_after(at, seen, NULL);
  }
  /* Being volatile, it keeps the call from becoming a jump, which would give up this frame. */
  const gl_caller *volatile caller = at ? at->caller : learn(base, (uintptr_t)return_address);
  return caller;
}
