#include "dump/stages/export.h"

#include "base/utf8.h"
#include "dump/common/console.h"
#include "text/format.h"
#include "text/plan.h"

#include <inttypes.h>
#include <math.h>

enum { SPILL_SIZE = 4 << 20, KNOWN_SITES = 8 };

const char *kind_name(gpulog_kind kind) {
  static const char *const names[] = {"message", "print", "span", "loss", "skipped", "report"};
  return names[kind];
}

/* How many of the first bytes surely need no escape, going by eight at a time. */
static size_t plain_prefix(const uint8_t *text, size_t size) {
  const uint64_t ones = 0x0101010101010101;
  for (size_t done = 0; size >= 8 && done < size; done += 8) {
    uint64_t word;
    memcpy(&word, text + GL_MIN(done, size - 8), sizeof word);
    /* Each term sets the top bit of a byte that is DEL or above, a control, or one of the two. */
    if ((word | (word + ones) | (word - ' ' * ones) | ((word ^ '"' * ones) - ones) |
         ((word ^ '\\' * ones) - ones)) &
        0x80 * ones)
      return done;
  }
  return size >= 8 ? size : 0;
}

void append_json_string(gl_buffer *out, const char *text, size_t size) {
  const uint8_t *bytes = (const uint8_t *)text;
  size_t copied = 0;
  append_text(out, "\"");
  for (size_t i = plain_prefix(bytes, size), step; i < size; i += GL_MAX(step, 1)) {
    step = gl_utf8_size(bytes + i, size - i);
    /* Of the longer characters, only those that start with 0xc2 can be controls. */
    unsigned code = !step ? 0xfffd : bytes[i] == 0xc2 ? bytes[i + 1] : step > 1 ? 'x' : bytes[i];
    if (step && code >= ' ' && code != '"' && code != '\\' && (code < 0x7f || code >= 0xa0))
      continue;
    gl_buffer_append(out, text + copied, i - copied);
    /* Perfetto 52 misses the end of a string whose last character is an escaped backslash. */
    if (code == '"' || (code == '\\' && i + 1 < size) || code == '\n')
      gl_buffer_printf(out, "\\%c", code == '\n' ? 'n' : (int)code);
    else
      gl_buffer_printf(out, "\\u%04x", code);
    copied = i + GL_MAX(step, 1);
  }
  gl_buffer_append(out, text + copied, size - copied);
  append_text(out, "\"");
}

static void append_decimal(gl_buffer *out, int64_t number) {
  char *to = gl_buffer_reserve(out, GL_MAX_DIGITS + GL_SLACK);
  if (to)
    out->size += (size_t)(gl_put_signed(to, number) - to);
}

static void append_json_number(gl_buffer *out, const gpulog_argument *plain) {
  if (is_float(plain->type) && !isfinite(plain->value.f)) {
    double number = plain->value.f;
    append_text(out, isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"");
  } else if (plain->type == GPULOG_TYPE_POINTER) {
    gl_buffer_printf(out, "\"0x%" PRIx64 "\"", plain->value.u);
  } else if (plain->type == GPULOG_TYPE_INT32 || plain->type == GPULOG_TYPE_UINT32) {
    append_decimal(out, plain->value.i);
  } else {
    /* Parsers read doubles, so a float is spelled as the double that equals it. */
    append_number(out, is_float(plain->type) ? GPULOG_TYPE_FLOAT64 : plain->type, number_of(plain));
  }
}

static void append_json_elements(gl_buffer *out, const gpulog_argument *argument) {
  uint32_t width = argument->flags & GPULOG_ARGUMENT_ARRAY ? argument->width : 0;
  append_text(out, "[");
  for (uint32_t i = 0; i < argument->length; i++) {
    gpulog_argument element = gpulog_element(argument, i);
    append_text(out, i ? "," : "");
    append_text(out, width && i % width == 0 ? "[" : "");
    append_json_number(out, &element);
    append_text(out, width && (i + 1) % width == 0 ? "]" : "");
  }
  append_text(out, "]");
}

void append_json_arguments(gl_buffer *out, const gpulog_record *record) {
  append_text(out, "[");
  for (size_t i = 0; i < record->argument_count; i++) {
    const gpulog_argument *argument = &record->arguments[i];
    if (i)
      append_text(out, ",");
    if (has_elements(argument))
      append_json_elements(out, argument);
    else if (argument->type != GPULOG_TYPE_STRING)
      append_json_number(out, argument);
    else if (argument->flags & GPULOG_ARGUMENT_NULL)
      append_text(out, "null");
    else
      append_json_string(out, argument->value.s, argument->length);
  }
  append_text(out, "]");
}

static void append_json_marks(gl_buffer *out, const gpulog_record *record) {
  append_text(out, "{");
  for (size_t i = 0; i < record->mark_count; i++) {
    append_text(out, i ? ",\"" : "\"");
    append_text(out, record->marks[i].name);
    append_integer(out, "\":", record->marks[i].value);
  }
  append_text(out, "}");
}

void append_json_labels(gl_buffer *out, const gpulog_record *record) {
  append_text(out, ",\"kernel\":");
  append_json_string(out, record->kernel, strlen(record->kernel));
  append_text(out, ",\"marks\":");
  append_json_marks(out, record);
  append_text(out, ",\"template_arguments\":");
  append_json_string(out, record->template_arguments, strlen(record->template_arguments));
}

void append_csv_header(gl_buffer *out, bool collapse) {
  append_text(out, "time_ns,level,rank,device,launch,sm,block,warp,thread,file,line,function,"
                   "message,args,kind");
  append_text(out, collapse ? ",count,threads" : "");
  append_text(out, ",kernel,marks,template_arguments\n");
}

static void append_csv_text(gl_buffer *out, const char *text, size_t size) {
  size_t first = 0;
  while (first < size && (text[first] == ' ' || text[first] == '\n'))
    first++;
  /* A spreadsheet would run text that starts like this, quoted or not. */
  bool formula = first < size && text[first] && strchr("=+-@\t\r", text[first]);
  append_text(out, formula ? ",\"'" : ",\"");
  for (const char *quote; (quote = memchr(text, '"', size)); text = quote + 1) {
    gl_text_escape(out, text, (size_t)(quote - text));
    append_text(out, "\"\"");
    size -= (size_t)(quote - text) + 1;
  }
  gl_text_escape(out, text, size);
  append_text(out, "\"");
}

/* The fields that a site's records share while their labels do, spelled once. */
typedef struct known_site {
  gl_group made_for;
  gl_buffer source; /* from the file to the function */
  gl_buffer ending; /* from the kind on */
  gl_plan plan;
} known_site;

typedef struct exporter {
  gl_buffer *out;
  bool csv, collapse;
  gl_text_spill *spill;
  void *context;
  gl_buffer scratch;
  known_site sites[KNOWN_SITES];
} exporter;

static void spell_json_site(known_site *known, const gpulog_record *record,
                            const collapsed *shared) {
  append_text(&known->source, "],\"file\":");
  append_json_string(&known->source, record->file, strlen(record->file));
  append_integer(&known->source, ",\"line\":", record->line);
  append_text(&known->source, ",\"function\":");
  append_json_string(&known->source, record->function, strlen(record->function));
  append_text(&known->source, ",\"message\":");
  append_text(&known->ending, ",\"kind\":\"");
  append_text(&known->ending, kind_name(record->kind));
  append_text(&known->ending, "\"");
  if (shared)
    gl_buffer_printf(&known->ending, ",\"count\":%" PRIu64 ",\"threads\":\"%s\"", shared->count,
                     shared->threads);
  append_json_labels(&known->ending, record);
  append_text(&known->ending, "}\n");
}

static void spell_csv_site(known_site *known, const gpulog_record *record, const collapsed *shared,
                           gl_buffer *json) {
  append_csv_text(&known->source, record->file, strlen(record->file));
  append_integer(&known->source, ",", record->line);
  append_csv_text(&known->source, record->function, strlen(record->function));
  append_text(&known->ending, ",");
  append_text(&known->ending, kind_name(record->kind));
  if (shared)
    gl_buffer_printf(&known->ending, ",%" PRIu64 ",\"%s\"", shared->count, shared->threads);
  append_csv_text(&known->ending, record->kernel, strlen(record->kernel));
  json->size = 0;
  append_json_marks(json, record);
  append_csv_text(&known->ending, must_hold(json), json->size);
  append_csv_text(&known->ending, record->template_arguments, strlen(record->template_arguments));
  append_text(&known->ending, "\n");
}

static const known_site *know_site(exporter *state, const gl_group *group) {
  known_site *known = &state->sites[group->site->index % KNOWN_SITES];
  if (known->made_for.site != group->site)
    gl_plan_make(&known->plan, group->site);
  else if (!state->collapse && gl_same_labels(&known->made_for, group))
    return known;
  known->made_for = *group;
  known->source.size = known->ending.size = 0;
  gpulog_record record = gl_group_record(group, 0, NULL);
  collapsed shared = state->collapse ? collapsed_in(group) : (collapsed){0};
  if (state->csv)
    spell_csv_site(known, &record, state->collapse ? &shared : NULL, &state->scratch);
  else
    spell_json_site(known, &record, state->collapse ? &shared : NULL);
  must_hold(&known->source);
  must_hold(&known->ending);
  return known;
}

typedef struct label {
  char text[GL_SLACK];
  size_t size;
} label;

#define LABEL(text)                                                                                \
  { text, sizeof(text) - 1 }

/* What precedes each field from time_ns to the thread's z, in JSON and in CSV. */
enum { PLACE_FIELDS = 13, PLACE_ROOM = PLACE_FIELDS * (GL_MAX_DIGITS + GL_SLACK) };
static const label place_labels[2][PLACE_FIELDS] = {
    {LABEL("{\"time_ns\":"), LABEL(",\"level\":\""), LABEL("\",\"rank\":"), LABEL(",\"device\":"),
     LABEL(",\"launch\":"), LABEL(",\"sm\":"), LABEL(",\"block\":["), LABEL(","), LABEL(","),
     LABEL("],\"warp\":"), LABEL(",\"thread\":["), LABEL(","), LABEL(",")},
    {LABEL(""), LABEL(","), LABEL(","), LABEL(","), LABEL(","), LABEL(","), LABEL(","), LABEL(":"),
     LABEL(":"), LABEL(","), LABEL(","), LABEL(":"), LABEL(":")}};

static inline char *put_numbers(char *to, const label *labels, const int64_t *numbers,
                                size_t count) {
  for (size_t i = 0; i < count; i++)
    to = gl_put_signed(gl_put_padded_text(to, labels[i].text, labels[i].size), numbers[i]);
  return to;
}

static char *put_warp(char *to, const label *labels, const gl_group *group) {
  const uint32_t *block = group->device == GPULOG_HOST ? (const uint32_t[3]){0} : group->block;
  const int64_t numbers[] = {group->rank, group->device, group->launch, group->sm,
                             block[0],    block[1],      block[2],      group->warp};
  to = put_numbers(to, labels, &group->time_ns, 1);
  to = gl_put_padded_text(to, labels[1].text, labels[1].size);
  to = stpcpy(to, gl_level_name(group->site->is.level));
  return put_numbers(to, labels + 2, numbers, GL_COUNT(numbers));
}

static char *put_thread(char *to, const label *labels, const gl_group *group, uint32_t lane) {
  uint32_t thread[3];
  gl_thread_coordinates(group, lane, thread);
  return put_numbers(to, labels + PLACE_FIELDS - 3, (int64_t[]){thread[0], thread[1], thread[2]},
                     3);
}

static void format_message(gl_buffer *message, const gl_plan *plan, const gl_cursor *cursor,
                           const gpulog_argument *arguments) {
  const gl_group *group = cursor->group;
  size_t room = gl_plan_room(plan, group);
  if (!plan->usable || group->site->is.kind > GPULOG_KIND_PRINT || room > GL_MAX_MESSAGE) {
    format_lane(message, group, cursor->lane, arguments);
    return;
  }
  gl_row row = {group->words, gl_count_lanes(group->lanes), cursor->row - 1, NULL};
  for (size_t i = 0; group->site->has_tail && !row.tail; i++)
    row.tail = arguments[i].type == GPULOG_TYPE_STRING ? arguments[i].value.elements : NULL;
  message->size = 0;
  char *to = must_have(gl_buffer_reserve(message, room));
  message->size = (size_t)(gl_put_planned(to, plan, &row) - to);
}

/* `scratch` holds the message. */
static void append_values(exporter *state, const gpulog_record *record) {
  gl_buffer *scratch = &state->scratch;
  if (state->csv) {
    append_csv_text(state->out, scratch->data, scratch->size);
    scratch->size = 0;
    append_json_arguments(scratch, record);
    append_csv_text(state->out, must_hold(scratch), scratch->size);
  } else {
    append_json_string(state->out, scratch->data, scratch->size);
    append_text(state->out, ",\"args\":");
    append_json_arguments(state->out, record);
  }
}

static void append_group(exporter *state, const gl_group *group, gpulog_record *record,
                         gpulog_argument *arguments) {
  gl_buffer *out = state->out;
  const known_site *known = know_site(state, group);
  const label *labels = place_labels[state->csv];
  char warp[PLACE_ROOM];
  size_t warp_size = (size_t)(put_warp(warp, labels, group) - warp);
  record->argument_count = group->site->is.argument_count;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    char *to = must_have(gl_buffer_reserve(out, PLACE_ROOM));
    to = put_thread(gl_put_padded_text(to, warp, warp_size), labels, group, cursor.lane);
    out->size = (size_t)(to - out->data);
    gl_buffer_append(out, known->source.data, known->source.size);
    format_message(&state->scratch, &known->plan, &cursor, arguments);
    append_values(state, record);
    gl_buffer_append(out, known->ending.data, known->ending.size);
    if (out->size > SPILL_SIZE && state->spill)
      state->spill(state->context, out);
  }
}

void append_exports(gl_buffer *out, const options *settings, gl_batch batch, gl_text_spill *spill,
                    void *context) {
  exporter state = {.out = out,
                    .csv = settings->format == FORMAT_CSV,
                    .collapse = settings->collapse,
                    .spill = spill,
                    .context = context};
  argument_list arguments;
  gpulog_record record = {.arguments = arguments};
  for (const gl_group *group = batch.groups; group < batch.groups + batch.count; group++)
    if (group->selected)
      append_group(&state, group, &record, arguments);
  for (size_t i = 0; i < KNOWN_SITES; i++) {
    gl_buffer_free(&state.sites[i].source);
    gl_buffer_free(&state.sites[i].ending);
  }
  gl_buffer_free(&state.scratch);
}
