/* A dump is an ELF file, as NVIDIA's cudacoredump.h describes. Its tables form a tree: each belongs
 * to row `sh_info` of table `sh_link`. Lanes belong to a warp, that to a block, that to an SM, and
 * that to a device. */
#include "run/image/dump.h"

#include "run/image/elf.h"
#include "run/image/merged.h"

/* Types of section, counted from SHT_LOUSER. */
enum { IMAGE = 7, DEVICES = 9, SMS = 11, GRIDS, BLOCKS, WARPS, LANES, ARGUMENTS = 18 };

/* The start of each row. Newer drivers add to a row's end. */
typedef struct grid_row {
  uint64_t id, context, function, entry, unused[5];
  uint32_t size[3], block_size[3];
} grid_row;

typedef struct sm_row {
  uint32_t id, unused, exception, has_error_address;
  uint64_t error_address;
} sm_row;

typedef struct block_row {
  uint64_t grid;
  uint32_t index[3];
} block_row;

typedef struct warp_row {
  uint64_t error_address;
  uint32_t slot, valid_lanes, active_lanes, at_breakpoint, has_error_address;
} warp_row;

typedef struct lane_row {
  uint64_t address, offset;
  uint32_t lane, thread[3], exception;
} lane_row;

typedef struct function {
  uint64_t device, start, end, section_start;
  const char *name;
  gl_bytes image;
  uint32_t section;
  bool is_kernel;
} function;

typedef struct job {
  gl_dump *dump;
  gl_bytes file, sections;
  GL_VECTOR(function) functions; /* by device and start, and none overlap */
  gl_map grids;                  /* by device and id: the place in the dump's `grids` */
  gl_map stops;                  /* by grid and chain: a `tally` */
  const function *faulted;
  int fault_rank;
  bool failed;
} job;

static const char *const kinds[] = {
    [1] = "an illegal address",
    [2] = "a stack overflow",
    [3] = "a stack overflow",
    [4] = "an illegal instruction",
    [5] = "an address out of range",
    [6] = "a misaligned address",
    [7] = "an address in the wrong kind of memory",
    [8] = "a jump to an invalid address",
    [9] = "a stack overflow",
    [10] = "an illegal address",
    [11] = "a misaligned address",
    [12] = "a failed assertion",
    [14] = "an illegal address",
    [17] = "an address out of range in the cluster",
    [18] = "an access to a block that is not in the cluster",
    [19] = "an overwritten stack",
    [20] = "an illegal access to tensor memory",
    [21] = "tensor memory that was not freed",
    [22] = "a call that needs a newer driver",
    [23] = "a jump to an invalid address",
    [24] = "a jump to an invalid address",
    [25] = "an illegal instruction",
    [26] = "an illegal instruction",
    [27] = "an illegal instruction",
    [28] = "an illegal instruction",
    [29] = "an invalid address in constant memory",
    [30] = "an illegal address",
    [31] = "an illegal arrival at a barrier",
    [33] = "a stack overflow",
    [34] = "an access to a block that is not in the cluster",
    [35] = "a stack overflow",
};

/* ---- Tables ---- */

/* Its type is 0 if there is no such section. */
static Elf64_Shdr section_at(const job *work, uint64_t index) {
  Elf64_Shdr section = {0};
  gl_bytes_read(work->sections, index * sizeof section, &section, sizeof section);
  section.sh_type = section.sh_type > SHT_LOUSER ? section.sh_type - SHT_LOUSER : 0;
  return section;
}

/* False past the last, and if this driver's rows end before the part that is wanted. */
static bool row_at(const job *work, const Elf64_Shdr *table, uint64_t index, void *row,
                   size_t size) {
  return table->sh_entsize >= size && index < table->sh_size / table->sh_entsize &&
         gl_bytes_read(work->file, table->sh_offset + index * table->sh_entsize, row, size);
}

static uint64_t device_of(const job *work, Elf64_Shdr table) {
  for (int depth = 0; depth < 4 && section_at(work, table.sh_link).sh_type != DEVICES; depth++)
    table = section_at(work, table.sh_link);
  return table.sh_info;
}

/* Sections do not overlap, which bounds the work by the file's size. */
static const char *find_sections(job *work) {
  const Elf64_Ehdr header = gl_elf_header(work->file);
  Elf64_Shdr first;
  if (!gl_bytes_start(work->file, ELFMAG) || header.e_machine != EM_CUDA ||
      header.e_type != ET_CORE || header.e_shentsize != sizeof first)
    return "it is not a CUDA core dump";
  if (!header.e_shoff || !gl_bytes_read(work->file, header.e_shoff, &first, sizeof first))
    return "it is incomplete";
  const uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
  if (!count || count > (work->file.size - header.e_shoff) / sizeof first)
    return "it is incomplete";
  work->sections = (gl_bytes){work->file.data + header.e_shoff, count * sizeof first};
  for (uint64_t i = 0, total = 0; i < count; i++) {
    const Elf64_Shdr one = section_at(work, i);
    if (one.sh_type && (!gl_bytes_hold(work->file, one.sh_offset, one.sh_size) ||
                        (total += one.sh_size) > work->file.size))
      return "it is damaged";
  }
  return NULL;
}

static void for_each(job *work, uint32_t type, void visit(job *, const Elf64_Shdr *)) {
  for (uint64_t i = 0; !work->failed && i < work->sections.size / sizeof(Elf64_Shdr); i++) {
    const Elf64_Shdr section = section_at(work, i);
    if (section.sh_type == type)
      visit(work, &section);
  }
}

/* ---- From an address to a line ---- */

static int by_start(const void *left, const void *right) {
  const function *a = left, *b = right;
  return a->device != b->device ? GL_ORDER(a->device, b->device) : GL_ORDER(a->start, b->start);
}

static int by_extent(const void *left, const void *right) {
  const function *key = left, *one = right;
  const bool holds = key->device == one->device && key->start - one->start < one->end - one->start;
  return holds ? 0 : by_start(key, one);
}

static void add_image(job *work, const Elf64_Shdr *holder) {
  const gl_bytes image = {work->file.data + holder->sh_offset, holder->sh_size};
  const gl_symbols symbols = gl_elf_symbols(image);
  const uint64_t device = device_of(work, *holder);
  Elf64_Sym symbol;
  Elf64_Shdr code;
  for (uint64_t i = 0; gl_symbol_at(&symbols, i, &symbol); i++)
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value && symbol.st_size &&
        gl_elf_section(image, symbol.st_shndx, &code) && code.sh_flags & SHF_EXECINSTR)
      work->failed |= !gl_push(&work->functions,
                               (function){device, symbol.st_value, symbol.st_value + symbol.st_size,
                                          code.sh_addr, gl_symbol_name(&symbols, symbol), image,
                                          symbol.st_shndx, gl_symbol_is_kernel(symbol)});
}

/* A kernel's symbol spans its own copies of the functions that it calls, which follow it. */
static void sort_functions(job *work) {
  gl_sort(&work->functions, by_start);
  for (size_t i = 1; i < work->functions.count; i++) {
    function *one = &work->functions.at[i - 1];
    if (one->device == one[1].device)
      one->end = GL_MIN(one->end, one[1].start);
  }
}

static const function *function_at(const job *work, uint64_t device, uint64_t address) {
  const function key = {.device = device, .start = address};
  return work->functions.count
             ? bsearch(&key, work->functions.at, work->functions.count, sizeof key, by_extent)
             : NULL;
}

/* "" in a function that has a section of its own, since any kernel may have called that. */
static const char *kernel_at(const job *work, uint64_t device, uint64_t address) {
  const function *found = function_at(work, device, address);
  found = found ? function_at(work, device, found->section_start) : NULL;
  return found && found->is_kernel ? found->name : "";
}

/* A program may have hundreds of images, so only those that are asked about are decoded. */
static void locate(job *work, uint64_t device, uint64_t address, gl_dump_place *place) {
  const function *found = function_at(work, device, address);
  *place =
      (gl_dump_place){found ? found->name : "", address - (found ? found->start : 0), .depth = 0};
  if (!found)
    return;
  gl_lines **lines = gl_map_find(&work->dump->tables, GL_KEY(found->image));
  if (!lines && (lines = gl_map_put(&work->dump->tables, GL_KEY(found->image), sizeof(gl_lines *))))
    *lines = gl_lines_read(found->image, GL_SOURCE);
  place->depth = gl_lines_at(lines ? *lines : NULL, found->section, address - found->section_start,
                             place->chain, GL_MAX_CHAIN);
}

/* ---- Grids and their warps ---- */

static void add_grids(job *work, const Elf64_Shdr *table) {
  grid_row row;
  for (uint64_t i = 0; row_at(work, table, i, &row, sizeof row); i++) {
    const uint64_t key[] = {device_of(work, *table), row.id};
    gl_dump_grid grid = {.kernel = kernel_at(work, key[0], row.entry), .id = row.id};
    memcpy(grid.size, row.size, sizeof row.size);
    memcpy(grid.block_size, row.block_size, sizeof row.block_size);
    size_t *index = gl_map_put(&work->grids, GL_KEY(key), sizeof *index);
    if (index)
      *index = work->dump->grids.count;
    work->failed |= !index || !gl_push(&work->dump->grids, grid);
  }
}

static void add_arguments(job *work, const Elf64_Shdr *arguments) {
  const Elf64_Shdr grids = section_at(work, arguments->sh_link);
  grid_row row;
  if (grids.sh_type != GRIDS || !row_at(work, &grids, arguments->sh_info, &row, sizeof row))
    return;
  const uint64_t key[] = {device_of(work, grids), row.id};
  const size_t *index = gl_map_find(&work->grids, GL_KEY(key));
  if (index)
    work->dump->grids.at[*index].arguments =
        (gl_bytes){work->file.data + arguments->sh_offset, arguments->sh_size};
}

static int by_warp(const gl_dump_warp *a, const gl_dump_warp *b) {
  for (int axis = 2; axis >= 0; axis--)
    if (a->block[axis] != b->block[axis])
      return GL_ORDER(a->block[axis], b->block[axis]);
  return GL_ORDER(a->number, b->number);
}

static int by_rarity(const void *left, const void *right) {
  const gl_dump_stop *a = left, *b = right;
  const int order =
      a->warps != b->warps ? GL_ORDER(a->warps, b->warps) : by_warp(&a->example, &b->example);
  return order ? order : GL_ORDER(a->place.offset, b->place.offset);
}

typedef struct tally {
  size_t stop, last_warp; /* which counts its grid's warps from 1 */
} tally;

static void count_at(job *work, gl_dump_grid *grid, const gl_dump_place *place, gl_dump_warp warp) {
  uint64_t key[3 + 2 * GL_MAX_CHAIN] = {(uintptr_t)grid, (uintptr_t)place->function,
                                        place->depth ? 0 : place->offset};
  size_t size = 3;
  for (size_t i = 0; i < place->depth; i++) {
    key[size++] = (uintptr_t)place->chain[i].file;
    key[size++] = place->chain[i].line;
  }
  tally *seen = gl_map_put(&work->stops, (gl_key){key, size * sizeof *key}, sizeof *seen);
  if (seen && !seen->last_warp)
    seen->stop = grid->stops.count;
  work->failed |= !seen || !gl_extend(&grid->stops, seen->stop + 1);
  if (work->failed || seen->last_warp == grid->warps)
    return;
  seen->last_warp = grid->warps;
  gl_dump_stop *stop = &grid->stops.at[seen->stop];
  if (!stop->warps++ || by_warp(&warp, &stop->example) < 0)
    *stop = (gl_dump_stop){*place, warp, stop->warps};
}

/* ---- Faults ---- */

/* It keeps the fault if more is known of it than of the one before. */
static void offer(job *work, gl_dump_fault fault, uint32_t exception, uint64_t device,
                  uint64_t address) {
  const int rank = 1 + 2 * fault.is_exact + fault.has_warp;
  if (rank < work->fault_rank ||
      (rank == work->fault_rank && by_warp(&fault.warp, &work->dump->fault.warp) >= 0))
    return;
  fault.kind = exception < GL_COUNT(kinds) && kinds[exception] ? kinds[exception]
                                                               : "a fault of an unknown kind";
  fault.error = exception == 14 ? 700 : exception == 6 ? 716 : 0;
  locate(work, device, address, &fault.place);
  work->faulted = function_at(work, device, address);
  work->dump->fault = fault;
  work->fault_rank = rank;
}

static void add_warp(job *work, const Elf64_Shdr *lanes) {
  const Elf64_Shdr warps = section_at(work, lanes->sh_link),
                   blocks = section_at(work, warps.sh_link);
  warp_row state;
  block_row block;
  lane_row lane;
  if (warps.sh_type != WARPS || !row_at(work, &warps, lanes->sh_info, &state, sizeof state) ||
      blocks.sh_type != BLOCKS || !row_at(work, &blocks, warps.sh_info, &block, sizeof block))
    return;
  const uint64_t device = device_of(work, blocks), key[] = {device, block.grid};
  const size_t *index = gl_map_find(&work->grids, GL_KEY(key));
  if (!index)
    return;
  gl_dump_grid *grid = &work->dump->grids.at[*index];
  grid->warps++;
  gl_dump_place place;
  for (uint64_t i = 0, last = 0; i < 32 && row_at(work, lanes, i, &lane, sizeof lane); i++) {
    /* The warp's own row has only its slot in the SM. */
    const uint32_t *size = grid->block_size, *thread = lane.thread;
    const gl_dump_warp warp = {{block.index[0], block.index[1], block.index[2]},
                               ((thread[2] * size[1] + thread[1]) * size[0] + thread[0]) / 32};
    if (lane.exception)
      offer(work,
            (gl_dump_fault){.kernel = grid->kernel, grid, true, warp, state.has_error_address},
            lane.exception, device, state.has_error_address ? state.error_address : lane.address);
    if (i && lane.address == last)
      continue;
    locate(work, device, last = lane.address, &place);
    count_at(work, grid, &place, warp);
  }
}

static void add_departed(job *work, const Elf64_Shdr *sms) {
  sm_row sm;
  for (uint64_t i = 0; row_at(work, sms, i, &sm, sizeof sm); i++) {
    const uint64_t device = device_of(work, *sms);
    const uint64_t address = sm.has_error_address ? sm.error_address : 0;
    if (sm.exception)
      offer(work, (gl_dump_fault){.kernel = kernel_at(work, device, address), .is_exact = address},
            sm.exception, device, address);
  }
}

/* The names are compared by address, since two images may have kernels of one name. */
static const gl_dump_grid *only_grid_of(const gl_dump *dump, const char *kernel) {
  const gl_dump_grid *found = NULL;
  size_t count = 0;
  GL_EACH (grid, &dump->grids)
    if (*kernel && grid->kernel == kernel && !count++)
      found = grid;
  return count == 1 ? found : NULL;
}

const char *gl_dump_read(gl_bytes file, gl_dump *dump) {
  *dump = (gl_dump){.fault = {.kernel = "", .place.function = ""}};
  job work = {.dump = dump, .file = file};
  const char *problem = file.size > GL_MAX_DUMP ? "it is larger than 1 GiB" : find_sections(&work);
  if (problem)
    return problem;
  for_each(&work, IMAGE, add_image);
  sort_functions(&work);
  for_each(&work, GRIDS, add_grids);
  for_each(&work, ARGUMENTS, add_arguments);
  for_each(&work, LANES, add_warp);
  for_each(&work, SMS, add_departed);
  const function *in = work.faulted;
  dump->fault.may_be_merged =
      in && gl_may_be_merged(in->image, in->section,
                             in->start + dump->fault.place.offset - in->section_start);
  if (!dump->fault.grid)
    dump->fault.grid = only_grid_of(dump, dump->fault.kernel);
  GL_EACH (grid, &dump->grids)
    gl_sort(&grid->stops, by_rarity);
  gl_vector_free(&work.functions);
  gl_map_free(&work.grids);
  gl_map_free(&work.stops);
  return work.failed ? "out of memory" : NULL;
}

void gl_dump_free(gl_dump *dump) {
  GL_EACH (grid, &dump->grids)
    gl_vector_free(&grid->stops);
  GL_EACH_VALUE (gl_lines *, lines, &dump->tables)
    gl_lines_free(*lines);
  gl_vector_free(&dump->grids);
  gl_map_free(&dump->tables);
}
