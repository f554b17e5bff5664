#include "tensor/job.h"

#include "base/buffer.h"

#include <stdlib.h>

static const struct {
  const char *name;
  int64_t size;
} types[] = {[GPULOG_BOOL] = {"bool", 1},
             [GPULOG_INT8] = {"int8", 1},
             [GPULOG_UINT8] = {"uint8", 1},
             [GPULOG_INT16] = {"int16", 2},
             [GPULOG_UINT16] = {"uint16", 2},
             [GPULOG_INT32] = {"int32", 4},
             [GPULOG_UINT32] = {"uint32", 4},
             [GPULOG_INT64] = {"int64", 8},
             [GPULOG_UINT64] = {"uint64", 8},
             [GPULOG_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1},
             [GPULOG_FLOAT8_E5M2] = {"float8_e5m2", 1},
             [GPULOG_FLOAT16] = {"float16", 2},
             [GPULOG_BFLOAT16] = {"bfloat16", 2},
             [GPULOG_FLOAT32] = {"float32", 4},
             [GPULOG_FLOAT64] = {"float64", 8}};

/* No count or offset comes near this, so that sums of a few cannot overflow. */
#define TOO_LARGE 0x1p56

/* An axis that continues the one before becomes part of it, and so saves the kernel a division. */
static void add_axis(gl_walk *walk, int64_t size, int64_t step) {
  const int64_t last = walk->axes - 1;
  if (walk->axes && step == walk->step[last] * walk->size[last]) {
    walk->size[last] *= size;
    return;
  }
  walk->size[walk->axes] = size;
  walk->step[walk->axes++] = step;
}

/* Takes the axes by rising stride, and among equals from the last to the first. */
static void plan_walks(gl_tensor_job *job, const int64_t *strides, const int64_t *row_major) {
  for (unsigned taken = 0;;) {
    int next = -1;
    for (int i = job->axes; i--;)
      if (job->shape[i] > 1 && !(taken >> i & 1) &&
          (next < 0 || llabs(strides[i]) < llabs(strides[next])))
        next = i;
    if (next < 0)
      break;
    taken |= 1U << next;
    add_axis(&job->offsets, job->shape[next], strides[next]);
    add_axis(&job->indices, job->shape[next], row_major[next]);
  }
  if (!job->offsets.axes)
    job->offsets = job->indices = (gl_walk){1, {1}, {1}};
}

/* One run of elements may start and end anywhere. Several must each be whole vectors. */
static void plan_tiles(gl_tensor_job *job) {
  const gl_walk *walk = &job->offsets;
  const int64_t size = types[job->type].size;
  const int64_t width = GL_VECTOR_BYTES / size;
  const uint64_t first = -(uintptr_t)job->data % GL_VECTOR_BYTES / (uint64_t)size;
  bool fits = walk->step[0] == 1 && first < job->count;
  for (int i = 1; i < walk->axes; i++)
    fits &= !first && walk->size[0] % width == 0 && walk->step[i] % width == 0;
  job->first = fits ? first : 0;
  job->tiles = fits ? (job->count - first) / (uint64_t)(GL_TILE_BYTES / size) : 0;
}

static const char *refusal_of(const char *name, const gpulog_view *array) {
  if (!name || !array || (array->axes > 0 && !array->shape))
    return "its name, its array or the array's shape is NULL";
  if (strlen(name) > GL_MAX_TENSOR_NAME)
    return "its name is longer than 255 bytes";
  if (array->type < GPULOG_BOOL || array->type > GPULOG_FLOAT64)
    return "its type is unknown: give a gpulog_dtype, such as GPULOG_FLOAT32";
  if (array->axes < 0 || array->axes > GPULOG_MAX_AXES)
    return "it must have 0 to 8 axes";
  double most = 1;
  for (int i = 0; i < array->axes; i++) {
    const double size = (double)array->shape[i];
    const double reach = array->strides && size > 1 ? size * (double)array->strides[i] : 0;
    if (size < 0)
      return "an axis has a negative size";
    if ((most *= GL_MAX(size, 1)) > TOO_LARGE || GL_MAX(reach, -reach) > TOO_LARGE)
      return "its shape or its strides are larger than any memory";
  }
  return NULL;
}

const char *gl_tensor_plan(gl_tensor_job *job, gl_tensor_extent *extent, const char *name,
                           const gpulog_view *array) {
  const char *refusal = refusal_of(name, array);
  if (refusal)
    return refusal;
  memset(job, 0, offsetof(gl_tensor_job, description));
  job->data = array->data;
  job->type = array->type;
  job->axes = array->axes;
  memcpy(job->name, name, job->name_size = (uint32_t)strlen(name));
  const char *type_name = types[job->type].name;
  memcpy(job->type_name, type_name, job->type_name_size = (uint32_t)strlen(type_name));

  int64_t row_major[GPULOG_MAX_AXES];
  const int64_t *strides = array->strides ? array->strides : row_major;
  const int64_t size = types[job->type].size;
  *extent = (gl_tensor_extent){(uintptr_t)job->data, (uintptr_t)job->data};
  job->count = 1;
  for (int i = job->axes; i--; job->count *= (uint64_t)job->shape[i]) {
    job->shape[i] = array->shape[i];
    row_major[i] = (int64_t)job->count;
    const int64_t reach = GL_MAX(job->shape[i] - 1, 0) * strides[i] * size;
    *(reach < 0 ? &extent->lowest : &extent->highest) += (uintptr_t)reach;
  }
  if (job->count && (uintptr_t)job->data % (uint64_t)size)
    return "its address is not a multiple of its elements' size";
  if (array->values && job->count > GL_MAX_TENSOR_VALUES)
    return "it has over 16,777,216 elements, too many to log each: give a slice";
  plan_walks(job, strides, row_major);
  plan_tiles(job);
  return NULL;
}

/* Two blocks fill an SM. A second wave of blocks takes a large array from 75% of an H200's
 * bandwidth to 93%, but a small one would only pay for their joins. */
uint32_t gl_tensor_blocks(const gl_tensor_job *job, uint32_t sms) {
  const uint64_t threads = job->tiles ? job->tiles * 32 : job->count / GL_VECTORS_AT_ONCE;
  const uint64_t with_work = (threads + GL_TENSOR_THREADS - 1) / GL_TENSOR_THREADS;
  const uint64_t wave = 2 * (uint64_t)sms;
  const uint64_t blocks = with_work >= 16 * wave ? 2 * wave : GL_MIN(with_work, wave);
  return (uint32_t)GL_MAX(GL_MIN(blocks, GL_TENSOR_MOST_BLOCKS), 1);
}
