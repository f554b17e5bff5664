// How a kernel finds a job's elements, and logs each of them.
#ifndef GL_TENSOR_ELEMENTS_CUH
#define GL_TENSOR_ELEMENTS_CUH

#include "job.h"

#include <gpulog/detail/fields.cuh>
#include <gpulog/detail/writer.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <type_traits>

namespace gpulog_detail::tensor {

// Calls `use` with `data` as a pointer to the job's type.
template <class Use> GPULOG_DEVICE void with_type(const gl_tensor_job &job, Use use) {
  switch (job.type) {
#define GL_CASE(name, type)                                                                        \
  case name:                                                                                       \
    return use(reinterpret_cast<const type *>(job.data));
  case GPULOG_BOOL:
    GL_CASE(GPULOG_UINT8, uint8_t)
    GL_CASE(GPULOG_INT8, int8_t)
    GL_CASE(GPULOG_INT16, int16_t)
    GL_CASE(GPULOG_UINT16, uint16_t)
    GL_CASE(GPULOG_INT32, int32_t)
    GL_CASE(GPULOG_UINT32, uint32_t)
    GL_CASE(GPULOG_INT64, int64_t)
    GL_CASE(GPULOG_UINT64, uint64_t)
    GL_CASE(GPULOG_FLOAT8_E4M3FN, __nv_fp8_e4m3)
    GL_CASE(GPULOG_FLOAT8_E5M2, __nv_fp8_e5m2)
    GL_CASE(GPULOG_FLOAT16, __half)
    GL_CASE(GPULOG_BFLOAT16, __nv_bfloat16)
    GL_CASE(GPULOG_FLOAT32, float)
    GL_CASE(GPULOG_FLOAT64, double)
#undef GL_CASE
  }
}

// The same number, in a type that a record can hold.
template <class T> GPULOG_DEVICE auto widened(T value) {
  if constexpr (sizeof(T) == 8)
    return value;
  else if constexpr (std::is_integral_v<T>)
    return int64_t(value);
  else
    return float(value);
}

GPULOG_DEVICE int64_t follow(const gl_walk &walk, gl_u64 position) {
  int64_t sum = 0;
  int axis = 0;
  GPULOG_LOOP
  for (; axis < walk.axes - 1; axis++) {
    sum += int64_t(position % gl_u64(walk.size[axis])) * walk.step[axis];
    position /= gl_u64(walk.size[axis]);
  }
  return sum + int64_t(position) * walk.step[axis];
}

// An element's index along each axis, from its index in row-major order.
struct coordinates {
  const gl_tensor_job *job;
  gl_u64 index;

  GPULOG_DEVICE long long operator[](int axis) const {
    gl_u64 rest = index;
    GPULOG_LOOP
    for (int inner = job->axes - 1; inner > axis; inner--)
      rest /= gl_u64(job->shape[inner]);
    return static_cast<long long>(rest % gl_u64(job->shape[axis]));
  }
};

// A site for write_packet, from the description in the job.
struct job_site {
  const gl_u32 *words;

  static GPULOG_DEVICE gl_u32 named() {
    return 0;
  }

  static GPULOG_DEVICE gl_u32 kernel_word() {
    return 0;
  }

  static GPULOG_DEVICE gl_u64 time() {
    return hardware::nanoseconds();
  }

  GPULOG_DEVICE gl_u64 key() const {
    return words[GL_KEY_AT / 4] | gl_u64(words[GL_KEY_AT / 4 + 1]) << 32;
  }

  GPULOG_DEVICE gl_u32 size() const {
    return words[GL_SIZE_AT / 4];
  }

  template <class Take> GPULOG_DEVICE void each_word(Take take) const {
    GPULOG_LOOP
    for (gl_u32 index = 0; index * 4 < size(); index++)
      take(index, words[index]);
  }
};

// The host has applied the filters. But a graph may be replayed at another level, or with no ring.
template <class Fields> GPULOG_DEVICE void write(const gl_tensor_job &job, const Fields &fields) {
  if (!(hardware::binding().flags & GL_BOUND) || !~hardware::binding().off[GPULOG_LEVEL_INFO])
    return;
  const job_site site{job.description};
  const gl_u32 lanes = hardware::lanes_at(0);
  write_packet<GL_MAIN_TRACK>(lanes, find_cell(site), site, fields);
}

// A pid of zeros, the indices and the value.
struct element_fields {
  static constexpr bool has_tail = false;
  coordinates at;
  gl_u64 bits;
  gl_u32 words;

  GPULOG_DEVICE gl_u32 column_count() const {
    return 3 + gl_u32(at.job->axes) + words;
  }

  GPULOG_DEVICE void put(packet_packer &packer) const {
    GPULOG_LOOP
    for (int axis = -3; axis < at.job->axes; axis++)
      packer.column(axis < 0 ? 0 : gl_u32(at[axis]));
    packer.column(gl_u32(bits));
    if (words == 2)
      packer.column(gl_u32(bits >> 32));
  }
};

// For one warp, so that the records keep their order.
GPULOG_DEVICE void log_elements(const gl_tensor_job &job) {
  GPULOG_LOOP
  for (gl_u64 start = 0; start < job.count; start += 32) {
    const gl_u64 position = start + hardware::lane();
    if (position < job.count) {
      element_fields fields{{&job, gl_u64(follow(job.indices, position))}, 0, 0};
      with_type(job, [&](auto *data) {
        const auto value = widened(data[follow(job.offsets, position)]);
        GPULOG_COPY(&fields.bits, &value, sizeof value);
        fields.words = sizeof value / 4;
      });
      write(job, fields);
    }
    hardware::wait_for_block();
  }
}

} // namespace gpulog_detail::tensor

#endif
