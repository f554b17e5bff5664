#include "names.h"

#include "deliver/log_name.h"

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
