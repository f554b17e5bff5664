#include "dump/common/console.h"
#include "dump/options/options.h"

static const char help[] =
    "usage: gpulog-dump [options] FILE...\n"
    "Replays gpulog's log files. '-' is standard input. Several files merge by time.\n"
    "\n"
    "Filters (commas make lists, colons coordinates; no filter hides a loss):\n"
    "  --level LEVEL      trace, debug, info, warn or error, and all above it\n"
    "  --site LIST        attn.cu, attn.cu:88 or attn.cu:80-90\n"
    "  --block LIST       3, 0-7 or 1:0:0\n"
    "  --thread LIST      0-31,64 or 0:1, within the block\n"
    "  --device LIST      0, gpu0, 0-3 or host\n"
    "  --rank LIST, --launch LIST\n"
    "  --since T, --until T   2026-12-25T17:07:07Z, a time_ns, or 250ms after the start\n"
    "  --grep RE          an extended regular expression, on the message\n"
    "  --where CONDITION  on the arguments: '$2 > 1e6', 'x[i] < 0 && n == 3', nonfinite\n"
    "\n"
    "Order and amount, applied in this order:\n"
    "  --sort time|thread  --sort-memory SIZE (96M) of records, then files in TMPDIR\n"
    "  --collapse         a message that threads share appears once, with their ranges\n"
    "  --head N, --tail N  the first or last records. --head stops reading, and so misses\n"
    "                     later losses, except with --sort, --stats, --last or --recover\n"
    "  -f, --follow       keep reading while the program writes the log\n"
    "\n"
    "Output:\n"
    "  --pattern P        {message} {level} {time} {rank} {device} {launch} {sm} {block}\n"
    "                     {warp} {thread} {file} {line} {function}; or GPULOG_PATTERN\n"
    "  --prefix           lay printf's lines out by the pattern too, to say who printed them\n"
    "  --format F         text, jsonl, csv, or trace for Perfetto\n"
    "  --stats            for each site: records, losses, and each argument's values\n"
    "  --last             where each warp last logged, the odd ones out first\n"
    "  --tensor NAME      each program's tile from a Triton or Pallas print, as in NumPy\n"
    "  --diff A B         where each thread's two runs first part; --rtol R, --atol A\n"
    "  --check            verify the files\n"
    "  --recover OUT      write what can be read to a new, sound log\n"
    "  -h, --help, --version\n"
    "\n"
    "Examples:\n"
    "  gpulog-dump --where nonfinite --head 1 run.gpulog      the first NaN or infinity\n"
    "  gpulog-dump --block 3 --thread 17 run.gpulog           what one thread did\n"
    "  gpulog-dump --diff good.gpulog bad.gpulog --rtol 1e-5  where two runs part\n"
    "  gpulog-dump --level warn --collapse run.gpulog.rank*   each rank's warnings\n"
    "\n"
    "Exit status: 0 fine, 1 --diff found a difference, 2 wrong usage, not a readable\n"
    "log, or filters that left --diff nothing, 3 damaged or cut short (all that could\n"
    "be read was printed).\n";

void print_help(void) {
  gl_buffer text = {0};
  append_text(&text, help);
  console_write(&text);
  gl_buffer_free(&text);
}
