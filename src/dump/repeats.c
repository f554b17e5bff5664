#include "dump/repeats.h"

#include "dump/console.h"

#include <stdlib.h>
#include <sys/stat.h>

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
    /* A file that cannot be found is left for whoever opens it to report. */
    if (strcmp(paths[i], "-") != 0 && !stat(paths[i], &file)) {
      const identity found = {file.st_dev, file.st_ino};
      if (is_among(found, seen, kept)) {
        console_note("%s is a log that is already named, so it is read once", paths[i]);
        continue;
      }
      seen[kept] = found;
    }
    paths[kept++] = paths[i];
  }
  free(seen);
  return kept;
}
