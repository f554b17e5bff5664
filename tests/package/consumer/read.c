/* Prints the messages of a log. */
#include <gpulog/reader.h>

#include <stdio.h>

int main(int argc, char **argv) {
  gpulog_reader *reader;
  const gpulog_record *record;
  gpulog_status status = gpulog_reader_open(argc > 1 ? argv[1] : "-", &reader);
  while (status == GPULOG_OK && (status = gpulog_reader_next(reader, &record)) == GPULOG_OK)
    puts(record->message);
  if (status != GPULOG_END)
    fprintf(stderr, "%s\n", gpulog_reader_error(reader));
  gpulog_reader_close(reader);
  return status != GPULOG_END;
}
