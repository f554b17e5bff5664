#include "dump/repeats.h"

#include "dump/console.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct identity {
  dev_t device;
  ino_t inode;
} identity;

static bool is_among(identity file, const identity *others, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (others[i].inode == file.inode && others[i].device == file.device)
      return true;
  return false;
}

size_t drop_repeated_files(char **paths, size_t count) {
  identity *seen = must_have(calloc(count, sizeof *seen));
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    struct stat file;
    const int failed =
        strcmp(paths[i], "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(paths[i], &file);
    /* What is no file is left for whoever opens it to report. */
    if (!failed && S_ISREG(file.st_mode)) {
      const identity found = {file.st_dev, file.st_ino};
      if (is_among(found, seen, kept)) {
        console_note("%s is a file that is already named, so it is read once", paths[i]);
        continue;
      }
      seen[kept] = found;
    }
    paths[kept++] = paths[i];
  }
  free(seen);
  return kept;
}
