#include "run/hooks/location.h"

#include "report/suspects.h"
#include "run/hooks/blame.h"

enum { MOST_GRIDS = 8, MOST_STOPS = 12 };

static const char *name_of(const char *symbol) {
  symbol = gl_function_itself(symbol);
  gl_kernel *known = *symbol ? gl_kernel_called(symbol) : NULL;
  return known ? gl_kernel_name(known) : symbol;
}

static void append_place(gl_buffer *out, const gl_dump_place *place) {
  for (const gl_line *at = place->chain; at < place->chain + place->depth; at++)
    gl_buffer_printf(out, "%s%s:%u%s%.100s", at > place->chain ? ", inlined at " : "",
                     basename(at->file), at->line, *at->function ? " in " : "",
                     name_of(at->function));
  if (!place->depth)
    gl_buffer_printf(out, "%.100s%s0x%llx", name_of(place->function), *place->function ? "+" : "",
                     (unsigned long long)place->offset);
}

static void append_warp(gl_buffer *out, gl_dump_warp warp, const gl_dump_grid *grid) {
  gl_buffer_printf(out, "block ");
  gl_append_index(out, warp.block, grid->size);
  gl_buffer_printf(out, ", warp %u", warp.number);
}

static bool blame(gl_buffer *out, const char *symbol, const gl_dump_grid *grid) {
  return gl_blame(
      out, -1,
      grid ? (gl_culprit){name_of(symbol), 0, grid->size, grid->block_size, grid->arguments}
           : (gl_culprit){.name = name_of(symbol)});
}

static void describe_fault(gl_buffer *out, const gl_dump_fault *fault) {
  gl_buffer_printf(out, "\n  fault: %s", fault->kind);
  if (*fault->place.function || fault->place.offset) {
    gl_buffer_printf(out, "\n  %s: ",
                     !fault->is_exact       ? "at or before"
                     : fault->may_be_merged ? "at or near"
                                            : "at");
    append_place(out, &fault->place);
    gl_buffer_printf(out, "%s",
                     !fault->place.depth ? "; build with -lineinfo to get the line"
                     : fault->may_be_merged
                         ? "; the compiler may have merged the accesses of two branches"
                         : "");
  }
  if (fault->has_warp) {
    gl_buffer_printf(out, "\n  in: ");
    append_warp(out, fault->warp, fault->grid);
  }
  blame(out, fault->kernel, fault->grid);
}

static void describe_grid(gl_buffer *out, const gl_dump_grid *grid) {
  blame(out, grid->kernel, grid);
  gl_buffer_printf(out, "\n  its warps are now, the odd ones first:");
  for (const gl_dump_stop *stop = grid->stops.at;
       stop < grid->stops.at + GL_MIN(grid->stops.count, MOST_STOPS); stop++) {
    gl_buffer_printf(out, "\n    %zu at ", stop->warps);
    append_place(out, &stop->place);
    gl_buffer_printf(out, " (%s", stop->warps > 1 ? "the first is " : "");
    append_warp(out, stop->example, grid);
    gl_buffer_printf(out, ")");
  }
  if (grid->stops.count > MOST_STOPS)
    gl_buffer_printf(out, "\n    more at %zu other places", grid->stops.count - MOST_STOPS);
}

void gl_describe_dump(gl_buffer *out, const gl_dump *dump, const char *problem) {
  size_t running = 0;
  if (!problem && dump->fault.kind)
    describe_fault(out, &dump->fault);
  GL_EACH (grid, &dump->grids)
    if (!problem && !dump->fault.kind && grid->stops.count && running++ < MOST_GRIDS)
      describe_grid(out, grid);
  if (running > MOST_GRIDS)
    gl_buffer_printf(out, "\n  %zu more kernels are running", running - MOST_GRIDS);
  if (problem || (!dump->fault.kind && !running)) {
    gl_buffer_printf(out, "\n  not located: the driver's core dump is of no use, since %s",
                     problem ? problem : "no kernel was running");
    gl_describe_suspects(out, -1, "the GPU");
  }
}
