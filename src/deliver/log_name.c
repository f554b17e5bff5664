#include "deliver/log_name.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Or NULL. It is sought in the name as typed, since the dots of a host's name make no extension. */
static const char *extension_of(const char *name) {
  const char *base = basename(name);
  return strrchr(base + strspn(base, "."), '.');
}

/* Returns whether the name differs from rank to rank. With no `rank`, each of %p, %h and %r
 * becomes a star. The suffix goes before the extension, so that run*.gpulog still finds the file.
 */
static bool expand(gl_buffer *path, const char *name, const char *rank, const char *suffix,
                   const char *escaped) {
  struct utsname system;
  uname(&system);
  const char *extension = extension_of(name);
  bool unique = false;
  path->size = 0;
  for (const char *at = name; *at; at++) {
    if (at == extension)
      gl_buffer_printf(path, "%s", suffix);
    int letter = *at == '%' && at[1] ? *++at | ('a' - 'A') : 0;
    unique |= letter == 'p' || letter == 'r';
    if (!rank && (letter == 'p' || letter == 'r' || letter == 'h'))
      gl_buffer_printf(path, "*");
    else if (letter == 'p')
      gl_buffer_printf(path, "%d", (int)getpid());
    else if (letter == 'r' || letter == 'h')
      gl_buffer_printf(path, "%s", letter == 'r' ? rank : system.nodename);
    else
      gl_buffer_printf(path, "%s%c", strchr(escaped, *at) ? "\\" : "", *at);
  }
  gl_buffer_printf(path, "%s", extension ? "" : suffix);
  return unique;
}

/* A descriptor's name may lead to a file, but takes no suffix, and that file is not ours to move.
 */
bool gl_is_regular(const char *path) {
  static const char *const descriptors[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
  for (size_t i = 0; i < GL_COUNT(descriptors); i++)
    if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
      return false;
  struct stat status;
  return stat(path, &status) || S_ISREG(status.st_mode);
}

bool gl_name_log(gl_buffer *path, const char *name, gl_job job, const char *suffix) {
  char rank[32];
  char suffixes[100];
  snprintf(rank, sizeof rank, "%ld", GL_MAX(job.rank, 0));
  const bool shared = !expand(path, name, rank, "", "") && gl_is_regular(gl_buffer_text(path)) &&
                      job.rank >= 0 && (job.size > 1 || job.rank > 0);
  snprintf(suffixes, sizeof suffixes, "%s%s%s", shared ? ".rank" : "", shared ? rank : "", suffix);
  expand(path, name, rank, suffixes, "");
  return shared;
}

void gl_name_any_log(gl_buffer *pattern, const char *name) {
  expand(pattern, name, NULL, "{,.rank[0-9]*}{,.pid[0-9]*}", "\\*?[{},");
}

void gl_name_pattern(gl_buffer *pattern, const char *name, const char *rank, const char *suffix) {
  expand(pattern, name, rank, suffix, "\\*?[(");
}
