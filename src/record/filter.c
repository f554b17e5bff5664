#include "record/filter.h"

#include "base/words.h"

/* The parsers of parts return NULL, or what is wrong. */
typedef const char *item_parser(gl_word item, void *list, size_t index);

static const char *parse_number(gl_word word, uint64_t limit, uint64_t *number) {
  *number = 0;
  if (!word.size)
    return "lacks a number";
  for (size_t i = 0; i < word.size; i++) {
    if (word.text[i] < '0' || word.text[i] > '9')
      return "has something other than a whole number";
    uint64_t digit = (uint64_t)(word.text[i] - '0');
    if (*number > (limit - digit) / 10)
      return "has a number that is too large";
    *number = *number * 10 + digit;
  }
  return NULL;
}

static const char *parse_interval(gl_word word, uint64_t limit, uint64_t *first, uint64_t *last) {
  if (gl_word_is(word, "*")) {
    *first = 0;
    *last = limit;
    return NULL;
  }
  gl_word start;
  bool has_end = gl_word_split(&word, '-', &start);
  const char *fault = parse_number(start, limit, first);
  if (!fault)
    fault = parse_number(has_end ? word : start, limit, last);
  return !fault && *first > *last ? "has a range that ends before it starts" : fault;
}

static const char *parse_range(gl_word item, void *list, size_t index) {
  gl_range *range = &((gl_range_list *)list)->items[index];
  *range = (gl_range){.coordinates = memchr(item.text, ':', item.size) != NULL};
  uint64_t limit = range->coordinates ? UINT32_MAX : UINT64_MAX;
  for (int axis = 0; axis < 3; axis++) {
    gl_word interval;
    bool more = gl_word_split(&item, ':', &interval);
    const char *fault = parse_interval(interval, limit, &range->first[axis], &range->last[axis]);
    if (fault || !more)
      return fault;
  }
  return "has more than three coordinates";
}

static const char *parse_plain_range(gl_word item, void *list, size_t index) {
  gl_range *range = &((gl_range_list *)list)->items[index];
  *range = (gl_range){0};
  return parse_interval(item, UINT64_MAX, &range->first[0], &range->last[0]);
}

static const char *parse_site(gl_word item, void *list, size_t index) {
  gl_site_rule *rule = &((gl_site_list *)list)->items[index];
  const char *slash = memrchr(item.text, '/', item.size);
  if (slash)
    item = gl_word_between(slash + 1, item.text + item.size);
  gl_word name;
  gl_word lines;
  gl_word_split(&item, ':', &name);
  /* A place copied from a log line ends with a colon. */
  gl_word_split(&item, ':', &lines);
  if (!name.size)
    return "lacks a file name";
  if (name.size >= sizeof rule->base_name)
    return "has a file name that is too long";
  if (item.size)
    return "has something after its line";
  uint64_t first = 0;
  uint64_t last = UINT32_MAX;
  const char *fault = lines.size ? parse_interval(lines, UINT32_MAX, &first, &last) : NULL;
  *rule = (gl_site_rule){.first_line = (uint32_t)first, .last_line = (uint32_t)last};
  memcpy(rule->base_name, name.text, name.size);
  return fault;
}

static bool parse_list(const char *text, item_parser *parse, void *list, size_t *count,
                       const char *allowed, gl_buffer *problem) {
  gl_word rest = gl_word_of(text);
  if (gl_word_is(rest, "all"))
    return true;
  size_t filled = *count;
  while (rest.size) {
    gl_word item;
    gl_word_split(&rest, ',', &item);
    if (!item.size)
      continue;
    if (filled == GL_MAX_RULES) {
      gl_buffer_printf(problem, "the list is too long; give at most %d items, or use ranges",
                       GL_MAX_RULES);
      return false;
    }
    const char *fault = parse(item, list, filled++);
    if (fault) {
      gl_buffer_printf(problem, "'%.*s' %s; give %s, separated by commas, or all", (int)item.size,
                       item.text, fault, allowed);
      return false;
    }
  }
  *count = filled;
  return true;
}

bool gl_parse_ranges(const char *text, gl_range_list *list, gl_buffer *problem) {
  return parse_list(text, parse_range, list, &list->count,
                    "numbers (3), ranges (0-31) or coordinates (1:0:0, 0-3:*:0)", problem);
}

bool gl_parse_numbers(const char *text, gl_range_list *list, const char *allowed,
                      gl_buffer *problem) {
  return parse_list(text, parse_plain_range, list, &list->count, allowed, problem);
}

bool gl_parse_sites(const char *text, gl_site_list *list, gl_buffer *problem) {
  return parse_list(text, parse_site, list, &list->count,
                    "files (attn.cu), lines (attn.cu:88) or ranges of lines (attn.cu:80-90)",
                    problem);
}

bool gl_parse_level(const char *text, gpulog_level *level, gl_buffer *problem) {
  static const char *const other_names[] = {"all", "dbg", "information", "warning", "err", "none"};
  gl_word word = gl_word_of(text);
  for (gpulog_level each = GPULOG_LEVEL_TRACE; each <= GPULOG_LEVEL_OFF; each++) {
    if (gl_word_is(word, gl_level_name(each)) || gl_word_is(word, other_names[each])) {
      *level = each;
      return true;
    }
  }
  gl_buffer_printf(problem, "'%s' is not a level; give trace, debug, info, warn, error or off",
                   text);
  return false;
}

static bool range_matches(const gl_range *range, uint64_t linear, const uint32_t coordinates[3]) {
  if (!range->coordinates)
    return linear >= range->first[0] && linear <= range->last[0];
  for (int axis = 0; axis < 3; axis++)
    if (coordinates[axis] < range->first[axis] || coordinates[axis] > range->last[axis])
      return false;
  return true;
}

bool gl_ranges_match(const gl_range_list *list, uint64_t linear, const uint32_t coordinates[3]) {
  for (size_t i = 0; i < list->count; i++)
    if (range_matches(&list->items[i], linear, coordinates))
      return true;
  return list->count == 0;
}

bool gl_sites_match(const gl_site_list *list, const gl_site *site) {
  for (size_t i = 0; i < list->count; i++) {
    const gl_site_rule *rule = &list->items[i];
    if (site->is.line >= rule->first_line && site->is.line <= rule->last_line &&
        strcmp(site->base_name, rule->base_name) == 0)
      return true;
  }
  return list->count == 0;
}
