#include "dump/findings/wording.h"

#include "dump/common/quoting.h"
#include "dump/findings/places.h"
#include "dump/names/element.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_MESSAGE = 500, LONGEST_REPORT = 6000, MOST_NAMED_FILES = 16 };

typedef struct teller {
  findings *found;
  const options *settings;
  gl_buffer *out;
  part_writer *write;
  gl_buffer first, second; /* of the next part */
  bool told, counts_steps;
} teller;

static void put(teller *state, finding_part part) {
  state->write(state->out, part, gl_buffer_text(&state->first), gl_buffer_text(&state->second));
  state->first.size = state->second.size = 0;
  state->told = true;
}

static GL_PRINTF(4, 5) void say(teller *state, finding_part part, const char *second,
                                const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  gl_buffer_vprintf(&state->first, format, arguments);
  va_end(arguments);
  append_text(&state->second, second);
  put(state, part);
}

typedef struct spelled_count {
  char text[32];
} spelled_count;

/* With commas between thousands. */
static spelled_count spelled(uint64_t count) {
  spelled_count result = {{0}};
  if (count >= 1000)
    result = spelled(count / 1000);
  const size_t size = strlen(result.text);
  snprintf(result.text + size, sizeof result.text - size, size ? ",%03u" : "%u",
           (unsigned)(count % 1000));
  return result;
}

static void tell_record(teller *state, finding_part part, const gl_group *record) {
  append_record_place(&state->first, record, lane_of(record));
  append_message(&state->second, record, lane_of(record), LONGEST_MESSAGE);
  put(state, part);
}

/* The command's own options are in `second`, and replace the given filters of the same names. */
static void tell_command(teller *state) {
  const options *settings = state->settings;
  const char *own = gl_buffer_text(&state->second);
  gl_buffer *out = &state->first;
  append_text(out, "gpulog-dump");
  const char *name = must_hold(&settings->filter_words);
  for (const char *end = name + settings->filter_words.size, *value; name < end;
       name = value + strlen(value) + 1) {
    value = name + strlen(name) + 1;
    if (strcmp(name, "where") == 0 || !strstr(own, name))
      gl_buffer_printf(out, " --%s%s%s", name, *value ? " " : "", value);
  }
  gl_buffer_printf(out, " %s", own);
  for (size_t i = 0; settings->path_count <= MOST_NAMED_FILES && i < settings->path_count; i++) {
    const char *path = strcmp(settings->paths[i], "-") == 0 ? "FILE" : settings->paths[i];
    append_text(out, *path == '-' ? " ./" : " ");
    append_shell_word(out, path);
  }
  append_text(out, settings->path_count > MOST_NAMED_FILES ? " FILE..." : "");
  state->second.size = 0;
  put(state, PART_COMMAND);
}

static void tell_rest(teller *state, uint64_t count, const char *noun) {
  if (count > MOST_EXAMPLES)
    say(state, PART_NOTE, "", "And %s more %s%s.", spelled(count - MOST_EXAMPLES).text, noun,
        gl_plural(count - MOST_EXAMPLES));
}

/* A report's first line is its headline. Each rank may have said much the same. */
static void tell_reports(teller *state, examples *list, const char *severity) {
  const gl_batch reports = store_batch(&list->first);
  SCOPED gl_buffer text = {0};
  for (size_t i = 0; i < reports.count; i++, text.size = 0) {
    append_message(&text, &reports.groups[i], lane_of(&reports.groups[i]), LONGEST_REPORT);
    const char *start = gl_buffer_text(&text);
    start += strncmp(start, "gpulog: ", 8) == 0 ? 8 : 0;
    const char *rest = strchrnul(start, '\n');
    gl_buffer_append(&state->first, start, (size_t)(rest - start));
    if (start[strspn(start, "abcdefghijklmnopqrstuvwxyz")] == ' ' || !strncmp(start, "timeout", 7))
      *must_hold(&state->first) = (char)toupper((unsigned char)*start);
    if (!i)
      say(state, PART_HEADLINE, severity, "%s", "");
    gl_buffer *details = i ? &state->second : &state->first;
    for (const char *line; *rest; gl_buffer_append(details, line, (size_t)(rest - line))) {
      append_text(details, details->size ? "\n" : "");
      line = rest + 1 + GL_MIN(strspn(rest + 1, " "), 2);
      rest = strchrnul(line, '\n');
    }
    if (i || details->size)
      put(state, i ? PART_SIMILAR : PART_DETAILS);
  }
  tell_rest(state, list->count, "report");
}

static void tell_failures(teller *state) {
  tell_reports(state, &state->found->failures, "bad");
  const gl_batch last = store_batch(&state->found->last_records.first);
  if (!last.count || state->found->hang)
    return;
  say(state, PART_NOTE, "", "The last records before it:");
  for (size_t i = last.count; i--;)
    tell_record(state, PART_RECORD, &last.groups[i]);
}

static void tell_level(teller *state, examples *list, gpulog_level level) {
  uint64_t records = 0;
  GL_EACH (site, &state->found->sites)
    records += *site && (*site)->first.site->is.level == level ? (*site)->records : 0;
  if (!records)
    return;
  const bool is_error = level == GPULOG_LEVEL_ERROR;
  say(state, PART_HEADLINE, is_error ? "bad" : "warning", "%s %s%s", spelled(records).text,
      is_error ? "error" : "warning", gl_plural(records));
  const gl_batch firsts = store_batch(&list->first);
  for (const gl_group *first = firsts.groups; first < firsts.groups + firsts.count; first++) {
    const uint64_t own = state->found->sites.at[first->site->index]->records;
    append_record_place(&state->first, first, lane_of(first));
    if (own > 1)
      gl_buffer_printf(&state->first, ", first of %s", spelled(own).text);
    append_message(&state->second, first, lane_of(first), LONGEST_MESSAGE);
    put(state, PART_RECORD);
  }
  tell_rest(state, list->count, "site");
  gl_buffer_printf(&state->second, "--level %s", gl_level_name(level));
  tell_command(state);
}

static void tell_fact(teller *state, const char *name) {
  if (state->second.size)
    say(state, PART_FACT, "", "%s", name);
}

static void tell_place(teller *state, const gl_group *first) {
  gl_buffer *value = &state->second;
  for (uint32_t i = 0; i < gl_mark_count(first); i++) {
    append_integer(value, "", first->marks[i]);
    tell_fact(state, first->labels->mark_names[i]);
  }
  const char *code = *gl_kernel_of(first) ? gl_kernel_of(first) : first->site->is.function;
  append_excerpt(value, code, strlen(code));
  tell_fact(state, *gl_kernel_of(first) ? "kernel" : "function");
  append_site(value, first->site);
  tell_fact(state, "site");
  append_device(value, first, state->found->several_ranks);
  tell_fact(state, "on");
  if (first->device != GPULOG_HOST) {
    append_integer(value, "", first->launch);
    tell_fact(state, "launch");
    append_block(value, first);
    tell_fact(state, "block");
  }
  append_thread(value, first, lane_of(first));
  tell_fact(state, "thread");
}

static void tell_value(teller *state, const gl_group *record, uint32_t argument) {
  append_integer(&state->second, "", argument);
  say(state, PART_VALUE, "", "%u", record->site->index);
}

/* A mask's -inf would answer a plain --where inf, so an infinity is asked for by its place. */
static void tell_story_command(teller *state, const story *told, uint32_t argument) {
  const gl_group *first = &told->first;
  gl_buffer *own = &state->second;
  if (state->found->several_ranks)
    gl_buffer_printf(own, "--rank %d ", first->rank);
  if (told->is_negative && first->device != GPULOG_HOST)
    gl_buffer_printf(own, "--launch %u --block %" PRIu64 " --thread %u ", first->launch,
                     gl_linear_block(first), gl_linear_thread(first, lane_of(first)));
  if (told == &state->found->nan)
    append_text(own, "--where nan");
  else
    gl_buffer_printf(own, "--where '$%u == %sinf'", argument + 1, told->is_negative ? "-" : "");
  append_text(own, " --head 1 --before 5 --after 2");
  tell_command(state);
}

static void tell_story(teller *state, story *told) {
  const gl_group *first = &told->first;
  const bool is_nan = told == &state->found->nan;
  if (!told->count)
    return;
  const uint32_t argument = first_value(first->site) + told->argument;
  append_text(&state->first, is_nan ? "First NaN: " : "First overflow: ");
  append_value_name(&state->first, first->site, argument);
  append_text(&state->first, is_nan ? "" : told->is_negative ? " is -inf" : " is inf");
  append_marks(&state->first, " at ", first);
  if (!gl_mark_count(first) && first->device != GPULOG_HOST)
    append_integer(&state->first, " in launch ", first->launch);
  say(state, PART_HEADLINE, "bad", "%s", "");
  tell_place(state, first);
  const gl_batch records = store_batch(&told->records);
  bool several_launches = false;
  for (size_t i = 0; i < records.count; i++) {
    several_launches |= records.groups[i].launch != first->launch;
    tell_record(state, i == told->before ? PART_CULPRIT : PART_RECORD, &records.groups[i]);
  }
  if (told->count > 1)
    say(state, PART_NOTE, "", "It is the first of %s.", spelled(told->count).text);
  if (!is_nan && state->found->nan.count && !state->found->several_ranks)
    say(state, PART_NOTE, "", "It comes %s.",
        told->follows_a_nan ? "after the first NaN" : "before the first NaN, and may be its cause");
  if (several_launches)
    say(state, PART_NOTE, "", "The command prints only this thread's records of launch %u.",
        first->launch);
  tell_value(state, first, told->argument);
  tell_story_command(state, told, argument);
}

static void append_tensor_name(gl_buffer *out, const gl_group *record) {
  argument_list arguments;
  read_lane(record, lane_of(record), arguments);
  append_excerpt(out, arguments[GL_SUMMARY_NAME].value.s, arguments[GL_SUMMARY_NAME].length);
}

static void tell_tensor(teller *state, tensor_story *told, size_t sort) {
  const gl_batch records = store_batch(&told->records);
  const gl_group *first = &records.groups[records.count - 1];
  gl_buffer_printf(&state->first,
                   "First %stensor with %s: ", sort == FORWARD_TENSOR ? "forward " : "",
                   told->kind == NOT_A_NUMBER ? "a NaN" : "an infinity");
  append_tensor_name(&state->first, first);
  append_text(&state->first, " at ");
  if (told->step.is_known)
    append_integer(&state->first, "step ", told->step.number);
  else
    append_site(&state->first, first->site);
  say(state, PART_HEADLINE, "bad", "%s", "");
  for (const gl_group *record = records.groups; record <= first; record++) {
    append_text(&state->first,
                told->has_earlier && record == records.groups ? "(the time before) " : "");
    tell_record(state, record == first ? PART_CULPRIT : PART_RECORD, record);
  }
  if (sort == ANY_TENSOR && records.count > 1) {
    append_text(&state->first, "The last good one before it is ");
    append_tensor_name(&state->first, first - 1);
    say(state, PART_NOTE, "", ".");
  }
  if (sort == ANY_TENSOR && told->step.is_known && state->counts_steps)
    say(state, PART_NOTE, "",
        "With no mark step, steps count the model's calls in the log from 0.");
  if (sort == ANY_TENSOR && state->found->tensors.count > 1)
    say(state, PART_NOTE, "", "It is the first of %s.", spelled(state->found->tensors.count).text);
  if (state->found->several_ranks)
    gl_buffer_printf(&state->second, "--rank %d ", first->rank);
  if (sort != ANY_TENSOR && told->step.is_known)
    gl_buffer_printf(&state->second, "--where 'step >= %" PRId64 "' ", told->step.number);
  gl_buffer_printf(&state->second, "--where 'nans > 0%s%s' --head 10",
                   sort == NAN_TENSOR ? "" : " || infs > 0",
                   told->kind == NEGATIVE_INFINITY ? " || neg_infs > 0" : "");
  tell_command(state);
}

/* Within one step, the first bad tensor explains the others. */
static void tell_tensors(teller *state, tensor_story *stories) {
  for (size_t i = 0; i < TENSOR_STORIES; i++) {
    bool is_news = stories[i].start.met;
    for (size_t j = 0; j < i; j++)
      is_news &= !stories[j].start.met || stories[j].step.number != stories[i].step.number;
    if (is_news)
      tell_tensor(state, &stories[i], i);
  }
}

static void tell_negatives(teller *state, bool masks) {
  findings *found = state->found;
  const gl_batch firsts = store_batch(&found->negatives.first);
  for (size_t i = 0; i < firsts.count; i++) {
    const gl_group *first = &firsts.groups[i];
    const uint32_t argument = found->negative_arguments[i];
    const bool is_tensor = gl_is_summary(first->site);
    const tally all =
        is_tensor ? elements_of(first) : found->sites.at[first->site->index]->values[argument].all;
    if (is_mask(first->site, &all) != masks)
      continue;
    append_text(&state->first, "-inf in ");
    if (is_tensor)
      append_tensor_name(&state->first, first);
    else
      append_value_name(&state->first, first->site, first_value(first->site) + argument);
    const uint64_t count = all.finite + nonfinite_count(&all);
    say(state, PART_HEADLINE, masks ? "calm" : "warning", "%s: %s of %s value%s",
        masks ? " looks like a mask" : "", spelled(all.troubles[NEGATIVE_INFINITY]).text,
        spelled(count).text, gl_plural(count));
    tell_record(state, PART_RECORD, first);
    if (!is_tensor)
      tell_value(state, first, argument);
  }
  if (masks && found->negatives.count > MOST_EXAMPLES)
    say(state, PART_NOTE, "", "%" PRIu64 " more values have a -inf; --stats lists them.",
        found->negatives.count - MOST_EXAMPLES);
}

static void tell_losses(teller *state) {
  findings *found = state->found;
  if (!found->losses.count)
    return;
  if (found->lost)
    say(state, PART_HEADLINE, "warning", "%s%s record%s lost",
        found->uncounted_loss ? "At least " : "", spelled(found->lost).text,
        found->lost == 1 ? " was" : "s were");
  else
    say(state, PART_HEADLINE, "warning", "Records were lost, and nobody could count them");
  const gl_batch notices = store_batch(&found->losses.first);
  for (size_t i = 0; i < notices.count; i++) {
    append_text(&state->first, i ? "\n" : "");
    append_message(&state->first, &notices.groups[i], lane_of(&notices.groups[i]), LONGEST_MESSAGE);
  }
  put(state, PART_DETAILS);
  tell_rest(state, found->losses.count, "notice");
  say(state, PART_NOTE, "", "An earlier NaN or a later record may be among them.");
}

static void tell_damage(teller *state, bool incomplete) {
  const gl_buffer *problems = console_deferred();
  if (!incomplete && !problems->size)
    return;
  say(state, PART_HEADLINE, "warning", "The log %s",
      incomplete ? "is not whole" : "has stray bytes");
  if (problems->size)
    say(state, PART_DETAILS, "", "%.*s", (int)GL_MIN(problems->size - 1, LONGEST_REPORT),
        problems->data);
}

void tell_findings(findings *found, const options *settings, const reading *input, gl_buffer *out,
                   part_writer *write) {
  teller state = {found, settings, out, .write = write, .counts_steps = input->counts_steps};
  const bool chosen = settings->filter_words.size || has_limit(settings);
  tell_failures(&state);
  tell_level(&state, &found->errors, GPULOG_LEVEL_ERROR);
  tell_tensors(&state, found->tensors.stories);
  tell_story(&state, &found->nan);
  tell_story(&state, &found->overflow);
  tell_level(&state, &found->warnings, GPULOG_LEVEL_WARN);
  tell_losses(&state);
  tell_damage(&state, input->incomplete);
  tell_negatives(&state, false);
  tell_reports(&state, &found->cautions, "warning");
  if (!state.told && !found->records)
    say(&state, PART_HEADLINE, "calm", "%s",
        chosen ? "No record passes the filters" : "The log has no records");
  else if (!state.told)
    say(&state, PART_HEADLINE, "good", "No errors, warnings, NaNs, overflows or lost records%s",
        chosen ? " among the chosen records" : "");
  tell_negatives(&state, true);
  gl_buffer_free(&state.first);
  gl_buffer_free(&state.second);
}
