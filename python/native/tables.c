#include "tables.h"

#include "base/pool.h"
#include "base/vector.h"
#include "dump/names/steps.h"
#include "file/parts.h"

#include <stdlib.h>
#include <unistd.h>

/* A run is about a million records: enough to hide Python's cost for each batch, and to fill huge
 * pages. */
enum { RUN_CHUNKS = 32, RUN_BYTES = 64 << 20 };

typedef struct slot {
  gl_decoder *decoder;
  gl_buffer payload;
  gl_chunk chunk;
  gl_batch batch;
  gpulog_status status;
} slot;

/* Sites with the same types share their columns, so that a column's cost is not each site's. */
typedef struct family {
  gl_rows rows;
  size_t next_group; /* in `groups` */
} family;

typedef struct site_rows {
  family *family; /* NULL if the run has none of its records */
  size_t group_count, next_group;
} site_rows;

typedef struct column_job {
  const gl_rows *rows;
  uint32_t column;
  bool built;
} column_job;

struct gl_tables {
  gl_map steps;
  gl_scanner scanner;
  gl_parts parts;
  gl_catalog catalog;
  gl_pool *pool;
  uint32_t fields;
  bool keeps_prints;
  gl_prints prints;
  gpulog_status stop; /* why the scanner ended the run; reported after the run's tables */
  gl_buffer problem;

  slot slots[RUN_CHUNKS];
  size_t slot_count, next_slot;
  GL_VECTOR(uint32_t) place_of_site; /* for each site of the catalog: 1 + its place in `sites` */
  GL_VECTOR(site_rows) sites;        /* in the order of their first records in the file */
  gl_map families;
  GL_VECTOR(const gl_group *) groups; /* family by family, and then site by site */
  GL_VECTOR(column_job) jobs;         /* family by family */
  GL_VECTOR(gl_table_column) columns; /* one for each job */
  size_t next_job;
};

gl_tables *gl_tables_open(int descriptor, const char *path, uint32_t fields, int keeps_prints) {
  gl_tables *tables = malloc(sizeof *tables);
  if (!tables) {
    close(descriptor);
    return NULL;
  }
  *tables = (gl_tables){.catalog = GL_CATALOG_INIT,
                        .pool = gl_pool_create(),
                        .fields = fields,
                        .keeps_prints = keeps_prints};
  gl_scanner_adopt(&tables->scanner, descriptor);
  gl_parts_open(&tables->parts, &tables->scanner, path);
  if (!tables->pool)
    tables->stop = GPULOG_ERROR_MEMORY;
  return tables;
}

int gl_tables_include(const char *path, const char *part) {
  return gl_parts_include(path, part);
}

static void scan_run(gl_tables *tables) {
  tables->slot_count = tables->next_slot = 0;
  for (size_t bytes = 0; !tables->stop && tables->slot_count < RUN_CHUNKS && bytes < RUN_BYTES;) {
    slot *next = &tables->slots[tables->slot_count];
    tables->stop = gl_parts_next(&tables->parts, &tables->scanner, &next->chunk);
    if (tables->stop || next->chunk.header.kind != GL_CHUNK_RECORDS)
      continue;
    next->payload.size = 0;
    gl_buffer_append(&next->payload, next->chunk.payload, next->chunk.header.payload_size);
    next->chunk.payload = (const uint8_t *)next->payload.data;
    bytes += next->payload.size;
    tables->slot_count++;
  }
}

static void decode_slot(void *context, const gl_task *task) {
  gl_tables *tables = context;
  slot *mine = &tables->slots[task->index];
  if (!mine->decoder)
    mine->decoder = gl_decoder_create(&tables->catalog);
  mine->status = mine->decoder && !mine->payload.failed
                     ? gl_decode_groups(mine->decoder, &mine->chunk, &mine->batch)
                     : GPULOG_ERROR_MEMORY;
  if (!mine->status)
    mine->status = gl_decode_values(mine->decoder);
  if (mine->status)
    mine->batch.count = 0;
}

/* Notices and cut values are told of site by site, so those sites stay alone. */
static family *family_of(gl_tables *tables, const gl_site *site) {
  const bool is_alone = site->has_tail || site->is.kind >= GPULOG_KIND_LOSS;
  const uint32_t own[] = {0, site->index}; /* no type is 0 */
  const gl_key key = is_alone ? GL_KEY(own) : (gl_key){site->is.types, site->is.argument_count};
  return gl_map_put(&tables->families, key, sizeof(family));
}

static bool count_group(gl_tables *tables, const gl_group *group) {
  uint32_t *place = &tables->place_of_site.at[group->site->index];
  if (!*place && gl_push(&tables->sites, (site_rows){0}))
    *place = (uint32_t)tables->sites.count;
  site_rows *site = *place ? &tables->sites.at[*place - 1] : NULL;
  if (!site || (!site->family && !(site->family = family_of(tables, group->site))))
    return false;
  site->group_count++;
  site->family->rows.group_count++;
  site->family->rows.count += gl_count_lanes(group->lanes);
  return true;
}

/* A counting sort, which keeps each site's groups in the order of the file. */
static bool sort_by_site(gl_tables *tables) {
  gl_map_free(&tables->families);
  GL_EACH (site, &tables->sites)
    *site = (site_rows){0};
  if (!gl_extend(&tables->place_of_site, gl_site_count(&tables->catalog.table)))
    return false;
  size_t group_count = 0;
  for (const slot *in = tables->slots; in < tables->slots + tables->slot_count; in++)
    for (size_t i = 0; i < in->batch.count; i++, group_count++)
      if (!count_group(tables, &in->batch.groups[i]))
        return false;
  if (!gl_reserve(&tables->groups, group_count))
    return false;
  const gl_group **groups = tables->groups.at;
  const uint32_t *places = tables->place_of_site.at;
  group_count = 0;
  GL_EACH_VALUE (family, one, &tables->families) {
    one->rows.groups = groups + (one->next_group = group_count);
    one->rows.place_of_site = places;
    group_count += one->rows.group_count;
  }
  GL_EACH (site, &tables->sites)
    if (site->family)
      site->next_group = (site->family->next_group += site->group_count) - site->group_count;
  for (const slot *in = tables->slots; in < tables->slots + tables->slot_count; in++)
    for (const gl_group *group = in->batch.groups; group < in->batch.groups + in->batch.count;
         group++)
      groups[tables->sites.at[places[group->site->index] - 1].next_group++] = group;
  return true;
}

static bool plan_columns(gl_tables *tables, gl_rows *rows) {
  if (!gl_gather_marks(rows))
    return false;
  const gl_site_definition *site = &rows->groups[0]->site->is;
  const bool is_notice = site->kind >= GPULOG_KIND_LOSS;
  const uint32_t fields = tables->fields << GL_COLUMN_TIME | 1U << GL_COLUMN_SITES |
                          (uint32_t)is_notice << GL_COLUMN_MESSAGE;
  const uint32_t count = GL_COLUMN_ARGUMENTS + site->argument_count + rows->mark_count;
  for (uint32_t column = 0; column < count; column++)
    if ((column > GL_COLUMN_MESSAGE || fields >> column & 1) &&
        !gl_push(&tables->jobs, (column_job){rows, column, false}))
      return false;
  return true;
}

static void build_column(void *context, const gl_task *task) {
  gl_tables *tables = context;
  column_job *job = &tables->jobs.at[task->index];
  gl_table_column *column = &tables->columns.at[task->index];
  job->built = gl_build_column(&column->array, job->rows, job->column, &column->cut);
}

static void release_columns(gl_tables *tables) {
  GL_EACH (column, &tables->columns)
    gl_arrow_release(&column->array);
  tables->columns.count = tables->jobs.count = tables->next_job = 0;
}

static bool read_run(gl_tables *tables) {
  release_columns(tables);
  scan_run(tables);
  gl_pool_run(tables->pool, tables->slot_count, decode_slot, tables);
  for (const slot *in = tables->slots; in < tables->slots + tables->slot_count; in++) {
    count_steps(&tables->steps, &tables->catalog, in->batch);
    if (tables->keeps_prints && gl_has_print(in->batch))
      gl_prints_add(&tables->prints, in->chunk);
  }
  if (!sort_by_site(tables))
    return false;
  GL_EACH_VALUE (family, one, &tables->families)
    if (!plan_columns(tables, &one->rows))
      return false;
  if (!gl_extend(&tables->columns, tables->jobs.count))
    return false;
  gl_pool_run(tables->pool, tables->jobs.count, build_column, tables);
  GL_EACH (job, &tables->jobs)
    if (!job->built)
      return false;
  return true;
}

static bool take_table(gl_tables *tables, gl_table *table) {
  const column_job *jobs = tables->jobs.at;
  size_t count = tables->jobs.count;
  size_t first = tables->next_job;
  if (first == count)
    return false;
  while (tables->next_job < count && jobs[tables->next_job].rows == jobs[first].rows)
    tables->next_job++;
  const gl_rows *rows = jobs[first].rows;
  *table = (gl_table){tables->columns.at + first, rows->mark_count, rows->mark_names};
  return true;
}

static gpulog_status take_failure(gl_tables *tables) {
  while (tables->next_slot < tables->slot_count) {
    const slot *next = &tables->slots[tables->next_slot++];
    if (next->status) {
      gl_explain_decoding(next->status, &next->chunk, &tables->problem);
      return next->status;
    }
  }
  gpulog_status status = tables->stop;
  if (status == GPULOG_ERROR_MEMORY)
    gl_buffer_printf(&tables->problem,
                     "out of memory, or a batch has over 1 GiB of text or %d names of marks",
                     GL_MOST_MARK_COLUMNS);
  else if (status)
    gl_buffer_printf(&tables->problem, "%s", gl_buffer_text(&tables->scanner.problem));
  if (status == GPULOG_ERROR_DAMAGED)
    tables->stop = GPULOG_OK;
  return status;
}

gpulog_status gl_tables_next(gl_tables *tables, gl_table *table) {
  tables->problem.size = 0;
  while (!take_table(tables, table)) {
    gpulog_status status = take_failure(tables);
    if (status)
      return status;
    if (!read_run(tables)) {
      release_columns(tables);
      tables->stop = GPULOG_ERROR_MEMORY;
    }
  }
  return GPULOG_OK;
}

const char *gl_tables_problem(gl_tables *tables) {
  return gl_buffer_text(&tables->problem);
}

int gl_tables_growing(const gl_tables *tables) {
  return tables->scanner.growing;
}

void gl_tables_take_prints(gl_tables *tables, gl_prints_taker *take) {
  gl_prints_take(&tables->prints, take);
}

void gl_tables_close(gl_tables *tables) {
  release_columns(tables);
  for (size_t i = 0; i < RUN_CHUNKS; i++) {
    gl_decoder_destroy(tables->slots[i].decoder);
    gl_buffer_free(&tables->slots[i].payload);
  }
  gl_buffer_free(&tables->problem);
  gl_buffer_free(&tables->prints.bytes);
  gl_vector_free(&tables->place_of_site);
  gl_vector_free(&tables->sites);
  gl_map_free(&tables->families);
  gl_map_free(&tables->steps);
  gl_vector_free(&tables->groups);
  gl_vector_free(&tables->jobs);
  gl_vector_free(&tables->columns);
  gl_pool_destroy(tables->pool);
  gl_parts_close(&tables->parts, &tables->scanner);
  gl_site_table_free(&tables->catalog.table);
  free(tables);
}
