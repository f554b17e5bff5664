#include "dump/stages/columns.h"

#include "dump/common/console.h"
#include "dump/common/quoting.h"

#define FIRST_FIELDS                                                                               \
  "time_ns,level,rank,device,launch,sm,block,warp,thread,file,line,function,message,args,kind"
#define COLLAPSE_FIELDS ",count,threads"
#define LAST_FIELDS ",kernel,marks,template_arguments"

/* With no `sources`, a new name gets a column. */
static void take_name(columns *all, gl_key name, uint32_t source, int8_t *sources) {
  const size_t count = all->places.count;
  const size_t *place = gl_map_find(&all->places, name);
  if (sources && place)
    sources[*place] = (int8_t)source;
  else if (sources)
    all->missed = true;
  else if (!place && count < MOST_COLUMNS)
    *(size_t *)must_put(&all->places, name, sizeof count) = count;
}

/* As in --where, a mark gives way only to source text. As in Python, a name that a fixed column has
 * gets an ending. */
static void take_names(columns *all, const gl_group *group, int8_t *sources) {
  const gl_site_definition *site = &group->site->is;
  SCOPED value_names names = {0};
  SCOPED gl_buffer name = {0};
  must_fit(name_values(&names, site));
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

void columns_find_sources(columns *all, const gl_group *group, int8_t sources[MOST_COLUMNS]) {
  memset(sources, FROM_NOTHING, MOST_COLUMNS);
  take_names(all, group, sources);
}
