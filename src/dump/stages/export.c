#include "dump/stages/export.h"

#include "dump/common/quoting.h"

#include <inttypes.h>

enum { SPILL_SIZE = 4 << 20, KNOWN_SITES = 16 };

/* The fields that a site's records share while their labels do, spelled once. */
typedef struct known_site {
  gl_group made_for;
  gl_buffer source; /* from the file to the function */
  gl_buffer ending; /* from the kind on */
  gl_buffer keys;   /* for JSON: what goes before each value */
  size_t key_starts[GPULOG_MAX_ARGUMENTS + 2];
  int8_t sources[MOST_COLUMNS]; /* for CSV: an argument's index, or FROM_MARKS and a mark's */
} known_site;

typedef struct exporter {
  gl_buffer *out;
  bool csv, collapse;
  columns *named;
  gl_text_spill *spill;
  void *context;
  gl_buffer scratch, arguments;
  size_t starts[GPULOG_MAX_ARGUMENTS + 2]; /* in `arguments` */
  known_site sites[KNOWN_SITES];
  plan_cache plans;
} exporter;

#define FIRST_FIELDS                                                                               \
  "time_ns,level,rank,device,launch,sm,block,warp,thread,file,line,function,message,args,kind"
#define COLLAPSE_FIELDS ",count,threads"
#define LAST_FIELDS ",kernel,marks,template_arguments"

/* With no `sources`, a new name gets a column. With them, threads may call this at once. */
static void take_name(columns *all, gl_key name, uint32_t from, int8_t *sources) {
  const size_t count = all->places.count;
  const size_t *place = gl_map_find(&all->places, name);
  if (sources && place)
    sources[*place] = (int8_t)from;
  else if (sources)
    all->missed = true;
  else if (!place && count < MOST_COLUMNS)
    *(size_t *)must_put(&all->places, name, sizeof count) = count;
}

/* As in --where, a mark gives way only to source text. As in Python, a name that a fixed column has
 * gets an ending. */
static void take_names(columns *all, const gl_group *group, int8_t *sources) {
  const gl_site_definition *site = &group->site->is;
  SCOPED value_names names = names_of(group->site);
  SCOPED gl_buffer name = {0};
  for (uint32_t i = 0; !is_notice(group) && i < names.count + gl_mark_count(group); i++) {
    const uint32_t mark = i - names.count;
    const bool is_mark = i >= names.count;
    const char *own = is_mark ? group->labels->mark_names[mark] : value_name(&names, i);
    const gl_word word = gl_word_of(own);
    name.size = 0;
    append_text(&name, own);
    const bool is_taken = gl_word_is_one_of(word, FIRST_FIELDS COLLAPSE_FIELDS LAST_FIELDS);
    if (is_mark && (is_taken || find_argument(site, word) >= 0))
      append_text(&name, "_mark");
    else if (is_taken || (!is_mark && gl_find_mark(group->labels, word.text, word.size) >= 0 &&
                          find_argument(site, word) < 0))
      append_integer(&name, "_", i + 1);
    take_name(all, gl_text_key(gl_buffer_text(&name)), is_mark ? FROM_MARKS + mark : i, sources);
  }
}

void columns_add(columns *all, const gl_group *group) {
  const void *const key[] = {group->site, group->labels};
  const size_t before = all->known.count;
  must_put(&all->known, GL_KEY(key), 0);
  if (all->known.count > before)
    take_names(all, group, NULL);
}

void columns_append_header(const columns *all, gl_buffer *out, bool collapse) {
  gl_buffer_printf(out, FIRST_FIELDS "%s" LAST_FIELDS, collapse ? COLLAPSE_FIELDS : "");
  GL_EACH_VALUE (size_t, place, &all->places)
    append_csv_text(out, gl_map_key(place), strlen(gl_map_key(place)));
  append_text(out, "\n");
}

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
  append_text(&known->ending, ",\"values\":{");
}

static void spell_keys(known_site *known, const gl_site *site) {
  SCOPED value_names names = names_of(site);
  known->keys.size = 0;
  for (uint32_t i = 0; i < names.count; i++) {
    append_text(&known->keys, i ? "," : "");
    append_json_string(&known->keys, value_name(&names, i), strlen(value_name(&names, i)));
    append_text(&known->keys, ":");
    known->key_starts[i + 1] = known->keys.size;
  }
  must_fit(gl_buffer_reserve(&known->keys, GL_SLACK) && !known->keys.failed);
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
}

static const known_site *know_site(exporter *state, const gl_group *group) {
  known_site *known = &state->sites[group->site->index % KNOWN_SITES];
  const bool is_new = known->made_for.site != group->site;
  if (state->csv && (is_new || known->made_for.labels != group->labels))
    take_names(state->named, group, memset(known->sources, FROM_NOTHING, MOST_COLUMNS));
  else if (is_new)
    spell_keys(known, group->site);
  if (!is_new && !state->collapse && gl_same_labels(&known->made_for, group))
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

/* Each argument is spelled once, and copied from there. */
static gl_word spelled(const exporter *state, size_t index) {
  return (gl_word){state->arguments.data + state->starts[index],
                   state->starts[index + 1] - state->starts[index] - 1};
}

static void append_cell(exporter *state, const gpulog_argument *argument, gl_word json) {
  if (gl_has_elements(argument)) {
    append_csv_text(state->out, json.text, json.size);
  } else if (argument->type == GPULOG_TYPE_STRING) {
    append_csv_text(state->out, argument->value.s, argument->length);
  } else {
    const size_t quotes = *json.text == '"';
    append_text(state->out, ",");
    gl_buffer_append(state->out, json.text + quotes, json.size - 2 * quotes);
  }
}

/* These two end a record from its message on, which `scratch` holds. */
static void end_csv(exporter *state, const known_site *known, const gpulog_record *record) {
  const gl_buffer *message = &state->scratch;
  const bool ends_line = message->size && message->data[message->size - 1] == '\n';
  append_csv_text(state->out, message->data, message->size - ends_line);
  append_csv_text(state->out, state->arguments.data, state->arguments.size);
  gl_buffer_append(state->out, known->ending.data, known->ending.size);
  for (size_t i = 0; i < state->named->places.count; i++) {
    const int8_t from = known->sources[i];
    if (from == FROM_NOTHING)
      append_text(state->out, ",");
    else if (from >= FROM_MARKS)
      append_integer(state->out, ",", known->made_for.marks[from - FROM_MARKS]);
    else
      append_cell(state, &record->arguments[from], spelled(state, (size_t)from));
  }
  append_text(state->out, "\n");
}

static void end_json(exporter *state, const known_site *known, const gpulog_record *record) {
  gl_buffer *out = state->out;
  append_json_string(out, state->scratch.data, state->scratch.size);
  const gl_buffer *arguments = &state->arguments;
  char *to = must_have(gl_buffer_reserve(out, 2 * (arguments->size + GL_SLACK) +
                                                  known->ending.size + known->keys.size));
  to = gl_put_padded_text(stpcpy(to, ",\"args\":"), arguments->data, arguments->size);
  to = mempcpy(to, known->ending.data, known->ending.size);
  for (size_t i = 0; i < record->argument_count; i++) {
    const size_t *key = &known->key_starts[i];
    to = gl_put_padded_text(to, known->keys.data + key[0], key[1] - key[0]);
    to = gl_put_padded_text(to, spelled(state, i).text, spelled(state, i).size);
  }
  out->size = (size_t)(stpcpy(to, "}}\n") - out->data);
}

static void append_group(exporter *state, const gl_group *group, gpulog_record *record,
                         gpulog_argument *arguments) {
  gl_buffer *out = state->out;
  const known_site *known = know_site(state, group);
  const label *labels = place_labels[state->csv];
  char warp[PLACE_ROOM];
  size_t warp_size = (size_t)(put_warp(warp, labels, group) - warp);
  record->argument_count = group->site->is.argument_count;
  const gl_plan *plan = plan_for(state->plans, group->site);
  for (gl_cursor cursor = gl_cursor_at(group);
       next_message(&cursor, plan, &state->scratch, arguments);) {
    char *to = must_have(gl_buffer_reserve(out, PLACE_ROOM));
    to = put_thread(gl_put_padded_text(to, warp, warp_size), labels, group, cursor.lane);
    out->size = (size_t)(to - out->data);
    gl_buffer_append(out, known->source.data, known->source.size);
    state->arguments.size = 0;
    append_json_arguments(&state->arguments, record, state->starts);
    must_fit(gl_buffer_reserve(&state->arguments, GL_SLACK) && !state->arguments.failed);
    (state->csv ? end_csv : end_json)(state, known, record);
    if (out->size > SPILL_SIZE && state->spill)
      state->spill(state->context, out);
  }
}

void append_exports(gl_buffer *out, const options *settings, columns *named, gl_batch batch,
                    gl_text_spill *spill, void *context) {
  exporter state = {.out = out,
                    .csv = settings->format == FORMAT_CSV,
                    .collapse = settings->collapse,
                    .named = named,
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
    gl_buffer_free(&state.sites[i].keys);
  }
  gl_buffer_free(&state.scratch);
  gl_buffer_free(&state.arguments);
}
