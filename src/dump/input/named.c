#include "dump/input/named.h"

#include "dump/common/console.h"

#include <sys/stat.h>

static bool is_among(const struct stat *file, const struct stat *others, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (file->st_dev == others[i].st_dev && file->st_ino == others[i].st_ino)
      return true;
  return false;
}

/* run.gpulog* names the older parts of a log beside the file that brings them in. */
static bool comes_with_another(const char *path, char *const *paths, size_t count) {
  const char *suffix = strrchr(path, '.');
  if (!suffix || strncmp(suffix, GL_PART_SUFFIX, strlen(GL_PART_SUFFIX)) != 0)
    return false;
  const size_t length = (size_t)(suffix - path);
  for (size_t i = 0; i < count; i++)
    if (strncmp(paths[i], path, length) == 0 && !paths[i][length])
      return gl_parts_include(paths[i], path);
  return false;
}

size_t drop_repeated_files(char **paths, size_t count) {
  struct stat *seen = allocate(count * sizeof *seen);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (comes_with_another(paths[i], paths, count))
      continue;
    struct stat file;
    const int failed =
        strcmp(paths[i], "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(paths[i], &file);
    /* What is no file is left for whoever opens it to report. */
    if (!failed && S_ISREG(file.st_mode)) {
      if (is_among(&file, seen, kept)) {
        console_note("%s is a file that is already named, so it is read once", paths[i]);
        continue;
      }
      seen[kept] = file;
    }
    paths[kept++] = paths[i];
  }
  free(seen);
  return kept;
}

bool is_named(const char *path, char *const *named, size_t count) {
  struct stat file, other;
  bool found = false;
  /* Names first, or a job's thousands of logs would each look at all the others. */
  for (size_t i = 0; !found && i < count; i++)
    found = strcmp(named[i], path) == 0;
  for (size_t i = found || stat(path, &file) ? count : 0; !found && i < count; i++)
    found = !stat(named[i], &other) && is_among(&file, &other, 1);
  return found;
}

void mention_rescued(gl_scanner *scanner, const char *path, char *const *named, size_t count) {
  if (scanner->damage != GL_DAMAGE_CUT)
    return;
  SCOPED gl_buffer rescued = {0};
  gl_buffer_printf(&rescued, "%s" GL_RESCUED_SUFFIX, path);
  const char *name = must_hold(&rescued);
  if (!access(name, F_OK) && !is_named(name, named, count))
    gl_buffer_printf(&scanner->problem,
                     "\n  Its program's last records are in %s; read both: gpulog-dump %s %s", name,
                     path, name);
}
