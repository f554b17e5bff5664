/* Writes logs as a GPU would have, to standard output: write_log KIND NUMBER */
#include "file/sample.h"
#include "support/batches.h"

#include <unistd.h>

static void add_one(sample_log *log, gl_site_definition site, const gpulog_argument *arguments) {
  gl_group group = sample_warp(intern_site(site), 0, 1);
  group.lanes = 1;
  sample_add(log, group, arguments);
}

static void add_strings(sample_log *log) {
  const gpulog_argument strings[] = {STRING("caf\xc3\xa9"), STRING(NULL), STRING(""),
                                     STRING("\xff\xc0\x80\xed\xa0\x80\xe2\x82"),
                                     string_argument("long", GPULOG_ARGUMENT_CUT)};
  gl_site_definition site = define_site("%s", strings, 1);
  site.function = "strings";
  site.names[0] = "text";
  for (size_t i = 0; i < GL_COUNT(strings); i++)
    add_one(log, site, &strings[i]);
}

static void add_clashing_names(sample_log *log) {
  const gpulog_argument numbers[] = {INT64(INT64_MIN), UINT64(UINT64_MAX), INT32(3), INT32(4)};
  gl_site_definition site = define_site("%d %u %d %d", numbers, GL_COUNT(numbers));
  site.file = "../\x1b[2J_up.cu";
  site.function = "names";
  site.names[0] = "block";
  site.names[1] = "n";
  site.names[2] = "N";
  add_one(log, site, numbers);
}

static void add_notices(sample_log *log, uint64_t lost) {
  gl_site_definition loss = define_site("lost %llu records", ARGUMENTS(UINT64(0)));
  loss.kind = GPULOG_KIND_LOSS;
  add_one(log, loss, &UINT64(lost));
  const gpulog_argument fault[] = {STRING("an illegal address"), INT32(700)};
  gl_site_definition report = define_site("%s", fault, GL_COUNT(fault));
  report.kind = GPULOG_KIND_REPORT;
  add_one(log, report, fault);
}

static void add_skipped(sample_log *log, uint64_t count) {
  gl_site_definition site = define_site("skipped %llu more records", ARGUMENTS(UINT64(0)));
  site.kind = GPULOG_KIND_SKIPPED;
  add_one(log, site, &UINT64(count));
}

static void add_host_record(sample_log *log) {
  gl_site_definition site = define_site("on the host", NULL, 0);
  site.function = "main";
  gl_group group = on_host(sample_warp(intern_site(site), 0, 1), 5);
  group.lanes = 1;
  sample_add(log, group, NULL);
}

int main(int argc, char **argv) {
  CHECK_EQUAL(argc, 3);
  uint64_t number = strtoull(argv[2], NULL, 10);
  sample_log log;
  sample_start(&log, STDOUT_FILENO);
  log.labelled = strcmp(argv[1], "labelled") == 0;
  if (strcmp(argv[1], "random") == 0 || log.labelled) {
    /* The number is a seed. There are more chunks than the Python reader takes at a time. */
    for (int i = 1; i <= 800; i++) {
      sample_add_random(&log, &number);
      if (i % 10 == 0)
        sample_flush(&log);
    }
  } else if (strcmp(argv[1], "awkward") == 0) {
    add_strings(&log);
    add_clashing_names(&log);
    add_notices(&log, number);
    add_host_record(&log);
  } else if (strcmp(argv[1], "skipped") == 0) {
    add_host_record(&log);
    add_skipped(&log, number);
  } else if (strcmp(argv[1], "span") == 0) {
    gl_site_definition site = define_site("%d", ARGUMENTS(INT32(0)));
    site.function = "rms";
    add_one(&log, site, &INT32(7));
    site = define_site("rms", ARGUMENTS(UINT64(0)));
    site.function = "rms";
    site.kind = GPULOG_KIND_SPAN;
    add_one(&log, site, &UINT64(number));
  } else if (strcmp(argv[1], "report") == 0) {
    const char *texts[] = {"gpulog: GPULOG_LEVL is not a setting",
                           "gpulog: records were lost, in unknown number, from a.cu:3"};
    const gpulog_argument report[] = {STRING(texts[number != 0]), INT32(0)};
    gl_site_definition site = define_site("%s", report, GL_COUNT(report));
    site.kind = GPULOG_KIND_REPORT;
    add_one(&log, site, report);
  } else if (strcmp(argv[1], "losses") == 0) {
    for (uint64_t i = 0; i < number; i++)
      add_notices(&log, 1);
  } else {
    CHECK_TEXT(argv[1], "benchmark");
    sample_add_benchmark(&log, 1 << 20, (uint32_t)number, 0, 1);
  }
  sample_finish(&log);
  return 0;
}
