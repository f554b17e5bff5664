#include "report/kernels.h"

#include "base/thread.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>

enum { ANY_DEVICE = -1, STREAMS = 256, MOST_SHOWN = 100 };

const char gl_any_stream;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *by_symbol;        /* a tree */
static gl_buffer ever_started; /* of pointers */
static gl_kernel graph;
static atomic_uint_least64_t launches;
static uint64_t device_ended[GL_MAX_DEVICES];
/* A stream that has lost its place here only keeps its kernels suspect for longer. */
static struct ended {
  const void *stream;
  int ordinal;
  uint64_t ticket;
} stream_ended[STREAMS];

static int compare(const void *a, const void *b) {
  return strcmp(((const gl_kernel *)a)->symbol, ((const gl_kernel *)b)->symbol);
}

gl_kernel *gl_kernel_called(const char *symbol) {
  gl_lock(&lock);
  gl_kernel *const *node = tfind(&(gl_kernel){.symbol = symbol}, &by_symbol, compare);
  gl_kernel *found = node ? *node : calloc(1, sizeof *found + strlen(symbol) + 1);
  if (!node && found) {
    found->symbol = memcpy(found + 1, symbol, strlen(symbol) + 1);
    if (!tsearch(found, &by_symbol, compare)) {
      free(found);
      found = NULL;
    }
  }
  gl_unlock(&lock);
  return found;
}

/* The result and the parameters are left out. */
static char *demangled(const char *symbol) {
  void *library = strncmp(symbol, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
  char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
  *(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
  char *name = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
  if (!name)
    return NULL;
  char *end = strchr(name, '\0');
  for (int depth = 0; end > name && (depth || end[-1] == ')');) {
    end--;
    depth += (*end == ')') - (*end == '(');
    if (!depth)
      break;
  }
  *end = '\0';
  const size_t skipped = strncmp(name, "void ", 5) == 0 ? 5 : 0;
  return memmove(name, name + skipped, (size_t)(end - name) - skipped + 1);
}

const char *gl_kernel_name(gl_kernel *kernel) {
  char *name = __atomic_load_n(&kernel->name, __ATOMIC_ACQUIRE);
  char *made = name ? NULL : demangled(kernel->symbol);
  if (made && __atomic_compare_exchange_n(&kernel->name, &name, made, false, __ATOMIC_ACQ_REL,
                                          __ATOMIC_ACQUIRE))
    return made;
  free(made);
  return name ? name : kernel->symbol;
}

static struct ended *place_of(int ordinal, const void *stream) {
  return &stream_ended[gl_scramble((uintptr_t)stream + (unsigned)ordinal) % STREAMS];
}

static bool may_run(const gl_kernel *kernel, int ordinal) {
  const struct ended *own = place_of(ordinal, kernel->stream);
  return (kernel->ordinal == ordinal || kernel->ordinal == ANY_DEVICE) &&
         kernel->launched > device_ended[(unsigned)ordinal % GL_MAX_DEVICES] &&
         (own->stream != kernel->stream || own->ordinal != ordinal ||
          kernel->launched > own->ticket);
}

void gl_kernel_launched(gl_kernel *kernel, int ordinal, const void *stream) {
  kernel = kernel ? kernel : &graph;
  gl_lock(&lock);
  const bool is_first = !kernel->launched;
  if (is_first)
    gl_buffer_append(&ever_started, &kernel, sizeof(void *));
  /* An earlier launch elsewhere may still be running. */
  kernel->stream = kernel->stream != stream && may_run(kernel, ordinal) ? GL_ANY_STREAM : stream;
  kernel->ordinal = is_first || kernel->ordinal == ordinal ? ordinal : ANY_DEVICE;
  kernel->launched = ++launches;
  gl_unlock(&lock);
}

uint64_t gl_kernels_ticket(void) {
  return launches;
}

void gl_kernels_ended(uint64_t ticket, int ordinal, const void *stream) {
  gl_lock(&lock);
  if (stream == GL_ANY_STREAM)
    device_ended[(unsigned)ordinal % GL_MAX_DEVICES] = ticket;
  else
    *place_of(ordinal, stream) = (struct ended){stream, ordinal, ticket};
  gl_unlock(&lock);
}

typedef struct suspect {
  uint64_t launched;
  gl_kernel *kernel;
} suspect;

static int by_launch(const void *a, const void *b) {
  const uint64_t first = ((const suspect *)a)->launched;
  const uint64_t second = ((const suspect *)b)->launched;
  return (first > second) - (first < second);
}

static gl_buffer suspects; /* under the lock, since twalk takes no context */

static void add_if_in_graph(const void *node, VISIT visit, int depth) {
  gl_kernel *kernel = *(gl_kernel *const *)node;
  (void)depth;
  if ((visit == postorder || visit == leaf) && kernel->in_graph)
    gl_buffer_append(&suspects, &(suspect){graph.launched, kernel}, sizeof(suspect));
}

bool gl_describe_kernels(gl_buffer *out, int ordinal) {
  gl_lock(&lock);
  gl_kernel *const *started = (gl_kernel *const *)ever_started.data;
  const bool graph_may_run = may_run(&graph, ordinal);
  for (size_t i = 0; i < ever_started.size / sizeof(void *); i++)
    if (started[i] != &graph && may_run(started[i], ordinal) &&
        !(graph_may_run && started[i]->in_graph))
      gl_buffer_append(&suspects, &(suspect){started[i]->launched, started[i]}, sizeof(suspect));
  if (graph_may_run)
    twalk(by_symbol, add_if_in_graph);
  gl_buffer found = suspects;
  suspects = (gl_buffer){0};
  gl_unlock(&lock);
  const size_t count = found.size / sizeof(suspect);
  if (count)
    qsort(found.data, count, sizeof(suspect), by_launch);
  if (count > MOST_SHOWN)
    gl_buffer_printf(out, "\n    %zu others, then", count - MOST_SHOWN);
  for (size_t i = count - GL_MIN(count, MOST_SHOWN); i < count; i++) {
    const suspect *one = (suspect *)found.data + i;
    gl_buffer_printf(out, "\n    %.200s%s", gl_kernel_name(one->kernel),
                     graph_may_run && one->kernel->in_graph ? ", in some graph" : "");
  }
  gl_buffer_free(&found);
  return count;
}
