/* A session that keeps its messages and explanations for the test to look at. */
#ifndef TESTS_BUILDS_SESSION_H
#define TESTS_BUILDS_SESSION_H

#include "support/gpu.h"

#include <gpulog/gpulog.h>

enum { TEXT_SIZE = 1 << 16 };

/* Each message has a newline before and after it. */
static char messages[TEXT_SIZE];
static char explanations[TEXT_SIZE];

static inline void append_line(char *text, const char *line) {
  size_t used = strlen(text);
  CHECK(used + strlen(line) + 2 < TEXT_SIZE);
  snprintf(text + used, TEXT_SIZE - used, "\n%s\n", line);
}

static inline void keep_message(const gpulog_record *record, void *text) {
  if (record->kind == GPULOG_KIND_MESSAGE)
    append_line((char *)text, record->message);
}

static inline void keep_explanation(gpulog_status status, const char *explanation, void *text) {
  fprintf(stderr, "explained with status %d: %s\n", (int)status, explanation);
  append_line((char *)text, explanation);
}

static inline void start_session(void) {
  require_gpu();
  messages[0] = explanations[0] = '\0';
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.text = "off";
  options.handler = keep_explanation;
  options.handler_context = explanations;
  CHECK_EQUAL(gpulog_init(&options), GPULOG_OK);
  CHECK_EQUAL(gpulog_add_sink(keep_message, messages), GPULOG_OK);
}

/* Whether it ended well, since some tests expect a complaint. */
static inline gpulog_status end_session(void) {
  gpulog_status status = gpulog_shutdown();
  CHECK_EQUAL(gpulog_remove_sink(keep_message, messages), GPULOG_OK);
  return status;
}

static inline int times_logged(const char *message) {
  int times = 0;
  size_t length = strlen(message);
  for (const char *at = messages; (at = strstr(at, message)) != NULL; at += length)
    times += at[-1] == '\n' && at[length] == '\n';
  return times;
}

#endif
