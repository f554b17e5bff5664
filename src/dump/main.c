#include "dump/commands/commands.h"

int main(int argc, char **argv) {
  static options settings;
  console_start();
  options_parse(&settings, argv + (argc > 0));
  if (settings.pages)
    start_pager();
  gl_pool *pool = must_have(gl_pool_create());
  if (settings.mode == OPTION_CHECK)
    run_check(&settings);
  else if (settings.mode == OPTION_DIFF)
    run_diff(&settings, pool);
  else
    run_replay(&settings, pool);
  gl_pool_destroy(pool);
  console_show_deferred();
  return console_status();
}
