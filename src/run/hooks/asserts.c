#include "run/hooks/asserts.h"

#include "cuda/errors.h"
#include "run/hooks/blame.h"
#include "run/hooks/session.h"
#include "text/format.h"

enum { NAMED_THREADS = 3, SHOWN_LINES = 3, LONGEST_LINE = 200 };

typedef GL_VECTOR(gl_failed_warp) warps;

typedef struct thread {
  uint32_t block[3], number;
  gl_buffer printed;
} thread;

typedef struct threads {
  thread at[NAMED_THREADS];
  size_t count;
} threads;

static uint64_t block_of(const gl_failed_warp *warp) {
  return (uint64_t)warp->block_yz << 32 | warp->block_x;
}

static uint32_t first_thread_of(const gl_failed_warp *warp) {
  return warp->warp_and_assert % 32 * 32 + (uint32_t)__builtin_ctz(warp->lanes);
}

static int by_place(const void *left, const void *right) {
  const gl_failed_warp *a = left, *b = right;
  return block_of(a) != block_of(b) ? GL_ORDER(block_of(a), block_of(b))
                                    : GL_ORDER(first_thread_of(a), first_thread_of(b));
}

static warps warps_of(const gl_mailbox *mailbox, uint32_t index) {
  warps found = {0};
  for (const gl_failed_warp *at = mailbox->failed_warps;
       at < mailbox->failed_warps + GL_FAILED_WARPS; at++)
    if (at->lanes && at->warp_and_assert / 32 == index)
      (void)gl_push(&found, *at);
  gl_sort(&found, by_place);
  return found;
}

static void keep_text(void *context, const gl_group *group) {
  threads *first = context;
  const gl_site_definition *site = &group->site->is;
  for (thread *one = first->at; one < first->at + first->count; one++) {
    const uint32_t lane = 1U << one->number % 32;
    if (memcmp(group->block, one->block, sizeof one->block) != 0 ||
        group->warp != one->number / 32 || !(group->lanes & lane) || site->kind > GPULOG_KIND_PRINT)
      continue;
    gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
    gl_cursor cursor = gl_cursor_at(group);
    for (uint32_t count = gl_count_lanes(group->lanes & (lane - 1)) + 1; count; count--)
      gl_cursor_next(&cursor, arguments);
    gl_format(&one->printed, site->format, arguments, site->argument_count);
    gl_buffer_append(&one->printed, "\n", site->kind == GPULOG_KIND_MESSAGE);
  }
}

static void describe_thread(gl_buffer *out, thread *one, const gl_failed_assert *failed) {
  const gl_triple size = failed->block;
  gl_buffer_printf(out, "\n    block ");
  gl_append_index(out, one->block, (uint32_t[]){failed->grid.x, failed->grid.y, failed->grid.z});
  gl_buffer_printf(out, " thread ");
  gl_append_index(out,
                  (uint32_t[]){one->number % size.x, one->number / size.x % size.y,
                               one->number / size.x / size.y},
                  (uint32_t[]){size.x, size.y, size.z});
  const char *text = gl_buffer_text(&one->printed);
  const char *start = strchr(text, '\0');
  for (int lines = 0; start > text && (start[-1] != '\n' || !*start || ++lines < SHOWN_LINES);)
    start--;
  gl_buffer_printf(out, "%s", *start ? ", whose last lines were:" : "");
  for (size_t length; *start; start += length + (start[length] != '\0')) {
    length = strcspn(start, "\n");
    gl_buffer_printf(out, "\n      %.*s", (int)GL_MIN(length, LONGEST_LINE), start);
  }
  gl_buffer_free(&one->printed);
}

/* Appends how many there are, and gives the first few. */
static threads count_threads(gl_buffer *out, const warps *all) {
  threads first = {0};
  size_t count = 0;
  size_t blocks = 0;
  GL_EACH (warp, all) {
    count += gl_count_lanes(warp->lanes);
    blocks += warp == all->at || block_of(warp) != block_of(warp - 1);
    for (gl_failed_warp rest = *warp; rest.lanes && first.count < NAMED_THREADS;
         rest.lanes &= rest.lanes - 1)
      first.at[first.count++] =
          (thread){{rest.block_x, rest.block_yz & 0xffff, rest.block_yz >> 16},
                   .number = first_thread_of(&rest)};
  }
  gl_buffer_printf(out, "%zu thread%s of %zu block%s", count, gl_plural(count), blocks,
                   gl_plural(blocks));
  return first;
}

static bool blame(gl_buffer *out, const gl_ring *ring, const gl_failed_assert *failed,
                  const gl_dump *dump) {
  gl_buffer copy = {0};
  gl_culprit culprit = {"", failed->kernel, &failed->grid.x, .block = &failed->block.x};
  for (size_t i = 0; dump && i < dump->grids.count; i++)
    if ((uint32_t)dump->grids.at[i].id == failed->grid_id)
      culprit.arguments = dump->grids.at[i].arguments;
  if (failed->kernel >> GL_KERNEL_BITS == GL_KERNEL_TAG) {
    const gl_journal *journal = ring->memory.journal;
    const gl_named_call call =
        gl_journal_call(journal, failed->kernel % (1U << GL_KERNEL_BITS), &copy);
    culprit.name = gl_journal_kernel(journal, call.kernel);
    culprit.hash = 0;
  }
  gl_buffer_free(&copy);
  return gl_blame(out, ring->shape.device, culprit);
}

static bool describe(gl_buffer *out, const gl_session *session, const gl_dump *dump, gl_ring *ring,
                     uint32_t index) {
  const gl_failed_assert *failed = &ring->memory.mailbox->failed_asserts[index];
  const bool is_whole = index < GL_FAILED_ASSERTS && failed->is_whole;
  gl_assert_has_failed |= is_whole;
  warps all = warps_of(ring->memory.mailbox, index);
  if (is_whole) {
    gl_buffer_printf(out, "\n  assert: `%.*s` at %s:%u\n  failed in: ", GL_ASSERT_TEXT,
                     failed->condition, basename(failed->file), failed->line);
    if (ring->memory.mailbox->failed_warps[GL_FAILED_WARPS - 1].lanes)
      gl_buffer_printf(out, "at least ");
    threads first = count_threads(out, &all);
    gl_buffer_printf(out, ", before the kernel was stopped. The first:");
    gl_sinks_recall(session->sinks, ring, failed->grid_id, keep_text, &first);
    for (size_t i = 0; i < first.count; i++)
      describe_thread(out, &first.at[i], failed);
  } else if (all.count) {
    gl_buffer_printf(out, "\n  other asserts failed in: ");
    count_threads(out, &all);
  }
  gl_vector_free(&all);
  return is_whole && blame(out, ring, failed, dump);
}

bool gl_describe_asserts(const gl_session *session, const gl_dump *dump, gl_buffer *out) {
  bool has_named = false;
  GL_EACH_GPU (gpu, session->devices)
    for (uint32_t i = 0; i <= GL_FAILED_ASSERTS; i++)
      has_named |= describe(out, session, dump, gl_gpu_ring(gpu), i);
  return has_named;
}

int gl_first_error(int error) {
  if (!gl_is_fatal(error))
    return error;
  GL_WITH_SESSION;
  if (session)
    GL_EACH_GPU (gpu, session->devices)
      for (uint32_t i = 0; i < GL_FAILED_ASSERTS; i++)
        gl_assert_has_failed |= gl_gpu_ring(gpu)->memory.mailbox->failed_asserts[i].is_whole;
  return gl_assert_has_failed ? CUDA_ERROR_ASSERT : error;
}
