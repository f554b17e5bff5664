/* The table has a unit for each object file. A unit is a program for a small machine, which emits
 * rows, and a row holds from its address up to the next row's. See section 6.2 of DWARF 2. */
#include "run/image/lines.h"

#include "base/vector.h"
#include "run/image/elf.h"

#include <limits.h>

enum { EXTENDED, COPY, ADD_ADDRESS, ADD_LINE, SET_FILE, ADD_CONSTANT = 8, ADD_FIXED };
enum { END_SEQUENCE = 1, SET_ADDRESS, SET_INLINING = 0x90 /* NVIDIA's own */ };

/* `file` and `function` are places in `texts`. `caller` counts rows from 1, and is an earlier row
 * or 0, so every chain ends. */
typedef struct row {
  size_t file, function, caller;
  uint32_t line;
} row;

typedef struct range {
  uint64_t section, start, end;
  size_t value;
} range;

typedef GL_VECTOR(range) ranges;

struct gl_lines {
  bool is_of_ptx;  /* such a table lists no file */
  gl_buffer texts; /* the first is "" */
  GL_VECTOR(row) rows;
  ranges code;      /* the value counts rows from 1 */
  ranges functions; /* the value is the name's place in `texts` */
};

static int by_start(const void *left, const void *right) {
  const range *a = left, *b = right;
  return a->section != b->section ? GL_ORDER(a->section, b->section) : GL_ORDER(a->start, b->start);
}

/* Of nested ranges it gives the inner one. */
static const range *range_at(const ranges *all, uint64_t section, uint64_t offset) {
  size_t before = 0;
  for (size_t most = all->count; before < most;) {
    const size_t middle = (before + most) / 2;
    if (by_start(&all->at[middle], &(range){.section = section, .start = offset}) <= 0)
      before = middle + 1;
    else
      most = middle;
  }
  const range *found = before ? &all->at[before - 1] : NULL;
  return found && found->section == section && offset < found->end ? found : NULL;
}

/* ---- Reading. Past the end, all reads give zeros and `failed` is set. ---- */

typedef struct cursor {
  gl_bytes rest;
  bool failed;
} cursor;

static cursor take(cursor *in, uint64_t size) {
  in->failed |= size > in->rest.size;
  const cursor part = {{in->rest.data, in->failed ? 0 : size}, in->failed};
  in->rest = (gl_bytes){in->rest.data + part.rest.size, in->failed ? 0 : in->rest.size - size};
  return part;
}

static uint64_t take_fixed(cursor *in, size_t size) {
  uint64_t value = 0;
  gl_bytes_read(take(in, size).rest, 0, &value, size);
  return value;
}

static uint64_t take_leb128(cursor *in, bool is_signed) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 63; shift += 7) {
    const uint64_t byte = take_fixed(in, 1);
    value |= (byte & 127) << shift;
    if (byte < 128)
      return is_signed && byte & 64 ? value | UINT64_MAX << (shift + 7) : value;
  }
  in->failed = true;
  return 0;
}

static const char *take_path(cursor *in) {
  const size_t length = strnlen(in->rest.data, in->rest.size);
  in->failed |= length > PATH_MAX;
  const cursor path = take(in, length + 1);
  return path.failed ? "" : path.rest.data;
}

/* ---- The machine ---- */

typedef struct job {
  gl_lines *lines;
  gl_bytes file, table;
  gl_symbols symbols;
  GL_VECTOR(Elf64_Rela) relocations; /* of the table, by offset */
  range names;                       /* where .debug_str is in `texts` */
  bool had_names;                    /* an earlier unit used it */
} job;

typedef struct unit {
  uint8_t step, line_range, first_special;
  int8_t line_base;
  gl_bytes operand_counts;
  GL_VECTOR(size_t) files;
  range names;
} unit;

typedef struct machine {
  uint64_t section, offset, file, line, caller, function;
  size_t first_row; /* of this sequence */
  range open;       /* the last row's code, whose end is not yet known */
} machine;

static void read_files(job *work, cursor *in, unit *head) {
  gl_buffer *texts = &work->lines->texts;
  GL_VECTOR(const char *) folders = {0};
  for (const char *folder; *(folder = take_path(in));)
    in->failed |= !gl_push(&folders, folder);
  for (const char *name; *(name = take_path(in));) {
    const uint64_t folder = take_leb128(in, false);
    take_leb128(in, false); /* its time */
    take_leb128(in, false); /* its size */
    in->failed |= folder > folders.count || !gl_push(&head->files, texts->size);
    if (!in->failed && folder && *name != '/')
      gl_buffer_printf(texts, "%s/", folders.at[folder - 1]);
    gl_buffer_append(texts, name, strlen(name) + 1);
  }
  gl_vector_free(&folders);
}

static bool read_head(job *work, cursor *program, unit *head) {
  const uint64_t version = take_fixed(program, 2);
  cursor in = take(program, take_fixed(program, 4));
  head->step = (uint8_t)take_fixed(&in, 1);
  take(&in, 1); /* whether rows start as statements */
  head->line_base = (int8_t)take_fixed(&in, 1);
  head->line_range = (uint8_t)take_fixed(&in, 1);
  head->first_special = (uint8_t)take_fixed(&in, 1);
  head->operand_counts = take(&in, head->first_special - 1U).rest;
  read_files(work, &in, head);
  /* A unit that inlines ends its head with where its names start in .debug_str. nvlink joins those
   * sections but leaves that 0 in every unit, which is true only of the first. */
  if (in.rest.size) {
    const uint64_t start = take_fixed(&in, 4);
    if (start || !work->had_names)
      head->names = (range){.start = work->names.start + start, .end = work->names.end};
    work->had_names = true;
  }
  return !in.failed && (version == 2 || version == 3) && head->line_range;
}

static void close_row(gl_lines *lines, machine *now) {
  now->open.end = now->offset;
  if (now->open.section && now->open.start < now->open.end)
    (void)gl_push(&lines->code, now->open);
  now->open = (range){0};
}

/* A row that covers no code is kept too, since a later one may name it as its caller. */
static bool add_row(gl_lines *lines, const unit *head, machine *now) {
  close_row(lines, now);
  if (now->caller > lines->rows.count - now->first_row)
    return false;
  const bool has_file = now->file - 1 < head->files.count;
  const bool is_known = (has_file || lines->is_of_ptx) && now->line <= INT32_MAX;
  const uint64_t name = head->names.start + now->function;
  now->open = (range){now->section, now->offset, 0, lines->rows.count + 1};
  return gl_push(&lines->rows, (row){has_file ? head->files.at[now->file - 1] : 0,
                                     name < head->names.end ? name : 0,
                                     now->caller ? now->first_row + now->caller : 0,
                                     is_known ? (uint32_t)now->line : 0});
}

static int by_offset(const void *left, const void *right) {
  const Elf64_Rela *a = left, *b = right;
  return GL_ORDER(a->r_offset, b->r_offset);
}

/* A function that the linker dropped keeps its rows but has no relocation, and so no section. */
static void set_address(const job *work, cursor *in, machine *now) {
  const Elf64_Rela key = {.r_offset = (uint64_t)(in->rest.data - work->table.data)};
  const Elf64_Rela *found =
      work->relocations.count
          ? bsearch(&key, work->relocations.at, work->relocations.count, sizeof key, by_offset)
          : NULL;
  const uint64_t written = take_fixed(in, 8);
  Elf64_Sym symbol;
  Elf64_Shdr section;
  now->open = (range){0};
  now->section = 0;
  /* In a core dump the driver has given addresses to the sections, the symbols and the table. */
  if (found && gl_symbol_at(&work->symbols, ELF64_R_SYM(found->r_info), &symbol) &&
      gl_elf_section(work->file, symbol.st_shndx, &section) &&
      (!written || written == symbol.st_value + (uint64_t)found->r_addend)) {
    now->section = symbol.st_shndx;
    now->offset = symbol.st_value + (uint64_t)found->r_addend - section.sh_addr;
  }
}

static bool run_extended(const job *work, cursor in, machine *now) {
  const uint64_t opcode = take_fixed(&in, 1);
  if (opcode == END_SEQUENCE) {
    close_row(work->lines, now);
    *now = (machine){.file = 1, .line = 1, .first_row = work->lines->rows.count};
  } else if (opcode == SET_ADDRESS) {
    set_address(work, &in, now);
  } else if (opcode == SET_INLINING) {
    now->caller = take_leb128(&in, false);
    now->function = take_leb128(&in, false);
  }
  return !in.failed;
}

static bool run_one(const job *work, const unit *head, cursor *in, machine *now) {
  const int opcode = (int)take_fixed(in, 1);
  if (opcode >= head->first_special) {
    const int both = opcode - head->first_special;
    now->offset += (uint64_t)(both / head->line_range) * head->step;
    now->line += (uint64_t)head->line_base + (uint64_t)(both % head->line_range);
    return add_row(work->lines, head, now);
  }
  if (opcode == EXTENDED)
    return run_extended(work, take(in, take_leb128(in, false)), now);
  if (opcode == COPY)
    return add_row(work->lines, head, now);
  if (opcode == ADD_ADDRESS)
    now->offset += take_leb128(in, false) * head->step;
  else if (opcode == ADD_CONSTANT)
    now->offset += (uint64_t)((255 - head->first_special) / head->line_range) * head->step;
  else if (opcode == ADD_FIXED)
    now->offset += take_fixed(in, 2);
  else if (opcode == ADD_LINE)
    now->line += take_leb128(in, true);
  else if (opcode == SET_FILE)
    now->file = take_leb128(in, false);
  else
    for (int i = 0; i < (uint8_t)head->operand_counts.data[opcode - 1]; i++)
      take_leb128(in, false);
  return true;
}

static bool run_unit(job *work, cursor in) {
  unit head = {0};
  machine now = {.file = 1, .line = 1, .first_row = work->lines->rows.count};
  bool good = read_head(work, &in, &head);
  while (good && in.rest.size)
    good = run_one(work, &head, &in, &now);
  gl_vector_free(&head.files);
  return good && !in.failed;
}

/* ---- The cubin ---- */

static range keep_texts(gl_buffer *texts, gl_bytes more) {
  const range kept = {.start = texts->size, .end = texts->size + more.size};
  gl_buffer_append(texts, more.data, more.size);
  gl_buffer_append(texts, "", 1);
  return kept;
}

static void find_functions(const job *work) {
  const range names = keep_texts(&work->lines->texts, work->symbols.names);
  Elf64_Sym symbol;
  Elf64_Shdr section;
  for (uint64_t i = 0; gl_symbol_at(&work->symbols, i, &symbol); i++) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_name >= work->symbols.names.size ||
        !gl_elf_section(work->file, symbol.st_shndx, &section))
      continue;
    const uint64_t start = symbol.st_value - section.sh_addr;
    (void)gl_push(&work->lines->functions, (range){symbol.st_shndx, start, start + symbol.st_size,
                                                   names.start + symbol.st_name});
  }
  gl_sort(&work->lines->functions, by_start);
}

/* A damaged file could list one section many times, so the table's size limits their number. */
static void find_relocations(job *work, uint32_t table) {
  Elf64_Shdr section;
  Elf64_Rela one;
  for (uint32_t i = 0; gl_elf_section(work->file, i, &section); i++)
    for (uint64_t j = 0; section.sh_info == table && work->relocations.count < work->table.size &&
                         gl_elf_relocation(work->file, &section, j, &one);
         j++)
      (void)gl_push(&work->relocations, one);
  gl_sort(&work->relocations, by_offset);
}

gl_lines *gl_lines_read(gl_bytes cubin, gl_text_kind of) {
  const uint32_t table =
      gl_elf_section_called(cubin, of == GL_PTX ? ".nv_debug_line_sass" : ".debug_line");
  gl_lines *lines = table ? calloc(1, sizeof *lines) : NULL;
  if (!lines)
    return NULL;
  job work = {.lines = lines, cubin, gl_elf_contents(cubin, table), gl_elf_symbols(cubin)};
  lines->is_of_ptx = of == GL_PTX;
  gl_buffer_append(&lines->texts, "", 1);
  work.names =
      keep_texts(&lines->texts, gl_elf_contents(cubin, gl_elf_section_called(cubin, ".debug_str")));
  find_functions(&work);
  find_relocations(&work, table);
  bool good = !work.relocations.failed && !lines->functions.failed;
  for (cursor in = {work.table, false}; good && in.rest.size;)
    good = run_unit(&work, take(&in, take_fixed(&in, 4)));
  gl_vector_free(&work.relocations);
  gl_sort(&lines->code, by_start);
  if (good && lines->code.count && !lines->code.failed && !lines->texts.failed)
    return lines;
  gl_lines_free(lines);
  return NULL;
}

size_t gl_lines_at(const gl_lines *lines, uint32_t section, uint64_t offset, gl_line *chain,
                   size_t most) {
  const range *code = lines ? range_at(&lines->code, section, offset) : NULL;
  const range *function = code ? range_at(&lines->functions, section, offset) : NULL;
  /* A kernel's last row runs on over the helpers that ptxas puts behind it, as for division. */
  if (!function || code->start < function->start)
    return 0;
  const char *texts = lines->texts.data, *symbol = texts + function->value;
  size_t count = 0;
  for (size_t at = code->value; at && count < most && lines->rows.at[at - 1].line;) {
    const row one = lines->rows.at[at - 1];
    /* Triton gives the kernel's name to all that it inlines. */
    const char *inlined = strcmp(texts + one.function, symbol) != 0 ? texts + one.function : "";
    chain[count++] = (gl_line){texts + one.file, one.caller ? inlined : symbol, one.line};
    at = one.caller;
  }
  return count;
}

void gl_lines_free(gl_lines *lines) {
  if (!lines)
    return;
  gl_buffer_free(&lines->texts);
  gl_vector_free(&lines->rows);
  gl_vector_free(&lines->code);
  gl_vector_free(&lines->functions);
  free(lines);
}
