/* Chooses the Python frames that are worth showing, and puts them into words. Code objects come and
 * go at the same addresses, so each question to the memo has all the bytes that decide its answer.
 */
#include "run/origin/caller.h"
#include "run/origin/cpython.h"
#include "run/origin/memo.h"

typedef struct file {
  const char *name;
  bool is_users;
} file;

typedef struct frame {
  gl_python_frame python;
  const file *file;
} frame;

/* Frees the buffer. */
static const char *intern_text(gl_buffer *text) {
  const char *ended = gl_buffer_text(text);
  const char *kept = text->failed ? NULL : gl_memo_intern(gl_text_key(ended));
  gl_buffer_free(text);
  return kept;
}

/* A library's file goes by its path within its folder of packages, and any other by its name. */
static file classify(const char *path) {
  static const char *const folders[] = {"/site-packages/", "/dist-packages/", "/lib/python3.",
                                        "/lib64/python3."};
  for (size_t i = 0; i < GL_COUNT(folders); i++) {
    const char *found = strstr(path, folders[i]);
    if (found && (found = strchr(found + strlen(folders[i]) - 1, '/')))
      return (file){found + 1, false};
  }
  const char *name = basename(path);
  /* Inductor's cache may be anywhere, but it names each file by a hash. */
  const bool is_generated = strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == 52 ||
                            strstr(path, "/torchinductor_") || strstr(path, "<eval_with_key>") ||
                            strstr(path, "<frozen ");
  return (file){name, !is_generated};
}

static uint64_t shape_of(gl_str text) {
  return (uint64_t)text.width << 32 | text.size;
}

static const file *file_of(gl_str path) {
  const uint64_t shape = shape_of(path);
  const gl_question question = {
      GL_OF_FILE, (uintptr_t)path.bytes, {GL_KEY(shape), {path.bytes, path.size}}};
  const file *known = gl_memo_find(question);
  if (known)
    return known;
  gl_buffer text = {0};
  gl_str_append_utf8(&text, path);
  const char *kept = intern_text(&text);
  const file made = classify(kept ? kept : "");
  return kept ? gl_memo_add(question, GL_KEY(made)) : NULL;
}

/* "train.py:12 in step" */
static const char *place_of(const frame *of) {
  gl_python_code code = gl_python_code_of(of->python.code);
  const uint64_t fixed[] = {(uintptr_t)of->file,
                            (uint64_t)of->python.offset << 32 | (uint32_t)code.first_line,
                            shape_of(code.name), code.line_table.size};
  gl_question question = {GL_OF_PLACE,
                          gl_hash_word((uintptr_t)of->python.code, fixed[1] << 16),
                          {GL_KEY(fixed), {code.name.bytes, code.name.size}, code.line_table}};
  const char *const *known = gl_memo_find(question);
  if (known)
    return *known;
  const int line = gl_python_line(&code, of->python.offset);
  question.parts[2] = code.line_table;
  gl_buffer text = {0};
  gl_buffer_printf(&text, line ? "%s:%d in " : "%s in ", of->file->name, line);
  gl_str_append_utf8(&text, code.name);
  const char *place = intern_text(&text);
  if (place)
    gl_memo_add(question, GL_KEY(place));
  return place;
}

/* `through` is the innermost frame, if it is not the first of those shown. */
static const gl_caller *caller_of(const frame *shown, size_t count, const frame *through) {
  const char *places[GL_SHOWN_FRAMES + 1] = {0};
  uint64_t hint = 0;
  for (size_t i = 0; i < GL_COUNT(places); i++) {
    const frame *one = i < count ? &shown[i] : i == GL_SHOWN_FRAMES ? through : NULL;
    if (one && !(places[i] = place_of(one)))
      return NULL;
    hint = gl_hash_word(hint, (uintptr_t)places[i]);
  }
  const gl_question question = {GL_OF_ROUTE, hint, {GL_KEY(places)}};
  const gl_caller *known = gl_memo_find(question);
  if (known)
    return known;
  gl_buffer text = {0};
  for (size_t i = 0; i < count; i++)
    gl_buffer_printf(&text, "%s%s", i ? ", from " : "", places[i]);
  if (through)
    gl_buffer_printf(&text, "; through %s", places[GL_SHOWN_FRAMES]);
  const gl_caller made = {.text = intern_text(&text)};
  return made.text ? gl_memo_add(question, GL_KEY(made)) : NULL;
}

const gl_caller *gl_caller_now(const void *return_address) {
  frame innermost[GL_SHOWN_FRAMES], users[GL_SHOWN_FRAMES], now = {0};
  size_t count = 0, user_count = 0;
  const char *stack = gl_python_stack(), *last_path = NULL;
  while (user_count < GL_SHOWN_FRAMES && (now.python = gl_python_next(&stack)).code) {
    const gl_str path = gl_python_file(now.python.code);
    if (path.bytes != last_path)
      now.file = file_of(path);
    last_path = path.bytes;
    if (!now.file)
      return NULL;
    if (count < GL_SHOWN_FRAMES)
      innermost[count++] = now;
    if (now.file->is_users)
      users[user_count++] = now;
  }
  if (user_count)
    return caller_of(users, user_count, innermost->file->is_users ? NULL : innermost);
  /* A program that is installed as a package has no frames of the user's. */
  return count ? caller_of(innermost, count, NULL) : gl_native_caller(return_address);
}
