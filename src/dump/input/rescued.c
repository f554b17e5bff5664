#include "dump/input/rescued.h"

#include "dump/common/console.h"
#include "dump/input/repeats.h"
#include "file/parts.h"

#include <sys/stat.h>

static bool is_overlooked(const char *path, char *const *named, size_t count) {
  struct stat file;
  struct stat other;
  if (stat(path, &file))
    return false;
  /* Names first, or a job's thousands of logs would each look at all the others. */
  for (size_t i = 0; i < count; i++)
    if (strcmp(named[i], path) == 0)
      return false;
  for (size_t i = 0; i < count; i++)
    if (!stat(named[i], &other) && is_same_file(&file, &other))
      return false;
  return true;
}

void mention_rescued(gl_scanner *scanner, const char *path, char *const *named, size_t count) {
  if (scanner->damage != GL_DAMAGE_CUT)
    return;
  gl_buffer rescued = {0};
  gl_buffer_printf(&rescued, "%s" GL_RESCUED_SUFFIX, path);
  const char *name = must_hold(&rescued);
  if (is_overlooked(name, named, count))
    gl_buffer_printf(&scanner->problem,
                     "\n  Its program's last records are in %s; read both: gpulog-dump %s %s", name,
                     path, name);
  gl_buffer_free(&rescued);
}
