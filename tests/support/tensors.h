// Seeded arrays of any type, shape and strides, and what their summaries must be. It decodes each
// type from its bits, and shares nothing with the kernel.
#ifndef TESTS_TENSORS_H
#define TESTS_TENSORS_H

#include "support/check.h"

#include <gpulog/gpulog.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

struct tensor_summary {
  std::string name, message;
  std::vector<int64_t> shape, first_nan;
  double low = NAN, high = NAN, mean = NAN, rms = NAN;
  uint64_t nans = 0, infinities = 0, negative_infinities = 0;
};

// A sink, for as long as it lives.
struct tensor_log {
  std::vector<tensor_summary> summaries;
  std::vector<std::string> elements;

  tensor_log() {
    CHECK_EQUAL(gpulog_add_sink(keep, this), GPULOG_OK);
  }
  tensor_log(const tensor_log &) = delete;

  ~tensor_log() {
    gpulog_remove_sink(keep, this);
  }

  static std::vector<int64_t> list_of(const gpulog_argument &array) {
    std::vector<int64_t> list;
    for (uint32_t i = 0; i < array.length; i++)
      list.push_back(gpulog_element(&array, i).value.i);
    return list;
  }

  static void keep(const gpulog_record *record, void *context) {
    auto *self = static_cast<tensor_log *>(context);
    const gpulog_argument *at = record->arguments;
    if (record->kind == GPULOG_KIND_PRINT)
      self->elements.emplace_back(record->message);
    if (record->kind == GPULOG_KIND_MESSAGE)
      self->summaries.push_back({at[0].value.s, record->message, list_of(at[2]), list_of(at[10]),
                                 at[3].value.f, at[4].value.f, at[5].value.f, at[6].value.f,
                                 at[7].value.u, at[8].value.u, at[9].value.u});
  }
};

struct element_type {
  gpulog_dtype code;
  int bits, exponent_bits; // 0 for an integer
  bool has_sign;

  double decode(uint64_t raw) const {
    const int shift = 64 - bits;
    if (!exponent_bits)
      return has_sign ? double(int64_t(raw << shift) >> shift) : double(raw);
    const int digits = bits - 1 - exponent_bits;
    const uint64_t full = (1ULL << digits) - 1;
    const uint64_t fraction = raw & full;
    const int top = (1 << exponent_bits) - 1;
    const int exponent = int(raw >> digits) & top;
    const double sign = raw >> (bits - 1) ? -1 : 1;
    if (exponent == top && (code != GPULOG_FLOAT8_E4M3FN || fraction == full))
      return fraction ? std::nan("") : sign * HUGE_VAL;
    return sign * std::ldexp(double(fraction + (exponent ? full + 1 : 0)),
                             std::max(exponent, 1) - top / 2 - digits);
  }
};

constexpr element_type element_types[] = {
    {GPULOG_BOOL, 8, 0, false},       {GPULOG_INT8, 8, 0, true},
    {GPULOG_UINT8, 8, 0, false},      {GPULOG_INT16, 16, 0, true},
    {GPULOG_UINT16, 16, 0, false},    {GPULOG_INT32, 32, 0, true},
    {GPULOG_UINT32, 32, 0, false},    {GPULOG_INT64, 64, 0, true},
    {GPULOG_UINT64, 64, 0, false},    {GPULOG_FLOAT8_E4M3FN, 8, 4, true},
    {GPULOG_FLOAT8_E5M2, 8, 5, true}, {GPULOG_FLOAT16, 16, 5, true},
    {GPULOG_BFLOAT16, 16, 8, true},   {GPULOG_FLOAT32, 32, 8, true},
    {GPULOG_FLOAT64, 64, 11, true}};

class generated_tensor {
public:
  std::vector<char> bytes; // for the caller to copy to the GPU

  // It has up to about `most` elements, in at most 64 times as many bytes and 4 KiB more.
  generated_tensor(uint64_t seed, int64_t most)
      : random(seed), type(element_types[seed % std::size(element_types)]) {
    choose_layout(most);
    fill();
  }

  gpulog_view view(const char *copy) const {
    return {copy + start * type.bits / 8,
            type.code,
            int(shape.size()),
            shape.data(),
            strides.data(),
            0};
  }

  void check(const tensor_summary &found) const {
    const tensor_summary right = reference();
    const double slack = right.rms * 1e-5;
    if (found.shape != shape || found.first_nan != right.first_nan || found.nans != right.nans ||
        found.infinities != right.infinities ||
        found.negative_infinities != right.negative_infinities || !agree(found.low, right.low, 0) ||
        !agree(found.high, right.high, 0) || !agree(found.mean, right.mean, slack) ||
        !agree(found.rms, right.rms, slack))
      FAIL("%s\nshould have min=%g max=%g mean=%g rms=%g nans=%d infs=%d neg_infs=%d",
           found.message.c_str(), right.low, right.high, right.mean, right.rms, int(right.nans),
           int(right.infinities), int(right.negative_infinities));
  }

private:
  uint64_t random;
  element_type type;
  std::vector<int64_t> shape, strides;
  int64_t start = 0, count = 1;

  static bool agree(double found, double right, double slack) {
    return std::isnan(right) ? std::isnan(found) && !std::signbit(found)
                             : std::abs(found - right) <= slack;
  }

  int64_t below(int64_t limit) {
    return int64_t(next_random(&random) % uint64_t(limit));
  }

  // Axes in any order. Some are broadcast, and one may be sliced, stepped or reversed.
  void choose_layout(int64_t most) {
    shape.resize(size_t(below(4) ? 1 + below(3) : below(GPULOG_MAX_AXES + 1)));
    strides.resize(shape.size());
    std::vector<size_t> order;
    for (size_t i = 0; i < shape.size(); i++)
      order.insert(order.begin() + (below(2) ? 0 : below(int64_t(i) + 1)), i);
    const bool is_aligned = below(2);
    const int64_t odd_axis = below(int64_t(2 * shape.size()) + 1);
    int64_t span = 1;
    for (size_t i = 0; i < order.size(); i++) {
      const auto room =
          int64_t(std::pow(most / std::max(count, span / 2 + 1), 1.0 / double(order.size() - i)));
      int64_t size = below(60) ? 1 + below(std::max<int64_t>(room, 1)) : 0;
      size = is_aligned && !i ? (size + 15) / 16 * 16 : size;
      const int64_t way = int64_t(order[i]) == odd_axis ? below(3) : -1;
      span *= way == 0 ? 2 : 1;
      const bool is_broadcast = !below(12);
      shape[order[i]] = size;
      strides[order[i]] = is_broadcast ? 0 : way == 1 ? -span : span;
      start += way == 1 && size && !is_broadcast ? (size - 1) * span : 0;
      span *= is_broadcast || !size ? 1 : way == 2 ? 2 * size : size;
      count *= size;
    }
    const int64_t skipped = is_aligned ? 0 : below(16);
    start += skipped;
    bytes.resize(size_t((span + skipped) * type.bits / 8));
  }

  // Floats lie within a few binades, anywhere in the type's range; some are zeros, or any bits.
  void fill() {
    const int digits = type.bits - 1 - type.exponent_bits;
    const int64_t top = (1 << type.exponent_bits) - 1;
    const int64_t least = type.bits == 64 ? 600 + below(800) : top ? below(top - 3) : 0;
    const int64_t rarity = below(2) ? INT64_MAX : 1 + below(int64_t(bytes.size()));
    const bool has_zeros = !below(6);
    for (size_t at = 0; at < bytes.size(); at += size_t(type.bits / 8)) {
      uint64_t raw = next_random(&random) >> (type.code == GPULOG_BOOL ? 63 : 64 - type.bits);
      if (top && !below(rarity))
        raw = (raw >> (type.bits - 1) << (type.bits - 1)) | uint64_t(top) << digits |
              (below(2) ? (1ULL << digits) - 1 : 0);
      else if (top)
        raw = (raw & ~(uint64_t(top) << digits)) | uint64_t(least + below(4)) << digits;
      raw = has_zeros && below(200) ? 0 : raw;
      memcpy(&bytes[at], &raw, size_t(type.bits / 8));
    }
  }

  tensor_summary reference() const {
    tensor_summary right;
    long double sum = 0;
    long double squares = 0;
    int64_t finite = 0;
    std::vector<int64_t> index(shape.size());
    for (int64_t i = 0; i < count; i++) {
      int64_t offset = start;
      for (int64_t axis = int64_t(shape.size()), rest = i; axis--; rest /= shape[size_t(axis)])
        offset += (index[size_t(axis)] = rest % shape[size_t(axis)]) * strides[size_t(axis)];
      uint64_t raw = 0;
      memcpy(&raw, &bytes.at(size_t(offset * type.bits / 8)), size_t(type.bits / 8));
      const double value = type.decode(raw);
      if (std::isnan(value) && !right.nans++)
        right.first_nan = index;
      right.infinities += value == HUGE_VAL;
      right.negative_infinities += value == -HUGE_VAL;
      if (!std::isfinite(value))
        continue;
      right.low = finite ? std::min(right.low, value) : value;
      right.high = finite++ ? std::max(right.high, value) : value;
      sum += value;
      squares += value * value;
    }
    right.mean = finite ? double(sum / finite) : NAN;
    right.rms = finite ? std::sqrt(double(squares / finite)) : NAN;
    return right;
  }
};

#endif
