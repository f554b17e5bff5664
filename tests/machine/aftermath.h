// What a program leaves behind.
#ifndef TESTS_MACHINE_AFTERMATH_H
#define TESTS_MACHINE_AFTERMATH_H

#include "machine/session.h"

#include <gpulog/reader.h>

#include <csignal>

// Adds up a log's records and losses, and removes it.
inline std::string notices_in(const std::string &path, uint64_t &records, uint64_t &lost) {
  gpulog_reader *reader = nullptr;
  const gpulog_record *record = nullptr;
  std::string notices;
  CHECK_OK(gpulog_reader_open(path.c_str(), &reader));
  do {
    while (gpulog_reader_next(reader, &record) == GPULOG_OK) {
      records += record->kind == GPULOG_KIND_MESSAGE;
      if (record->kind == GPULOG_KIND_LOSS) {
        lost += record->arguments[0].value.u;
        notices += record->message;
      }
    }
  } while (gpulog_reader_growing(reader));
  gpulog_reader_close(reader);
  unlink(path.c_str());
  return notices;
}

// Runs `program` in a child, which exits if that returns. Gives what the child and gpulog-rescue
// wrote to stderr.
template <class Program> std::string errors_of(Program program) {
  int ends[2];
  CHECK(!pipe(ends));
  const pid_t child = fork();
  if (!child) {
    dup2(ends[1], STDERR_FILENO);
    program();
    exit(0);
  }
  close(ends[1]);
  std::string said;
  for (char byte = 0; read(ends[0], &byte, 1) > 0;)
    said += byte;
  close(ends[0]);
  int status = 0;
  CHECK_EQUAL(waitpid(child, &status, 0), child);
  if (status && status != SIGKILL)
    FAIL("the program ended with %#x:\n%s", status, said.c_str());
  return said;
}

#endif
