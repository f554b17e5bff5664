#include "dump/commands/commands.h"
#include "dump/filter/selection.h"
#include "dump/stages/stage.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLLOW_MILLISECONDS = 50 };

merge *open_files(reading *input, const options *settings, gl_pool *pool, char *const *paths,
                  size_t count) {
  *input = (reading){.filters = &settings->filters,
                     .pool = pool,
                     .catalog = GL_CATALOG_INIT,
                     .named = settings->paths,
                     .named_count = settings->path_count,
                     .follow = settings->follow,
                     .as_logged = settings->mode == OPTION_RECOVER,
                     .unselected_too = settings->neighbours || settings->join};
  /* A mistyped name is refused before the other files have been printed. */
  for (size_t i = 0; i < count; i++) {
    struct stat file;
    if (strcmp(paths[i], "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(paths[i], &file))
      console_fail("%s: cannot be opened: %s", paths[i], strerror(errno));
    input->total_bytes += (uint64_t)file.st_size;
    if (!settings->filters.last_launches)
      continue;
    if (settings->follow || !S_ISREG(file.st_mode) || strcmp(paths[i], "-") == 0)
      console_fail("--launch: to find the last launches, a log is read twice; so name a file, "
                   "without --follow");
    find_last_launches(&input->last_launches, settings->filters.last_launches, paths[i]);
  }
  merge *files = merge_create(input, order_by_time);
  for (size_t i = 0; i < count; i++)
    merge_add(files, source_open(input, paths[i], count));
  return files;
}

void require_a_log(const reading *input) {
  if (input->found_log)
    return;
  console_show_deferred();
  _exit(EXIT_UNUSABLE);
}

bool await_growth(const merge *files) {
  /* The sleep ends early, with an error, if nobody is left to read the output. */
  return merge_waiting(files) &&
         poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_MILLISECONDS) <= 0;
}

static stage *put_before(stage *next, stage *first) {
  first->next = next;
  return first;
}

static stage *final_stage(const options *settings, reading *input) {
  switch (settings->mode) {
  case OPTION_FINDINGS:
    return findings_stage(settings, input);
  case OPTION_COUNT:
    return count_stage();
  case OPTION_STATS:
    return stats_stage(settings);
  case OPTION_LAST:
    return last_stage(input);
  case OPTION_TENSOR:
    return tensor_stage(settings, input);
  case OPTION_RECOVER:
    return recover_stage(settings->recover_path, input);
  default:
    if (settings->format == FORMAT_HTML)
      return html_stage(settings, input);
    return settings->format == FORMAT_TRACE ? trace_stage(settings->sort_memory)
                                            : print_stage(settings, input->pool);
  }
}

static bool is_report(const options *settings) {
  return (settings->mode >= OPTION_FINDINGS && settings->mode <= OPTION_LAST) ||
         settings->format == FORMAT_HTML;
}

/* A report takes no order from its records, but order decides which of them a limit keeps. */
static bool order_matters(const options *settings) {
  return settings->sort != SORT_NONE && (!is_report(settings) || has_limit(settings));
}

/* A loss is told after the records around it, so a report or a new log that stopped at its head
 * would pass for complete. A sort reads everything anyway, and a followed log may never end. */
static bool head_reads_on(const options *settings) {
  return settings->sort != SORT_NONE ||
         ((settings->mode || is_report(settings)) && !settings->follow);
}

static stage *make_chain(const options *settings, reading *input) {
  stage *chain = final_stage(settings, input);
  /* A row for each thread or warp should have all that it printed. */
  if ((settings->mode == OPTION_STATS && !gl_word_is_one_of(settings->by, "thread,warp")) ||
      settings->mode == OPTION_FINDINGS || settings->format == FORMAT_HTML)
    chain = put_before(chain, distinct_stage(settings, input));
  if (settings->tail != NO_LIMIT)
    chain = put_before(chain, tail_stage(settings->tail, is_report(settings)));
  if (settings->head != NO_LIMIT && !settings->neighbours)
    chain = put_before(chain, head_stage(settings->head, head_reads_on(settings)));
  /* A report is a summary already, and has to count every record. */
  if (settings->collapse && !settings->mode)
    chain = put_before(chain, collapse_stage());
  if (order_matters(settings))
    chain = put_before(chain, sort_stage(settings, input));
  if (settings->neighbours)
    chain = put_before(chain, neighbours_stage(settings));
  return settings->join ? put_before(chain, join_stage(settings, input)) : chain;
}

static void pause_chain(stage *chain) {
  if (chain->pause)
    chain->pause(chain);
  if (chain->next)
    pause_chain(chain->next);
}

/* True if the files were read to their ends. */
static bool feed(stage *chain, merge *files, reading *input) {
  const bool is_lone = input->named_count == 1 && !input->follow && !chain->next && chain->shortcut;
  do {
    if (is_lone)
      input->direct = chain->shortcut(chain);
    for (const gl_group *group; (group = merge_next(files));) {
      if (!chain->put(chain, group))
        return false;
      if (is_lone && !input->direct.take)
        input->direct = chain->shortcut(chain);
    }
    if (!merge_waiting(files))
      return true;
    pause_chain(chain);
    console_show_deferred();
  } while (await_growth(files));
  return false;
}

/* What a command builds lasts until the program ends, so it is static and is never freed. */
void run_replay(const options *settings, gl_pool *pool) {
  static reading input;
  static stage *chain;
  merge *files = open_files(&input, settings, pool, settings->paths, settings->path_count);
  chain = make_chain(settings, &input);
  bool read_all = feed(chain, files, &input);
  merge_destroy(files);
  require_a_log(&input);
  for (stage *one = chain; one; one = one->next)
    if (one->finish)
      one->finish(one);
  selection_explain_misses(&settings->filters, &(const gl_site_table *){&input.catalog.table}, 1,
                           read_all);
}
