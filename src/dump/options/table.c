#include "dump/options/table.h"

#include "dump/common/value.h"

#include <ctype.h>

enum { HELP_COLUMN = 26 };

static const struct row {
  const char *letters, *name;
  const char *value; /* NULL if it takes none; a list of choices has | between them */
  const char *help;
  const char *other_names; /* those that grep and head use */
  const char *heading;     /* of the section that it starts */
} rows[OPTIONS] = {
#define ROW(which, ...) [OPTION_##which] = {.letters = __VA_ARGS__},
#include "dump/options/list.h"
};

static const char opening[] =
    "usage: gpulog-dump [options] FILE...\n"
    "Prints, filters, summarizes and compares the logs of CUDA kernels.\n"
    "It needs no GPU. '-' is standard input. Several files merge by time.\n";

static const char ending[] =
    "\nExamples:\n"
    "  gpulog-dump --findings run.gpulog                      what went wrong\n"
    "  gpulog-dump --where 'loss < 0' -n 1 -B 5 run.gpulog    a first bad value, and its past\n"
    "  gpulog-dump --block 3 --thread 17 run.gpulog           what one thread did\n"
    "  gpulog-dump --stats --by step -o steps.csv run.gpulog  how the values moved\n"
    "  gpulog-dump --diff good.gpulog bad.gpulog --rtol 1e-5  where two runs part\n"
    "  gpulog-dump --level warn --collapse run.rank*.gpulog   each rank's warnings\n"
    "\nEnvironment:\n"
    "  GPULOG_PATTERN          the default for --pattern\n"
    "  NO_COLOR                turns off a terminal's colours\n"
    "  PAGER                   shows the output on a terminal; if empty, nothing does\n"
    "\nExit status (if several apply, the first of 2, 3 and 1):\n"
    "  0                       fine, even if no record passed the filters\n"
    "  1                       --diff found a difference\n"
    "  2                       wrong usage, not a log, or a question that it cannot answer\n"
    "  3                       damaged or cut short; all that could be read was printed\n";

const char *option_name(option which) {
  return rows[which].name;
}

void print_help(void) {
  SCOPED gl_buffer out = {0};
  append_text(&out, opening);
  for (const struct row *row = rows; row < rows + OPTIONS; row++) {
    if (row->heading)
      gl_buffer_printf(&out, "\n%s:\n", row->heading);
    const size_t start = out.size;
    append_text(&out, "  ");
    for (const char *letter = row->letters; *letter; letter++)
      gl_buffer_printf(&out, "-%c, ", *letter);
    gl_buffer_printf(&out, "--%s%s%s", row->name, row->value ? " " : "",
                     row->value ? row->value : "");
    int room = HELP_COLUMN - (int)(out.size - start);
    for (const char *line = row->help, *end = " "; *end; line = end + 1, room = 0) {
      end = strchrnul(line, '\n');
      gl_buffer_printf(&out, "%s%*s%.*s", room < 2 ? "\n" : "", room < 2 ? HELP_COLUMN : room, "",
                       (int)(end - line), line);
    }
    append_text(&out, "\n");
  }
  append_text(&out, ending);
  console_write(&out);
}

static option option_with_letter(char letter) {
  option which = 0;
  while (which < OPTIONS && !strchr(rows[which].letters, letter))
    which++;
  return which;
}

/* OPTIONS if the word is to be read as letters. One dash will do for a name too. */
static option option_named(const char *word) {
  const size_t dashes = strspn(word, "-");
  const size_t size = strcspn(word, "=");
  char name[GL_LONGEST_COMPARED];
  size_t length = 0;
  for (const char *at = word + dashes; at < word + size && length + 1 < sizeof name; at++)
    name[length++] = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
  name[length] = '\0';
  suggestion nearest = {.typed = name};
  for (option which = 0; which < OPTIONS; which++) {
    const char *others = rows[which].other_names;
    if (strcmp(name, rows[which].name) == 0 ||
        (others && gl_word_is_one_of(gl_word_of(name), others)))
      return which;
    suggestion_consider(&nearest, rows[which].name);
  }
  /* Or -colapse would write a count to the file "lapse". */
  const bool is_misspelled = nearest.best && length > 4 && nearest.distance <= 2;
  if (dashes == 1 && !is_misspelled &&
      (isdigit((unsigned char)word[1]) || option_with_letter(word[1]) < OPTIONS))
    return OPTIONS;
  if (nearest.best && length > 1)
    console_fail("unknown option %.*s; did you mean --%s?", (int)size, word, nearest.best);
  console_fail("unknown option %.*s; --help lists the options", (int)size, word);
}

/* `attached` is what followed the option in its own word, or NULL. */
static const char *value_for(option which, const char *attached, char ***word) {
  const char *next = (*word)[1];
  if (!rows[which].value && attached)
    console_fail("--%s takes no value", rows[which].name);
  if (attached || !rows[which].value)
    return attached ? attached : "";
  if (which == OPTION_COLOUR && !(next && gl_word_is_one_of(gl_word_of(next), "auto,always,never")))
    return "always";
  if (!next)
    console_fail("--%s needs a value", rows[which].name);
  return *++*word;
}

int read_words(char **words, const char *given[OPTIONS],
               void (*take)(void *context, option which, const char *value), void *context) {
  int count = 0;
  bool only_paths = false;
  for (char **word = words; *word; word++) {
    option which;
    if (only_paths || **word != '-' || !(*word)[1]) {
      words[count++] = *word;
    } else if (strcmp(*word, "--") == 0) {
      only_paths = true;
    } else if ((which = option_named(*word)) < OPTIONS) {
      const char *equals = strchr(*word, '=');
      take(context, which, given[which] = value_for(which, equals ? equals + 1 : NULL, &word));
    } else {
      for (const char *at = *word + 1; at && *at;) {
        const bool is_count = isdigit((unsigned char)*at);
        if ((which = is_count ? OPTION_HEAD : option_with_letter(*at++)) == OPTIONS)
          console_fail("unknown option -%c in %s; --help lists the options", at[-1], *word);
        const char *attached = rows[which].value && *at ? at : NULL;
        take(context, which, given[which] = value_for(which, attached, &word));
        at = rows[which].value ? NULL : at;
      }
    }
  }
  return count;
}
