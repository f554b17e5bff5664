#include "runtime/rules.h"

_Static_assert(GL_RULES == GL_MAX_RULES * GL_LISTS, "the control must hold every list in full");

static gl_rule rule_for_all(uint32_t list) {
  return (gl_rule){.last_linear = UINT64_MAX, .last = {~0U, ~0U, ~0U}, .list = list};
}

static uint32_t add_ranges(gl_rule *rules, const gl_range_list *ranges, uint32_t list) {
  for (size_t i = 0; i < ranges->count; i++) {
    const gl_range *range = &ranges->items[i];
    rules[i] = rule_for_all(list);
    for (int axis = 0; range->coordinates && axis < 3; axis++) {
      rules[i].first[axis] = (uint32_t)GL_MIN(range->first[axis], UINT32_MAX);
      rules[i].last[axis] = (uint32_t)GL_MIN(range->last[axis], UINT32_MAX);
    }
    if (!range->coordinates) {
      rules[i].first_linear = range->first[0];
      rules[i].last_linear = range->last[0];
    }
  }
  return (uint32_t)ranges->count;
}

/* Returns the switches that must stay on for the rule's sites. */
static uint32_t set_site_rule(gl_rule *rule, const gl_site_rule *site) {
  gl_u64 hash = gl_file_hash(site->base_name);
  *rule = (gl_rule){.first = {(uint32_t)hash, (uint32_t)(hash >> 32), site->first_line},
                    .last = {(uint32_t)hash, (uint32_t)(hash >> 32), site->last_line},
                    .list = GL_SITE_LIST};
  if (site->last_line - site->first_line >= 16)
    return gl_switch(hash, 0);
  uint32_t on = 0;
  for (uint64_t line = site->first_line; line <= site->last_line; line++)
    on |= gl_switch(hash, (uint32_t)line);
  return on;
}

uint32_t gl_compile_filters(const gl_filters *filters, gl_binding *binding,
                            gl_rule rules[GL_RULES]) {
  uint32_t on = filters->sites.count ? 0 : ~0U;
  uint32_t count = 0;
  for (; count < filters->sites.count; count++)
    on |= set_site_rule(&rules[count], &filters->sites.items[count]);
  count += add_ranges(rules + count, &filters->blocks, GL_BLOCK_LIST);
  count += add_ranges(rules + count, &filters->threads, GL_THREAD_LIST);
  for (uint32_t i = 0; i < count; i++)
    binding->flags |= 1U << (GL_LISTS_SHIFT + rules[i].list);
  binding->flags |= count << GL_RULE_COUNT_SHIFT;
  for (unsigned level = 0; level < GPULOG_LEVEL_OFF; level++)
    binding->off[level] = level < filters->level ? ~0U : ~on;
  return count;
}
