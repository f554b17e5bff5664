/* Writes the fuzzers' first inputs into the folders file, format and filter. */
#include "file/sample.h"
#include "support/check.h"

#include <fcntl.h>
#include <unistd.h>

static int create(const char *folder, size_t number) {
  char path[64];
  snprintf(path, sizeof path, "%s/seed%zu", folder, number);
  int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  CHECK(descriptor >= 0);
  return descriptor;
}

static void write_texts(const char *folder, const char *const *texts, size_t count) {
  for (size_t i = 0; i < count; i++) {
    int descriptor = create(folder, i);
    CHECK(dprintf(descriptor, "%s%c%064zu", texts[i], 0, i) > 0);
    close(descriptor);
  }
}

int main(void) {
  static const char *const formats[] = {"%d %5.2f %s %p", "%-+08lld %#hhx %c%%", "%*.*e %G %a %n",
                                        "{time} {block}:{thread} {{ {file}:{line} {message}"};
  static const char *const filters[] = {"$2 > 1e6 && !(x == 'a' || nonfinite)",
                                        "v.y <= a[i] or not isnan(p->n) and `x` != $1[2]",
                                        "0-31,64,1:*:0-3",
                                        "host,1",
                                        "src/a.cu:80-90,b.cu",
                                        "warn",
                                        "2026-12-25T17:07:07.5+01:00",
                                        "1.5 ms"};
  write_texts("format", formats, GL_COUNT(formats));
  write_texts("filter", filters, GL_COUNT(filters));
  uint64_t seed = 1;
  for (size_t i = 0; i < 24; i++) {
    sample_log log;
    int descriptor = create("file", i);
    sample_start(&log, descriptor);
    log.writer.abridge = i % 8 == 7;
    for (size_t j = 0; j <= i % 4; j++) {
      sample_add_random(&log, &seed);
      if (i % 2)
        sample_flush(&log);
    }
    sample_finish(&log);
    close(descriptor);
  }
  return 0;
}
