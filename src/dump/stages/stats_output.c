#include "dump/stages/stats_output.h"

#include "dump/common/quoting.h"
#include "dump/names/element.h"
#include "tensor/sites.h"

#include <inttypes.h>

enum { NAME_WIDTH = 16, NUMBER_WIDTH = 14, WIDEST_KEY = 60 };

typedef struct writer {
  const options *settings;
  stats_split by;
  gl_buffer out, cell;
  value_names names; /* of the current site */
} writer;

/* Moves the cell to the output. A negative width pads it on the right. */
static void put_cell(writer *state, int width) {
  gl_buffer_printf(&state->out, "%*s ", width, gl_buffer_text(&state->cell));
  state->cell.size = 0;
}

static void end_line(gl_buffer *out) {
  while (out->size && out->data[out->size - 1] == ' ')
    out->size--;
  append_text(out, "\n");
}

static void append_name(gl_buffer *out, const char *name) {
  append_excerpt(out, name, strlen(name));
}

static void spell_figure(writer *state, const site_stats *row, uint32_t index, figure which) {
  if (row->arguments[index].finite)
    summary_append_figure(&row->arguments[index], which, row->site->is.types[index], false,
                          &state->cell);
  else
    append_text(&state->cell, "-");
}

static void append_argument(writer *state, const site_stats *row, uint32_t index) {
  const summary *numbers = &row->arguments[index];
  const char *written = row->site->is.names[index];
  append_text(&state->out, "  ");
  append_name(&state->cell, value_name(&state->names, index));
  put_cell(state, -NAME_WIDTH);
  append_type(&state->cell, row->site->is.types[index]);
  put_cell(state, -10);
  for (figure which = 0; which < FIGURES; which++) {
    spell_figure(state, row, index, which);
    put_cell(state, NUMBER_WIDTH);
  }
  gl_buffer_printf(&state->out, "%8" PRIu64 " %8" PRIu64 "  ", numbers->nans, numbers->infinities);
  if (numbers->finite)
    summary_append_histogram(numbers, &state->out);
  if (*row->site->is.file && *written && strcmp(written, value_name(&state->names, index)) != 0) {
    append_text(&state->out, "  from ");
    append_name(&state->out, written);
  }
  end_line(&state->out);
}

static void append_counts(gl_buffer *out, const site_stats *row) {
  gl_buffer_printf(out, "%" PRIu64 " record%s", row->records, gl_plural(row->records));
  if (!row->has_value)
    gl_buffer_printf(out, ", %" PRIu64 " lost", row->lost);
  if (row->skipped)
    gl_buffer_printf(out, ", %" PRIu64 " skipped", row->skipped);
  append_text(out, "\n");
}

static void append_heading(gl_buffer *out, const site_stats *row) {
  const gl_site_definition *site = &row->site->is;
  if (*site->file)
    gl_buffer_printf(out, "%s:%u ", row->site->base_name, site->line);
  else
    append_text(out, "(place not known) ");
  if (row->records) {
    gl_buffer_printf(out, "%s \"", gl_level_name(site->level));
    append_name(out, site->format);
    append_text(out, "\"");
    append_instance(out, row->site);
    append_text(out, ": ");
  }
  append_counts(out, row);
  if (gl_is_summary(row->site))
    append_text(out,
                "  This pools all tensors of that line; --where 'name == \"NAME\"' picks one.\n");
}

static void append_site(writer *state, const site_stats *row) {
  append_heading(&state->out, row);
  if (row->records && state->names.count)
    gl_buffer_printf(&state->out, "  %-*s %-10s %*s %*s %*s %8s %8s  histogram\n", NAME_WIDTH,
                     "argument", "type", NUMBER_WIDTH, "minimum", NUMBER_WIDTH, "mean",
                     NUMBER_WIDTH, "maximum", "NaN", "inf");
  for (uint32_t i = 0; row->records && i < state->names.count; i++)
    append_argument(state, row, i);
}

/* A column of a table for --by: the key, the records, or a figure or a count of an argument. */
enum { NANS = FIGURES, INFINITIES, PER_ARGUMENT, KEY = -2, RECORDS = -1 };

static void spell_key(writer *state, const site_stats *row) {
  gl_buffer *cell = &state->cell;
  if (state->by != BY_KERNEL)
    append_number(cell, GPULOG_TYPE_INT64, row->value);
  append_text(cell, cell->size && *row->kernel ? " of " : "");
  append_text(cell, row->kernel);
  if (row->rank)
    append_integer(cell, ", rank ", row->rank);
  if (row->device)
    append_integer(cell, ", device ", row->device);
}

/* With no row, the column's title. */
static void spell_column(writer *state, const site_stats *row, int column) {
  static const char *const titles[PER_ARGUMENT] = {"min", "mean", "max", "NaN", "inf"};
  const uint32_t index = (uint32_t)column / PER_ARGUMENT;
  const int part = column % PER_ARGUMENT;
  if (column == KEY && row) {
    spell_key(state, row);
  } else if (column == KEY) {
    append_excerpt(&state->cell, state->settings->by.text, state->settings->by.size);
  } else if (column == RECORDS) {
    row ? append_integer(&state->cell, "", (int64_t)row->records)
        : append_text(&state->cell, "records");
  } else if (!row) {
    append_name(&state->cell, value_name(&state->names, index));
    gl_buffer_printf(&state->cell, " %s", titles[part]);
  } else if (part < FIGURES) {
    spell_figure(state, row, index, (figure)part);
  } else {
    const summary *numbers = &row->arguments[index];
    append_integer(&state->cell, "", (int64_t)(part == NANS ? numbers->nans : numbers->infinities));
  }
}

/* 0 for a column that would say nothing. */
static int width_of(writer *state, const site_stats *rows, size_t count, int column) {
  const uint32_t index = (uint32_t)column / PER_ARGUMENT;
  if (column >= 0 && index < first_value(rows->site))
    return 0;
  const int part = column % PER_ARGUMENT;
  bool tells = column < 0;
  size_t width = 0;
  for (size_t i = 0; i <= count; i++) {
    spell_column(state, i < count ? &rows[i] : NULL, column);
    width = GL_MAX(width, state->cell.size);
    state->cell.size = 0;
    if (column < 0 || i == count)
      continue;
    const summary *numbers = &rows[i].arguments[index];
    tells |= part == NANS         ? numbers->nans
             : part == INFINITIES ? numbers->infinities
             : part == MEAN       ? numbers->finite
                                  : numbers->minimum != numbers->maximum;
  }
  return tells ? (int)GL_MIN(width, WIDEST_KEY) + 1 : 0;
}

static void append_table(writer *state, const site_stats *rows, size_t count) {
  site_stats all = {rows->site, .has_value = true};
  for (size_t i = 0; i < count; i++)
    all.records += rows[i].records;
  append_heading(&state->out, &all);
  int widths[(GPULOG_MAX_ARGUMENTS + 1) * PER_ARGUMENT - KEY];
  const int end = (int)state->names.count * PER_ARGUMENT;
  for (int column = KEY; column < end; column++)
    widths[column - KEY] = width_of(state, rows, count, column);
  for (size_t i = 0; i <= count; i++) {
    append_text(&state->out, "  ");
    for (int column = KEY; column < end; column++) {
      if (!widths[column - KEY])
        continue;
      spell_column(state, i ? &rows[i - 1] : NULL, column);
      put_cell(state, column == KEY ? -widths[0] : widths[column - KEY]);
    }
    end_line(&state->out);
  }
}

static void write_text(writer *state, const site_stats *rows, size_t count) {
  site_stats total = {0};
  for (size_t i = 0, end; i < count; i = end) {
    must_fit(name_values(&state->names, &rows[i].site->is));
    for (end = i + 1; rows[i].has_value && end < count && rows[end].site == rows[i].site;)
      end++;
    if (rows[i].has_value)
      append_table(state, rows + i, end - i);
    else
      append_site(state, rows + i);
    append_text(&state->out, "\n");
    console_write_report(&state->out);
  }
  for (size_t i = 0; i < count; i++) {
    total.records += rows[i].records;
    total.lost += rows[i].lost;
    total.skipped += rows[i].skipped;
  }
  append_text(&state->out, "total: ");
  append_counts(&state->out, &total);
}

/* Moves the cell to the output as a field of an export, or with no row gives the field's name. An
 * empty number is null. */
static void put_field(writer *state, const site_stats *row, const char *name, bool is_text) {
  gl_buffer *out = &state->out;
  const char *text = row ? gl_buffer_text(&state->cell) : name;
  if (state->settings->format == FORMAT_JSONL) {
    append_text(out, ",");
    append_json_string(out, name, strlen(name));
    append_text(out, ":");
    is_text ? append_json_string(out, text, strlen(text)) : append_text(out, *text ? text : "null");
  } else if (row ? is_text : !gl_mark_name_valid(name)) {
    append_csv_text(out, text, strlen(text));
  } else {
    gl_buffer_printf(out, ",%s", text);
  }
  state->cell.size = 0;
}

static void put_text(writer *state, const site_stats *row, const char *name, const char *text) {
  append_text(&state->cell, text);
  put_field(state, row, name, true);
}

static void put_number(writer *state, const site_stats *row, const char *name, bool known,
                       long double number) {
  if (known)
    append_number(&state->cell, GPULOG_TYPE_INT64, number);
  put_field(state, row, name, false);
}

static void put_key(writer *state, const site_stats *row, const site_stats *values) {
  const gl_word by = state->settings->by;
  SCOPED gl_buffer name = {0};
  gl_buffer_printf(&name, "%.*s%s", (int)by.size, by.size ? by.text : "",
                   gl_word_is_one_of(by, "file,line,function,template_arguments,format,records,"
                                         "lost,skipped,name,type,minimum,mean,maximum,finite,nan,"
                                         "inf,negative_inf")
                       ? "_key"
                       : "");
  if (state->by == BY_LAUNCH) {
    put_number(state, row, "rank", values->has_value, values->rank);
    put_number(state, row, "device", values->has_value, values->device);
  }
  if (state->by == BY_LAUNCH || state->by == BY_NAME)
    put_number(state, row, gl_buffer_text(&name), values->has_value, values->value);
  if (state->by == BY_LAUNCH || state->by == BY_KERNEL)
    put_text(state, row, "kernel", values->kernel);
}

/* One argument of a row; or no argument, past the last; or with no row, CSV's header. */
static void write_export(writer *state, const site_stats *row, uint32_t index) {
  static const gl_site no_site = {
      .is = {.file = "", .function = "", .format = "", .template_arguments = ""}};
  static const site_stats no_row = {&no_site, .kernel = ""};
  static const summary no_numbers;
  const site_stats *values = row ? row : &no_row;
  const gl_site_definition *site = &values->site->is;
  const bool is_argument = values->records && index < site->argument_count;
  const summary *numbers = is_argument ? &values->arguments[index] : &no_numbers;
  const size_t start = state->out.size;
  put_text(state, row, "file", site->file);
  put_number(state, row, "line", true, site->line);
  put_text(state, row, "function", site->function);
  put_text(state, row, "template_arguments", site->template_arguments);
  append_name(&state->cell, site->format);
  put_field(state, row, "format", true);
  put_key(state, row, values);
  put_number(state, row, "records", true, values->records);
  put_number(state, row, "lost", true, values->lost);
  put_number(state, row, "skipped", true, values->skipped);
  put_text(state, row, "name", is_argument ? value_name(&state->names, index) : "");
  append_type(&state->cell, is_argument ? site->types[index] : 0);
  put_field(state, row, "type", true);
  for (figure which = 0; which < FIGURES; which++) {
    if (numbers->finite)
      summary_append_figure(numbers, which, site->types[index], true, &state->cell);
    put_field(state, row, figure_names[which],
              numbers->finite && gl_type_scalar(site->types[index]) == GPULOG_TYPE_POINTER);
  }
  put_number(state, row, "finite", is_argument, numbers->finite);
  put_number(state, row, "nan", is_argument, numbers->nans);
  put_number(state, row, "inf", is_argument, numbers->infinities);
  put_number(state, row, "negative_inf", is_argument, numbers->negative_infinities);
  /* The first field has a comma too. */
  char *first = must_hold(&state->out) + start;
  if (state->settings->format == FORMAT_JSONL)
    *first = '{';
  else
    memmove(first, first + 1, --state->out.size - start);
  append_text(&state->out, state->settings->format == FORMAT_JSONL ? "}\n" : "\n");
  if (state->out.size > 1 << 16)
    console_write(&state->out);
}

void write_stats(const options *settings, stats_split by, const site_stats *rows, size_t count,
                 bool uncounted_loss) {
  static const char uncounted[] = "The log tells of further losses that nobody could count.\n";
  writer state = {settings, .by = by};
  if (settings->format == FORMAT_TEXT)
    write_text(&state, rows, count);
  else if (settings->format == FORMAT_CSV)
    write_export(&state, NULL, 0);
  for (size_t i = 0; settings->format != FORMAT_TEXT && i < count; i++) {
    must_fit(name_values(&state.names, &rows[i].site->is));
    for (uint32_t j = 0; !j || (rows[i].records && j < state.names.count); j++)
      write_export(&state, &rows[i], j);
  }
  if (uncounted_loss && settings->format == FORMAT_TEXT)
    append_text(&state.out, uncounted);
  console_write(&state.out);
  if (uncounted_loss && settings->format != FORMAT_TEXT)
    console_note("%s", uncounted);
  gl_buffer_free(&state.out);
  gl_buffer_free(&state.cell);
  gl_buffer_free(&state.names.text);
}
