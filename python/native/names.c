#include "names.h"

#include "deliver/log_name.h"
#include "dump/names/names.h"
#include "record/glob.h"

#include <glob.h>

void gl_names_find_logs(const char *name, void (*found)(const char *path)) {
  gl_buffer pattern = {0};
  glob_t paths = {0};
  gl_name_any_log(&pattern, name);
  if (!pattern.failed)
    glob(gl_buffer_text(&pattern), GLOB_BRACE, NULL, &paths);
  for (size_t i = 0; i < paths.gl_pathc; i++)
    found(paths.gl_pathv[i]);
  globfree(&paths);
  gl_buffer_free(&pattern);
}

int gl_names_of_values(const gl_site_definition *site, void (*found)(const char *name)) {
  value_names names = {0};
  const bool named = name_values(&names, site);
  for (uint32_t i = 0; named && i < names.count; i++)
    found(value_name(&names, i));
  gl_buffer_free(&names.text);
  return named;
}

int gl_names_match_kernel(const char *globs, const char *kernel) {
  gl_glob_list list = {0};
  gl_buffer problem = {0};
  const bool matches =
      gl_parse_globs(globs, &list, &problem) && list.size && gl_globs_match(&list, kernel);
  gl_buffer_free(&problem);
  return matches;
}
