/* --format html: one page, which holds its script, its style and a summary of the log. */
#include "dump/findings/wording.h"
#include "dump/html/json.h"
#include "dump/html/parts.h"
#include "dump/stages/stage.h"

/* assemble.cmake makes this from the folder page. The data follows it. */
__asm__(".pushsection .rodata\n"
        "html_page: .incbin \"" HTML_PAGE "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char html_page[] __attribute__((visibility("hidden")));

enum { PAGE_BYTES = 4900000, WARP_BYTES = 400 << 10, PATH_BYTES = 16 << 10 };

typedef struct html {
  stage base;
  const options *settings;
  const reading *input;
  int64_t earliest, latest;
  findings found;
  listing listed;
  magnitudes layers;
  sites all;
  warps last;
} html;

static bool put(stage *self, const gl_group *group) {
  html *state = (html *)self;
  measured values;
  if (is_notice(group)) {
    if (findings_add_notice(&state->found, group))
      warps_freeze(&state->last, group->rank);
    if (group->site->is.kind != GPULOG_KIND_REPORT)
      sites_add(&state->all, &state->found.kept, group, &values);
    return true;
  }
  if (!state->found.records)
    state->all.origin = state->earliest = state->latest = group->time_ns;
  state->earliest = GL_MIN(state->earliest, group->time_ns);
  state->latest = GL_MAX(state->latest, group->time_ns);
  gl_group counted = *group;
  if (counted.selected &= ~state->input->repeats) {
    sites_add(&state->all, &state->found.kept, &counted, &values);
    findings_add(&state->found, &values);
    magnitudes_add(&state->layers, group, state->found.tensors.latest);
    listing_add(&state->listed, &values);
  }
  warps_add(&state->last, group);
  findings_remember(&state->found, group, state->input->repeats);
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
    json_text(out, ",", value, strlen(value), SIZE_MAX);
    append_text(out, "]");
    word = value + strlen(value) + 1;
  }
  append_text(out, "]");
  if (settings->head != NO_LIMIT)
    json_integer(out, ",\"head\":", (int64_t)settings->head);
  if (settings->tail != NO_LIMIT)
    json_integer(out, ",\"tail\":", (int64_t)settings->tail);
}

static void write_part(gl_buffer *out, finding_part part, const char *first, const char *second) {
  static const char *const names[] = {"headline", "fact", "details", "similar", "record",
                                      "culprit",  "note", "value",   "command"};
  gl_buffer_printf(out, "%s[\"%s\"", json_comma(out), names[part]);
  json_text(out, ",", first, strlen(first), SIZE_MAX);
  json_text(out, ",", second, strlen(second), SIZE_MAX);
  append_text(out, "]");
}

static void write_findings(gl_buffer *out, html *state) {
  findings *found = &state->found;
  append_text(out, ",\"findings\":[");
  tell_findings(found, state->settings, state->input, out, write_part);
  json_integer(out, "],\"skipped\":", (int64_t)found->skipped);
  append_integer(out, ",\"lacksRecords\":", found->losses.count || state->input->incomplete);
  int64_t site_count = 0;
  GL_EACH (site, &found->sites)
    site_count += *site != NULL;
  append_integer(out, ",\"siteCount\":", site_count);
  story *told = found->nan.count ? &found->nan : &found->overflow;
  if (told->count) {
    const gl_group *first = &store_batch(&told->records).groups[told->before];
    json_sample(out, ",\"culprit\":", first, lane_of(first));
  }
}

static void finish(stage *self) {
  html *state = (html *)self;
  SCOPED gl_buffer out = {0};
  append_text(&out, html_page);
  append_text(&out, "<script type=\"application/json\" id=\"data\">");
  json_integer(&out, "{\"records\":", (int64_t)state->found.records);
  json_integer(&out, ",\"origin\":", state->all.origin);
  json_integer(&out, ",\"earliest\":", state->earliest);
  json_integer(&out, ",\"latest\":", state->latest);
  write_command(&out, state->settings);
  append_integer(&out, ",\"hang\":", state->found.hang);
  append_text(&out, ",\"warps\":[");
  if (state->found.hang || state->found.failures.count || state->input->incomplete)
    warps_write(&state->last, &state->found.kept, &out, WARP_BYTES);
  append_text(&out, "]");
  write_findings(&out, state);
  magnitudes_finish(&state->layers, &out);
  listing_finish(&state->listed, &state->found.kept, &out);
  sites_finish(&state->all, &state->found.kept, &out, PAGE_BYTES);
  append_text(&out, "}</script>\n");
  console_write(&out);
}

stage *html_stage(const options *settings, const reading *input) {
  return &NEW(html, .base = {.put = put, .finish = finish}, .settings = settings, .input = input)
              ->base;
}
