#include "dump/html/html.h"

#include "dump/html/findings.h"
#include "dump/html/json.h"
#include "dump/html/sites.h"
#include "dump/html/warps.h"

#include <unistd.h>

/* assemble.cmake makes this from the folder page. The data follows it. */
__asm__(".pushsection .rodata\n"
        "html_page: .incbin \"" HTML_PAGE "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char html_page[] __attribute__((visibility("hidden")));

enum { PAGE_BYTES = 4900000, WARP_BYTES = 400 << 10, PATH_BYTES = 16 << 10, PROBLEM_BYTES = 4000 };

typedef struct html {
  stage base;
  const options *settings;
  const reading *input;
  uint64_t records;
  int64_t earliest, latest;
  bool hang;
  recent kept;
  findings found;
  sites all;
  warps last;
} html;

static bool put(stage *self, const gl_group *group) {
  html *state = (html *)self;
  measured values;
  if (is_notice(group)) {
    if (findings_add_notice(&state->found, &state->kept, group)) {
      state->hang = true;
      warps_freeze(&state->last, group->rank);
    }
    if (group->site->is.kind != GPULOG_KIND_REPORT)
      sites_add(&state->all, &state->kept, group, &values);
    return true;
  }
  if (!state->records)
    state->all.origin = state->earliest = state->latest = group->time_ns;
  state->earliest = GL_MIN(state->earliest, group->time_ns);
  state->latest = GL_MAX(state->latest, group->time_ns);
  sites_add(&state->all, &state->kept, group, &values);
  state->records += values.records;
  findings_add(&state->found, &state->kept, &values);
  warps_add(&state->last, group);
  recent_add(&state->kept, group);
  return true;
}

/* What the page needs to spell commands: the files and the filters, as a shell's words. */
static void write_command(gl_buffer *out, const options *settings) {
  size_t end = out->size + PATH_BYTES;
  json_name(out, ",\"title\":", basename(settings->paths[0]));
  json_integer(out, ",\"fileCount\":", (int64_t)settings->path_count);
  append_text(out, ",\"files\":[");
  for (size_t i = 0; i < settings->path_count && out->size < end; i++)
    json_shell_word(out, json_comma(out), settings->paths[i]);
  append_text(out, "],\"filters\":[");
  const char *word = must_hold(&settings->filter_words);
  for (const char *stop = word + settings->filter_words.size; word < stop;) {
    const char *value = word + strlen(word) + 1;
    append_text(out, json_comma(out));
    json_name(out, "[", word);
    json_shell_word(out, ",", value);
    append_text(out, "]");
    word = value + strlen(value) + 1;
  }
  append_text(out, "]");
  if (settings->head != NO_LIMIT)
    json_integer(out, ",\"head\":", (int64_t)settings->head);
  if (settings->tail != NO_LIMIT)
    json_integer(out, ",\"tail\":", (int64_t)settings->tail);
}

static void finish(stage *self) {
  html *state = (html *)self;
  const gl_buffer *problems = console_deferred();
  gl_buffer out = {0};
  append_text(&out, html_page);
  append_text(&out, "<script type=\"application/json\" id=\"data\">");
  json_integer(&out, "{\"records\":", (int64_t)state->records);
  json_integer(&out, ",\"origin\":", state->all.origin);
  json_integer(&out, ",\"earliest\":", state->earliest);
  json_integer(&out, ",\"latest\":", state->latest);
  append_integer(&out, ",\"incomplete\":", state->input->incomplete);
  json_text(&out, ",\"problems\":", must_hold(problems), problems->size, PROBLEM_BYTES);
  write_command(&out, state->settings);
  append_integer(&out, ",\"hang\":", state->hang);
  append_text(&out, ",\"warps\":[");
  if (state->hang || state->found.failures.count || state->input->incomplete)
    warps_write(&state->last, &state->kept, &out, WARP_BYTES);
  append_text(&out, "]");
  findings_finish(&state->found, &out);
  sites_finish(&state->all, &state->kept, &out, PAGE_BYTES);
  append_text(&out, "}</script>\n");
  console_write(&out);
  gl_buffer_free(&out);
  warps_free(&state->last);
  recent_free(&state->kept);
}

stage *html_stage(const options *settings, const reading *input) {
  if (isatty(STDOUT_FILENO))
    console_fail("--format html writes a page for a browser; add '> run.html' to the command");
  html *state = allocate(sizeof *state);
  *state = (html){.base = {.put = put, .finish = finish}, .settings = settings, .input = input};
  return &state->base;
}
