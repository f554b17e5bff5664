#include "inbox.h"

#include "record/site.h"

#include <pthread.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

typedef struct letter_list {
  gl_letter *first, *last;
  size_t count, bytes;
  size_t room; /* for more text, in the last letter */
} letter_list;

/* Python's cost is for each letter, and the library may write text in small pieces. */
enum { TEXT_ROOM = 256 << 10 };
enum { MOST_PRINTS = 128 << 20 };

static struct {
  pthread_mutex_t lock;
  FILE *stream;
  bool open, all_records;
  size_t last_limit, dropped;
  letter_list queue, last;
  gl_prints prints;
} inbox = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* With no memory, it only measures. */
typedef struct packer {
  char *memory;
  size_t size;
} packer;

/* Every part is aligned for any number, and followed by a NUL. */
static void *pack(packer *out, const void *bytes, size_t size) {
  char *copy = out->memory ? out->memory + out->size : NULL;
  out->size += size / 8 * 8 + 8;
  if (copy && size)
    memcpy(copy, bytes, size);
  if (copy)
    copy[size] = '\0';
  return copy;
}

static const char *pack_text(packer *out, const char *text) {
  return text ? pack(out, text, strlen(text)) : NULL;
}

static gpulog_record pack_record(packer *out, gpulog_record record) {
  gpulog_argument *copies = pack(out, record.arguments, record.argument_count * sizeof *copies);
  for (size_t i = 0; i < record.argument_count; i++) {
    gpulog_argument argument = record.arguments[i];
    argument.name = pack_text(out, argument.name);
    if (argument.type == GPULOG_TYPE_STRING)
      argument.value.s = pack(out, argument.value.s, argument.length);
    else if (argument.length)
      argument.value.elements =
          pack(out, argument.value.elements,
               sizeof(uint32_t) * argument.length * gl_scalar_words(argument.type));
    if (copies)
      copies[i] = argument;
  }
  record.arguments = copies;
  record.file = pack_text(out, record.file);
  record.function = pack_text(out, record.function);
  record.format = pack_text(out, record.format);
  record.kernel = pack_text(out, record.kernel);
  record.template_arguments = pack_text(out, record.template_arguments);
  for (size_t i = 0; i < record.mark_count; i++)
    record.marks[i].name = pack_text(out, record.marks[i].name);
  record.message = pack(out, record.message, record.message_length);
  return record;
}

/* Called with the lock held. */
static void post(letter_list *list, gl_letter_kind kind, gpulog_status status,
                 const gpulog_record *record) {
  packer measured = {NULL, sizeof(gl_letter)};
  pack_record(&measured, *record);
  const size_t room =
      kind == GL_LETTER_TEXT && list->first && list->last->kind == kind ? TEXT_ROOM : 0;
  gl_letter *letter = malloc(measured.size + room);
  if (!letter) {
    inbox.dropped++;
    return;
  }
  packer out = {(char *)letter, sizeof(gl_letter)};
  *letter = (gl_letter){NULL, kind, status, pack_record(&out, *record)};
  *(list->first ? &list->last->next : &list->first) = letter;
  list->last = letter;
  list->count++;
  list->bytes += measured.size;
  list->room = room;
}

/* A message is packed last, so it can grow. */
static void extend_text(letter_list *list, const char *text, size_t size) {
  gpulog_record *record = &list->last->record;
  memcpy((char *)record->message + record->message_length, text, size);
  record->message_length += size;
  list->bytes += size;
  list->room -= size;
}

static bool post_text(gl_letter_kind kind, gpulog_status status, const char *text, size_t size) {
  pthread_mutex_lock(&inbox.lock);
  bool open = inbox.open;
  if (open && kind == GL_LETTER_TEXT && size < inbox.queue.room)
    extend_text(&inbox.queue, text, size);
  else if (open)
    post(&inbox.queue, kind, status, &(gpulog_record){.message = text, .message_length = size});
  pthread_mutex_unlock(&inbox.lock);
  return open;
}

static ssize_t write_text(void *cookie, const char *text, size_t size) {
  (void)cookie;
  bool written = post_text(GL_LETTER_TEXT, GPULOG_OK, text, size) ||
                 (fwrite(text, 1, size, stdout) == size && fflush(stdout) == 0);
  return written ? (ssize_t)size : 0;
}

void gl_inbox_handler(gpulog_status status, const char *text, void *context) {
  (void)context;
  if (!post_text(GL_LETTER_EXPLANATION, status, text, strlen(text)))
    fprintf(stderr, "%s\n", text);
}

void gl_inbox_sink(const gpulog_record *record, void *context) {
  (void)context;
  /* The handler has had it. */
  if (record->kind == GPULOG_KIND_REPORT)
    return;
  pthread_mutex_lock(&inbox.lock);
  if (inbox.all_records)
    post(&inbox.queue, GL_LETTER_RECORD, GPULOG_OK, record);
  if (inbox.last_limit)
    post(&inbox.last, GL_LETTER_RECORD, GPULOG_OK, record);
  if (inbox.last.first && inbox.last.count > inbox.last_limit) {
    gl_letter *oldest = inbox.last.first;
    inbox.last.first = oldest->next;
    inbox.last.count--;
    free(oldest);
  }
  pthread_mutex_unlock(&inbox.lock);
}

void gl_inbox_add_prints(const gl_chunk *chunk) {
  pthread_mutex_lock(&inbox.lock);
  if (!chunk->payload || inbox.prints.bytes.failed || inbox.prints.bytes.size > MOST_PRINTS) {
    gl_buffer_free(&inbox.prints.bytes);
    inbox.prints.bytes.failed = true;
  } else {
    gl_prints_add(&inbox.prints, *chunk);
  }
  pthread_mutex_unlock(&inbox.lock);
}

/* The taker is Python's, so it may not run under the lock. */
void gl_inbox_take_prints(gl_prints_taker *take) {
  pthread_mutex_lock(&inbox.lock);
  gl_prints taken = inbox.prints;
  inbox.prints.bytes = (gl_buffer){0};
  pthread_mutex_unlock(&inbox.lock);
  gl_prints_take(&taken, take);
}

/* The letters are the parent's, and another of its threads may have been posting one. */
static void forget_after_fork(void) {
  pthread_mutex_init(&inbox.lock, NULL);
  inbox.queue = inbox.last = (letter_list){0};
  inbox.prints = (gl_prints){0};
  if (inbox.stream)
    __fpurge(inbox.stream);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_after_fork);
}

FILE *gl_inbox_open(int all_records, size_t last) {
  pthread_mutex_lock(&inbox.lock);
  if (!inbox.stream)
    inbox.stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_text});
  FILE *stream = inbox.stream;
  inbox.open = stream != NULL;
  inbox.all_records = all_records;
  inbox.last_limit = last;
  pthread_mutex_unlock(&inbox.lock);
  return stream;
}

void gl_inbox_close(void) {
  pthread_mutex_lock(&inbox.lock);
  gl_inbox_free(inbox.queue.first);
  gl_inbox_free(inbox.last.first);
  inbox.queue = inbox.last = (letter_list){0};
  gl_buffer_free(&inbox.prints.bytes);
  inbox.open = inbox.all_records = false;
  inbox.last_limit = 0;
  pthread_mutex_unlock(&inbox.lock);
}

gl_letter *gl_inbox_take(void) {
  pthread_mutex_lock(&inbox.lock);
  gl_letter *letters = inbox.queue.first;
  inbox.queue = (letter_list){0};
  pthread_mutex_unlock(&inbox.lock);
  return letters;
}

gl_letter *gl_inbox_copy_last(void) {
  letter_list copies = {0};
  pthread_mutex_lock(&inbox.lock);
  for (const gl_letter *letter = inbox.last.first; letter; letter = letter->next)
    post(&copies, GL_LETTER_RECORD, GPULOG_OK, &letter->record);
  pthread_mutex_unlock(&inbox.lock);
  return copies.first;
}

void gl_inbox_free(gl_letter *letters) {
  for (gl_letter *next; letters; letters = next) {
    next = letters->next;
    free(letters);
  }
}

size_t gl_inbox_size(void) {
  pthread_mutex_lock(&inbox.lock);
  size_t bytes = inbox.queue.bytes;
  pthread_mutex_unlock(&inbox.lock);
  return bytes;
}

size_t gl_inbox_dropped(void) {
  pthread_mutex_lock(&inbox.lock);
  size_t dropped = inbox.dropped;
  inbox.dropped = 0;
  pthread_mutex_unlock(&inbox.lock);
  return dropped;
}
