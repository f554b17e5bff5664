/* A filter that names nothing in the log gives no records, which looks like a clean result. */
#include "dump/console.h"
#include "dump/selection.h"
#include "dump/suggest.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct site_list {
  const gl_site **sites;
  size_t count;
} site_list;

static void explain_site(const gl_site_rule *rule, site_list all) {
  suggestion file = {.typed = rule->base_name};
  const gl_site *nearest = NULL;
  for (size_t i = 0; i < all.count; i++) {
    const gl_site *site = all.sites[i];
    suggestion_consider(&file, site->base_name);
    if (strcmp(site->base_name, rule->base_name) != 0)
      continue;
    if (site->is.line >= rule->first_line && site->is.line <= rule->last_line)
      return;
    if (!nearest || llabs((int64_t)site->is.line - rule->first_line) <
                        llabs((int64_t)nearest->is.line - rule->first_line))
      nearest = site;
  }
  if (nearest)
    console_note("--site: nothing was logged at %s:%" PRIu32 "; did you mean %s:%" PRIu32 "?",
                 rule->base_name, rule->first_line, rule->base_name, nearest->is.line);
  else if (file.best)
    console_note("--site: nothing was logged in %s; did you mean %s?", rule->base_name, file.best);
  else
    console_note("--site: nothing was logged in %s; --stats lists the sites", rule->base_name);
}

static void explain_operand(const where *condition, size_t index, site_list all) {
  gl_word text = condition->operands[index].text;
  char *typed = must_have(strndup(text.text, text.size));
  suggestion name = {.typed = typed};
  where_binding binding;
  bool found = false;
  for (size_t i = 0; i < all.count && !found; i++) {
    where_bind(condition, all.sites[i], &binding);
    found = binding.places[index].argument >= 0;
    for (uint32_t j = 0; j < all.sites[i]->is.argument_count && *typed != '$'; j++)
      suggestion_consider(&name, all.sites[i]->is.names[j]);
  }
  if (!found && name.best)
    console_note("--where: no site has an argument '%s'; did you mean '%s'?", typed, name.best);
  else if (!found)
    console_note("--where: no site has an argument '%s'; --stats lists the arguments, and a "
                 "string goes in quotes",
                 typed);
  free(typed);
}

void selection_explain_misses(const selection *filters, const gl_site_table *const *tables,
                              size_t table_count) {
  gl_buffer sites = {0};
  for (size_t i = 0; i < table_count; i++)
    for (uint32_t j = 0; j < tables[i]->slot_count; j++)
      if (tables[i]->slots[j] && tables[i]->slots[j]->is.kind != GPULOG_KIND_REPORT)
        gl_buffer_append(&sites, &tables[i]->slots[j], sizeof(gl_site *));
  site_list all = {(const gl_site **)must_hold(&sites), sites.size / sizeof(gl_site *)};
  for (size_t i = 0; i < filters->sites.count; i++)
    explain_site(&filters->sites.items[i], all);
  for (size_t i = 0; i < filters->condition.operand_count; i++)
    if (filters->condition.operands[i].kind == OPERAND_ARGUMENT)
      explain_operand(&filters->condition, i, all);
  gl_buffer_free(&sites);
}
