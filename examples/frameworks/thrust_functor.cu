// A functor logs from inside Thrust's kernel, which the program never launches itself.
#include <gpulog/gpulog.cuh>

#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

#include <set>

struct clamp_to {
  int limit;

  __host__ __device__ int operator()(int value) const {
    if (value <= limit)
      return value;
    gpulog_warn("clamped %d to %d", value, limit);
    return limit;
  }
};

static void note_value(const gpulog_record *record, void *values) {
  if (record->kind == GPULOG_KIND_MESSAGE && record->device != GPULOG_HOST)
    static_cast<std::multiset<int64_t> *>(values)->insert(record->arguments[0].value.i);
}

int main() {
  std::multiset<int64_t> clamped;
  if (gpulog_add_sink(note_value, &clamped) || gpulog_init(nullptr))
    return 1;

  thrust::device_vector<int> values(100000);
  thrust::sequence(values.begin(), values.end());
  thrust::transform(values.begin(), values.end(), values.begin(), clamp_to{99996});

  if (gpulog_shutdown())
    return 1;
  return clamped == std::multiset<int64_t>{99997, 99998, 99999} && values.back() == 99996 ? 0 : 1;
}
