#include "dump/names/steps.h"

#include "tensor/sites.h"

typedef struct counter {
  const gl_site *input; /* of the first model, if several are watched */
  int64_t calls;
} counter;

static bool add_step(gl_catalog *catalog, gl_group *group, int64_t step) {
  gl_labels labels = group->labels ? *group->labels : (gl_labels){.kernel = ""};
  if (labels.mark_count == GPULOG_MAX_MARKS || gl_find_mark(&labels, "step", strlen("step")) >= 0)
    return false;
  labels.mark_names[labels.mark_count++] = "step";
  pthread_mutex_lock(&catalog->lock);
  const gl_labels *kept = gl_labels_intern(&catalog->table, &labels);
  pthread_mutex_unlock(&catalog->lock);
  if (!kept)
    return false;
  group->labels = kept;
  group->marks[labels.mark_count - 1] = step;
  return true;
}

bool count_steps(gl_map *ranks, gl_catalog *catalog, gl_batch batch) {
  bool any = false;
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    counter *own =
        gl_is_summary(group->site) ? gl_map_put(ranks, GL_KEY(group->rank), sizeof *own) : NULL;
    gpulog_argument arguments[GL_SUMMARY_ARGUMENTS];
    gl_cursor cursor = gl_cursor_at(group);
    if (!own || !gl_cursor_next(&cursor, arguments))
      continue;
    if ((!own->input || own->input == group->site) &&
        strcmp(arguments[GL_SUMMARY_NAME].value.s, "input") == 0)
      *own = (counter){group->site, own->calls + 1};
    any |= own->calls && add_step(catalog, group, own->calls - 1);
  }
  return any;
}
