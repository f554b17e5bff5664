/* --tensor. */
#include "dump/stages/stage.h"
#include "dump/tensor/tiles.h"

/* How a record may be what the user means. Only those of the best kind are kept, so a print that
 * is called a[0] wins over a slice of a. */
typedef enum match { NO_MATCH, ANY_PRINT, BY_STEM, BY_NAME } match;

typedef struct tensor {
  stage base;
  const options *settings;
  reading *input;
  gl_word name, stem; /* the same, unless the name ends with a slice */
  slice part;
  match best;
  programs records;
  gl_map names; /* of the log's prints; each value is a gl_word of its key */
  tile_output output;
  bool lost, found;
} tensor;

static int compare_names(const void *first, const void *second) {
  const gl_word *a = first;
  const gl_word *b = second;
  int order = memcmp(a->text, b->text, GL_MIN(a->size, b->size));
  return order ? order : GL_ORDER(a->size, b->size);
}

static void note_name(tensor *state, gl_word name) {
  gl_word *kept = must_put(&state->names, (gl_key){name.text, name.size}, sizeof *kept);
  *kept = (gl_word){gl_map_key(kept), name.size};
}

static match match_of(const tensor *state, gl_word name) {
  return !compare_names(&name, &state->name)   ? BY_NAME
         : !compare_names(&name, &state->stem) ? BY_STEM
                                               : NO_MATCH;
}

static void keep(tensor *state, const gl_group *group, match how) {
  if (how > state->best) {
    programs_free(&state->records);
    state->records = programs_create(state->input, state->settings->sort_memory, how > ANY_PRINT);
    state->best = how;
  }
  if (how && how == state->best)
    programs_put(&state->records, group);
}

/* Its print has a message and a buffer's name, and either will do. */
static void put_tilelang(tensor *state, const gl_group *group) {
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    match how = NO_MATCH;
    for (size_t i = 0; i <= TILELANG_BUFFER; i += TILELANG_BUFFER) {
      const gl_word name = bare_name((gl_word){arguments[i].value.s, arguments[i].length});
      note_name(state, name);
      how = GL_MAX(how, match_of(state, name));
    }
    const gl_group alone = record_of(group, cursor.lane);
    keep(state, &alone, how);
  }
}

static bool put(stage *self, const gl_group *group) {
  tensor *state = (tensor *)self;
  const gl_site_definition *site = &group->site->is;
  element_format format;
  state->lost |= site->kind == GPULOG_KIND_LOSS;
  if (!element_format_of(site, &format))
    keep(state, group, site->kind == GPULOG_KIND_PRINT ? ANY_PRINT : NO_MATCH);
  else if (format.framework == TILELANG)
    put_tilelang(state, group);
  else if (find_argument(site, state->name) == (int)site->argument_count - 1)
    keep(state, group, BY_NAME);
  else
    keep(state, group, match_of(state, format.name));
  return true;
}

static void write_tiles(tensor *state, origin whose, tiles *made) {
  size_t prints = 0; /* by this tile's owner */
  GL_EACH (one, &made->list) {
    prints = one->number ? prints : 1;
    while (!one->number && one + prints < made->list.at + made->list.count && one[prints].number)
      prints++;
    if (!one->picked)
      continue;
    if (state->part.axes && state->best != BY_NAME)
      slice_apply(&state->part, one);
    if (state->settings->format == FORMAT_NPY)
      write_npy_tile(&state->output, whose, one);
    else if (state->settings->format == FORMAT_PYTHON)
      write_python_tile(&state->output, whose, one);
    else
      write_text_tile(&state->output, whose, one, prints);
  }
}

static void write_program(tensor *state, gl_batch program) {
  const origin whose = {state->name, program.groups, state->records.pid};
  tiles made = {0};
  select_within_tiles(state->input->filters, program);
  if (!state->records.is_cut &&
      tiles_assemble(&made, program, state->best == ANY_PRINT ? &state->stem : NULL)) {
    state->found |= made.list.count > 0;
    write_tiles(state, whose, &made);
  } else {
    SCOPED gl_buffer which = {0};
    append_origin(&which, whose);
    console_note("%s is left out: one program's print may take %d MiB of records, and %d known or "
                 "missing elements",
                 gl_buffer_text(&which), MOST_PROGRAM_BYTES >> 20, MOST_CELLS);
    console_raise_status(EXIT_UNUSABLE);
    while (state->records.is_cut)
      programs_next(&state->records);
  }
  tiles_free(&made);
}

static void explain_nothing(tensor *state) {
  element_format format;
  GL_EACH_VALUE (gl_site, site, &state->input->catalog.table.sites)
    if (element_format_of(&site->is, &format) ? format.framework != TILELANG
                                              : is_matrix_piece(site))
      note_name(state, is_matrix_piece(site) ? gl_word_of("cute") : format.name);
  SCOPED GL_VECTOR(gl_word) names = {0};
  GL_EACH_VALUE (gl_word, name, &state->names)
    must_fit(gl_push(&names, *name));
  gl_sort(&names, compare_names);
  SCOPED gl_buffer list = {0};
  GL_EACH (name, &names) {
    state->found |= match_of(state, *name) != NO_MATCH;
    append_text(&list, list.size ? ", '" : "'");
    append_excerpt(&list, name->text, name->size);
    append_text(&list, "'");
  }
  const bool bad_slice = !state->part.axes && strchr(state->settings->tensor, '[');
  if (!state->found)
    console_note("--tensor: no print is named '%.*s'; the log has %s%s", (int)state->stem.size,
                 state->stem.text,
                 list.size ? gl_buffer_text(&list)
                           : "none from Triton or Pallas, Mosaic GPU, TileLang or CuTe",
                 bad_slice ? "; a slice is written as in x[0:4, -1, ::2]" : "");
  else
    console_note("--tensor: the filters leave no element");
  if (!state->found || state->settings->format == FORMAT_NPY)
    console_raise_status(EXIT_UNUSABLE);
}

static void finish(stage *self) {
  tensor *state = (tensor *)self;
  if (state->best) {
    sorter_start(state->records.groups);
    for (gl_batch program; (program = programs_next(&state->records)).count;)
      write_program(state, program);
  }
  finish_tiles(&state->output);
  if (!state->output.count && console_status() != EXIT_UNUSABLE)
    explain_nothing(state);
  if (state->lost || state->input->incomplete)
    console_note("the log lacks records: tiles may be missing or too small, and a loop's values "
                 "may be in an earlier tile than their own");
}

stage *tensor_stage(const options *settings, reading *input) {
  tensor *state = allocate(sizeof *state);
  const char *text = settings->tensor, *bracket = strrchr(text, '[');
  *state = (tensor){.base = {.put = put, .finish = finish}, .settings = settings, .input = input};
  state->name = state->stem = bare_name((gl_word){text, strlen(text)});
  if (bracket && slice_parse(&state->part, bracket))
    state->stem = bare_name((gl_word){text, (size_t)(bracket - text)});
  else
    state->part.axes = 0;
  return &state->base;
}
