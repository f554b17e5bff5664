/* Puts native frames into words. addr2line reads the debug information: it comes with the linker
 * that nvcc needs, and a process of its own keeps a large or damaged file from harming this one. */
#include "run/origin/caller.h"
#include "text/escape.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct description {
  gl_buffer text;
  size_t shown;
  bool has_name, is_complete;
  char stub[256]; /* the name of nvcc's stub, until its kernel has been met */
} description;

#define READ_AT(file, offset, object)                                                              \
  (!fseeko(file, (off_t)(offset), SEEK_SET) && fread(&(object), sizeof(object), 1, file))

/* NULL if the file has changed since it was loaded. */
static FILE *open_unchanged(const gl_binary *binary) {
  FILE *file = fopen(binary->path, "re");
  struct stat status;
  uint64_t id = 0;
  if (file && !fstat(fileno(file), &status) &&
      status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec == binary->modified_ns &&
      (!binary->build_id || (READ_AT(file, binary->build_id_offset, id) && id == binary->build_id)))
    return file;
  if (file)
    fclose(file);
  return NULL;
}

/* In a stripped file addr2line names the nearest symbol, even one that ends before the address. */
static bool has_symbol(FILE *file, uintptr_t address) {
  Elf64_Ehdr head;
  Elf64_Shdr table;
  Elf64_Sym symbol;
  const size_t count = READ_AT(file, 0, head) ? head.e_shnum : 0;
  for (size_t i = 0; i < count && READ_AT(file, head.e_shoff + i * sizeof table, table); i++)
    if ((table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) &&
        READ_AT(file, table.sh_offset, symbol))
      for (size_t j = 1; j < table.sh_size / sizeof symbol; j++)
        if (fread(&symbol, sizeof symbol, 1, file) && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
            address - symbol.st_value < symbol.st_size)
          return true;
  return false;
}

/* For each address, a line that starts with "0x", and then two for each function that is inlined
 * there and for the one that has them. It gets no environment, and so none of gpulog-run's. */
static void run_addr2line(gl_buffer *out, const gl_native_frame *frames, size_t count) {
  char addresses[GL_NATIVE_FRAMES][20];
  char *words[GL_NATIVE_FRAMES + 4] = {"addr2line", "-aCfie", (char *)frames->binary->path};
  for (size_t i = 0; i < count; i++)
    sprintf(words[3 + i] = addresses[i], "%" PRIxPTR, frames[i].address);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC))
    return;
  pid_t child;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const bool started =
      !posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) &&
      !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) &&
      !posix_spawnp(&child, *words, &actions, NULL, words, (char *[]){NULL});
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  char bytes[1024];
  for (ssize_t size; (size = read(ends[0], bytes, sizeof bytes)) && (size > 0 || errno == EINTR);)
    gl_buffer_append(out, bytes, (size_t)GL_MAX(size, 0));
  close(ends[0]);
  while (started && waitpid(child, NULL, 0) < 0 && errno == EINTR)
    continue;
}

static bool has_any(const char *text, const char *const *parts) {
  while (*parts && !strstr(text, *parts))
    parts++;
  return *parts;
}

static bool is_cudas_library(const gl_binary *binary) {
  return has_any(binary->path, (const char *[]){"/libcuda.so", "/libcudart.so", "/libcublas",
                                                "/libcudnn", "/libcufft", "/libcurand",
                                                "/libcusolver", "/libcusparse", "/libnccl", NULL});
}

/* Leaves "space::f" of "void space::f<int>(int) const [clone .cold]". */
static void shorten(char *name) {
  char *out = name;
  int depth = 0;
  for (const char *in = name; *in; in++) {
    const bool lacks_scope = out == name || out[-1] == ':'; /* as after "(anonymous namespace)" */
    if (depth || strchr("<({[", *in)) {
      depth += !!strchr("<({[", *in) - !!strchr(">)}]", *in);
    } else if (!strncmp(in, "::", 2)) {
      out = lacks_scope ? out : mempcpy(out, "::", 2);
      in++;
    } else if (in > name && in[-1] == ')' && *in == ' ') { /* qualifiers */
      in += strcspn(in, ":") - 1;
    } else if (*in == ' ') { /* that was the result's type */
      out = name;
    } else {
      *out++ = *in;
    }
  }
  *out = 0;
}

/* addr2line may give an inlined function the name of the one that has it, so files count too. */
static bool is_cudas_function(const char *name, const char *place) {
  static const char *const starts[] = {"cudaLaunch",       "cudaGraphLaunch", "__cuda",
                                       "libcudart_static", "thrust::",        "cub::"};
  for (size_t i = 0; i < GL_COUNT(starts); i++)
    if (!strncmp(name, starts[i], strlen(starts[i])))
      return true;
  return has_any(place, (const char *[]){".cudafe1.stub.c:", "/include/crt/",
                                         "/cuda_runtime.h:", "/cub/", "/thrust/", NULL});
}

/* nvcc's stub has the mangled name of the kernel, whose own host function calls it. */
static bool is_stub(description *said, const char *name) {
  if (strstr(name, "__device_stub__Z"))
    snprintf(said->stub, sizeof said->stub, "%s", name);
  const char *last = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
  char mangled[sizeof said->stub];
  snprintf(mangled, sizeof mangled, "%zu%s", strlen(last), last);
  const bool is_kernel = *last && strstr(said->stub, mangled);
  if (is_kernel)
    *said->stub = 0;
  return is_kernel || strstr(name, "__device_stub_");
}

/* `place` is "path:line" or empty. With no name, the frame goes by its address. */
static void add(description *said, const gl_native_frame *frame, char *name, const char *place) {
  shorten(name);
  if (!said->has_name && (is_stub(said, name) || is_cudas_function(name, place))) {
    said->text.size = said->shown = 0; /* so the nameless frames before it were CUDA's too */
    return;
  }
  said->has_name |= *name != 0;
  if (said->is_complete || said->shown == GL_SHOWN_FRAMES)
    return;
  gl_buffer_printf(&said->text, "%s", said->shown++ ? ", from " : "");
  /* In a unit's first file, addr2line 2.40 gives the unit's name, which is a temporary in nvcc. */
  if (strstr(place, ".cudafe1.cpp:"))
    gl_buffer_printf(&said->text, "line %s in %s", strrchr(place, ':') + 1, name);
  else if (*name)
    gl_buffer_printf(&said->text, "%s%s%s", basename(place), *place ? " in " : "", name);
  else
    gl_buffer_printf(&said->text, "%s+0x%" PRIxPTR, basename(frame->binary->path), frame->address);
  said->is_complete = !strcmp(name, "main") || (said->has_name && said->shown == GL_SHOWN_FRAMES);
}

/* These frames are in one file. */
static void add_frames(description *said, const gl_native_frame *frames, size_t count) {
  gl_buffer output = {0};
  FILE *file = open_unchanged(frames->binary);
  if (file)
    run_addr2line(&output, frames, count);
  gl_buffer_append(&output, "", 1);
  char *rest = output.failed ? NULL : output.data, *name, *place;
  strsep(&rest, "\n");
  for (const gl_native_frame *frame = frames; frame < frames + count; frame++) {
    bool is_named = false;
    while ((name = strsep(&rest, "\n")) && strncmp(name, "0x", 2) != 0 &&
           (place = strsep(&rest, "\n"))) {
      char *colon = strrchr(place, ':');
      const bool has_line = colon && strtol(colon + 1, &colon, 10) > 0;
      *(has_line ? colon : place) = 0;
      if (!said->is_complete && *name != '?' && (has_line || has_symbol(file, frame->address))) {
        add(said, frame, name, place);
        is_named = true;
      }
    }
    if (!is_named)
      add(said, frame, (char[]){""}, "");
  }
  if (file)
    fclose(file);
  gl_buffer_free(&output);
}

void gl_caller_describe(gl_buffer *out, const gl_caller *caller) {
  if (caller && caller->text)
    gl_text_escape(out, caller->text, strlen(caller->text));
  if (!caller || caller->text)
    return;
  description said = {0};
  const gl_native_frame *end = caller->frames + caller->count;
  for (const gl_native_frame *first = caller->frames, *next; first < end; first = next) {
    for (next = first; next < end && next->binary == first->binary;)
      next++;
    const bool is_libc = strstr(first->binary->path, "/libc.so"); /* where threads start */
    if (said.is_complete || (said.shown && is_libc))
      break;
    if (!is_libc && !is_cudas_library(first->binary))
      add_frames(&said, first, (size_t)(next - first));
  }
  if (!said.shown) /* none is the program's, and the outermost says most */
    add(&said, end - 1, (char[]){""}, "");
  gl_text_escape(out, said.text.data, said.text.size);
  gl_buffer_free(&said.text);
}
