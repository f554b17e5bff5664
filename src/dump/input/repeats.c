#include "dump/input/repeats.h"

#include "dump/common/console.h"
#include "file/parts.h"

#include <stdlib.h>
#include <unistd.h>

bool is_same_file(const struct stat *one, const struct stat *other) {
  return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_among(const struct stat *file, const struct stat *others, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (is_same_file(file, &others[i]))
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
  struct stat *seen = must_have(calloc(count, sizeof *seen));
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
