#include "settings/rules.h"

_Static_assert(GL_RULES == GL_MAX_RULES * GL_LISTS, "the control must hold every list in full");

static gl_rule rule_for_all(uint32_t list) {
  return (gl_rule){.list_bit = 1U << (GL_LISTS_SHIFT + list),
                   .last_linear = UINT64_MAX,
                   .axes = {{0, ~0U}, {0, ~0U}, {0, ~0U}}};
}

static void set_axis(gl_rule *rule, int axis, uint64_t first, uint64_t last) {
  rule->axes[axis].first = (uint32_t)GL_MIN(first, UINT32_MAX);
  rule->axes[axis].span = (uint32_t)GL_MIN(last, UINT32_MAX) - rule->axes[axis].first;
}

static uint32_t add_ranges(gl_rule *rules, const gl_range_list *ranges, uint32_t list) {
  for (size_t i = 0; i < ranges->count; i++) {
    const gl_range *range = &ranges->items[i];
    rules[i] = rule_for_all(list);
    for (int axis = 0; range->coordinates && axis < 3; axis++)
      set_axis(&rules[i], axis, range->first[axis], range->last[axis]);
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
  *rule = rule_for_all(GL_SITE_LIST);
  rule->first_linear = rule->last_linear = hash;
  set_axis(rule, 0, site->first_line, site->last_line);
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
    binding->flags |= rules[i].list_bit;
  binding->flags |= count << GL_RULE_COUNT_SHIFT;
  for (unsigned level = 0; level < GPULOG_LEVEL_OFF; level++)
    binding->off[level] = level < filters->level ? ~0U : ~on;
  return count;
}

uint32_t gl_wanted_lanes(const gl_filters *filters, const gl_group *group) {
  uint32_t lanes = 0;
  for (uint32_t lane = 0; lane < 32; lane++) {
    uint32_t thread[3];
    gl_thread_coordinates(group, lane, thread);
    if (gl_ranges_match(&filters->threads, gl_linear_thread(group, lane), thread))
      lanes |= group->lanes & 1U << lane;
  }
  return group->site->is.level >= filters->level && gl_sites_match(&filters->sites, group->site) &&
                 gl_ranges_match(&filters->blocks, gl_linear_block(group), group->block)
             ? lanes
             : 0;
}
