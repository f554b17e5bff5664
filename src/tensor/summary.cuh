// Reads an array once, and logs its summary. Each thread makes a tally, each block joins its
// threads', and block 0 joins the blocks'. The order of that is fixed, so the same array gives the
// same summary to the last bit.
#ifndef GL_TENSOR_SUMMARY_CUH
#define GL_TENSOR_SUMMARY_CUH

#include "elements.cuh"

#include <math.h>

namespace gpulog_detail::tensor {

struct alignas(16) tally {
  double low, high, sum, squares; // of the finite elements
  gl_u64 nans, infinities, negative_infinities, first_nan;

  static GPULOG_DEVICE tally empty() {
    return {HUGE_VAL, -HUGE_VAL, 0, 0, 0, 0, 0, ~0ULL};
  }

  GPULOG_DEVICE void add_finite(double least, double most, double their_sum, double their_squares) {
    low = least < low ? least : low;
    high = most > high ? most : high;
    sum += their_sum;
    squares += their_squares;
  }

  GPULOG_DEVICE void add_nans(gl_u64 count, gl_u64 first) {
    nans += count;
    first_nan = first < first_nan ? first : first_nan;
  }
};

// ---- One thread's share ----

template <class T>
GPULOG_DEVICE void add_element(tally &mine, const gl_tensor_job &job, const T *data,
                               gl_u64 position) {
  const auto value = double(widened(data[follow(job.offsets, position)]));
  if (isfinite(value))
    mine.add_finite(value, value, value, value * value);
  else if (isnan(value))
    mine.add_nans(1, gl_u64(follow(job.indices, position)));
  mine.infinities += value == HUGE_VAL;
  mine.negative_infinities += value == -HUGE_VAL;
}

// By shifts, since nvcc would take the whole vector apart into bytes for a memcpy.
template <class T> GPULOG_DEVICE T element_of(const gl_unit &vector, gl_u32 index) {
  const gl_u32 words[] = {vector.a, vector.b, vector.c, vector.d};
  const gl_u32 byte = index * gl_u32(sizeof(T));
  const gl_u64 bits = sizeof(T) == 8 ? words[byte / 4] | gl_u64(words[byte / 4 | 1]) << 32
                                     : words[byte / 4] >> byte % 4 * 8;
  T element;
  GPULOG_COPY(static_cast<void *>(&element), &bits, sizeof element);
  return element;
}

// The fast way, for a lane's vectors of one tile. It takes them for finite, and works in float
// where that holds each element. The sum of squares then shows whether that was right. If not, this
// adds nothing and returns false.
template <class T>
GPULOG_DEVICE bool add_vectors(tally &mine, const gl_tensor_job &job, const T *data, gl_u64 start) {
  using real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;
  constexpr gl_u32 width = GL_VECTOR_BYTES / sizeof(T);
  gl_unit loaded[GL_VECTORS_AT_ONCE];
  if (job.offsets.axes == 1) {
    GPULOG_UNROLLED
    for (gl_u32 i = 0; i < GL_VECTORS_AT_ONCE; i++)
      loaded[i] = hardware::load_vector(data + start + i * 32 * width);
  } else {
    GPULOG_UNROLLED
    for (gl_u32 i = 0; i < GL_VECTORS_AT_ONCE; i++)
      loaded[i] = hardware::load_vector(data + follow(job.offsets, start + i * 32 * width));
  }
  real low = real(HUGE_VAL), high = -low, sum = 0, squares = 0;
  GPULOG_UNROLLED
  for (gl_u32 i = 0; i < GL_VECTORS_AT_ONCE * width; i++) {
    const auto value = real(element_of<T>(loaded[i / width], i % width));
    low = fmin(low, value);
    high = fmax(high, value);
    sum += value;
    squares += value * value;
  }
  const bool is_right = isfinite(squares) && (squares > real(1e-30) || (low == 0 && high == 0));
  if (is_right)
    mine.add_finite(low, high, sum, squares);
  return is_right;
}

template <class T> GPULOG_DEVICE tally read_share(const gl_tensor_job &job, const T *data) {
  constexpr gl_u32 width = GL_VECTOR_BYTES / sizeof(T);
  constexpr gl_u32 in_tile = GL_TILE_BYTES / sizeof(T);
  const gl_u32 threads = hardware::grid_size().x * hardware::block_size().x;
  const gl_u32 thread = hardware::block().x * hardware::block_size().x + hardware::thread().x;
  tally mine = tally::empty();
  GPULOG_LOOP
  for (gl_u64 tile = thread / 32; tile < job.tiles; tile += threads / 32) {
    const gl_u64 start = job.first + tile * in_tile + thread % 32 * width;
    if (add_vectors(mine, job, data, start))
      continue;
    GPULOG_LOOP
    for (gl_u32 i = 0; i < GL_VECTORS_AT_ONCE * width; i++)
      add_element(mine, job, data, start + i / width * 32 * width + i % width);
  }
  const gl_u64 in_tiles = job.tiles * in_tile;
  GPULOG_LOOP
  for (gl_u64 i = thread; i < job.count - in_tiles; i += threads)
    add_element(mine, job, data, i < job.first ? i : i + in_tiles);
  return mine;
}

// ---- Joining tallies. Only the first thread's result counts. ----

template <class T> GPULOG_DEVICE T of_partner(T value, gl_u32 distance) {
  gl_u64 bits;
  GPULOG_COPY(&bits, &value, sizeof bits);
  bits = hardware::shuffle(~0U, bits, hardware::lane() ^ distance);
  GPULOG_COPY(&value, &bits, sizeof bits);
  return value;
}

GPULOG_DEVICE void join_warp(tally &mine) {
  const bool has_counts = sum_over(~0U, mine.nans || mine.infinities || mine.negative_infinities);
  GPULOG_LOOP
  for (gl_u32 distance = 16; distance; distance /= 2) {
    mine.add_finite(of_partner(mine.low, distance), of_partner(mine.high, distance),
                    of_partner(mine.sum, distance), of_partner(mine.squares, distance));
    if (!has_counts)
      continue;
    const gl_u64 nans = of_partner(mine.nans, distance);
    mine.add_nans(nans, of_partner(mine.first_nan, distance));
    mine.infinities += of_partner(mine.infinities, distance);
    mine.negative_infinities += of_partner(mine.negative_infinities, distance);
  }
}

// `of_warps` is in shared memory.
GPULOG_DEVICE void join_block(tally &mine, tally *of_warps) {
  const gl_u32 thread = hardware::thread().x;
  join_warp(mine);
  if (thread % 32 == 0)
    of_warps[thread / 32] = mine;
  hardware::wait_for_block();
  if (thread >= 32)
    return;
  mine = thread < hardware::block_size().x / 32 ? of_warps[thread] : tally::empty();
  join_warp(mine);
}

// Where the blocks of one launch hand their tallies to block 0. Any streams and graphs may run at
// once, so the host cannot say which is free. Block 0 claims one as it starts, and the others look
// for its claim as they end. That rests on block 0 starting no later than they do, as CUB's scans
// do. A GPU runs at most 128 kernels at a time.
struct scratch {
  static constexpr gl_u32 count = 128;
  // 0 if it is free. Else the launch's key, plus the number of blocks that have handed theirs in.
  gl_u64 states[count];
  tally tallies[count][GL_TENSOR_MOST_BLOCKS];
};

// The serial tells calls apart, and the grid's id the copies of a graph.
GPULOG_DEVICE gl_u64 key_of(const gl_tensor_job &job) {
  return (gl_u64(job.serial % (1 << 20) + 1) << 32 | hardware::grid_id()) * GL_TENSOR_MOST_BLOCKS;
}

// About ten seconds' worth. Whatever goes wrong, the kernel ends, and its record counts as lost.
constexpr gl_u32 most_polls = 1 << 24;

// scratch::count if there is none.
GPULOG_DEVICE gl_u32 find_place(scratch &all, const gl_tensor_job &job, bool claims) {
  const gl_u64 key = key_of(job);
  GPULOG_LOOP
  for (gl_u32 polls = 0; polls < most_polls; polls++) {
    const gl_u32 place = (job.serial + polls) % scratch::count;
    if (claims ? hardware::replace_zero(&all.states[place], key)
               : hardware::load_fresh(&all.states[place]) - key < GL_TENSOR_MOST_BLOCKS)
      return place;
  }
  return scratch::count;
}

GPULOG_DEVICE void hand_in(const tally &mine, const gl_tensor_job &job, scratch &all) {
  const gl_u32 place = find_place(all, job, false);
  if (place == scratch::count)
    return;
  all.tallies[place][hardware::block().x] = mine;
  hardware::fence_on_gpu();
  hardware::add(&all.states[place], 1);
}

// For block 0. Joins the others' tallies to its own, and frees the place. False if some never came.
GPULOG_DEVICE bool collect(tally &mine, const gl_tensor_job &job, scratch &all, gl_u32 place,
                           tally *of_warps) {
  if (place == scratch::count)
    return false;
  const gl_u32 thread = hardware::thread().x;
  const gl_u32 blocks = hardware::grid_size().x;
  gl_u32 polls = 0;
  if (!thread) {
    GPULOG_LOOP
    while (hardware::load_fresh(&all.states[place]) != key_of(job) + blocks - 1 &&
           ++polls < most_polls)
      continue;
    hardware::fence_on_gpu();
  }
  hardware::wait_for_block();
  if (thread)
    mine = thread < blocks ? all.tallies[place][thread] : tally::empty();
  join_block(mine, of_warps);
  if (!thread)
    hardware::store(&all.states[place], 0);
  return polls < most_polls;
}

// ---- The record ----

// A string that the host has padded to whole words. One thread would take long over its bytes.
struct padded_text {
  static constexpr gl_u32 columns = 1;
  static constexpr bool has_tail = true;
  const gl_u32 *words;
  gl_u32 size;

  GPULOG_DEVICE gl_u32 tail_words() const {
    return size / 4 + 1;
  }

  GPULOG_DEVICE void put(packet_packer &packer) const {
    packer.column(size);
    for (gl_u32 i = 0; i < tail_words(); i++)
      packer.tail(words[i]);
  }
};

// Sums of doubles beyond 1e154 overflow. The bounds keep the results finite then.
GPULOG_DEVICE void log_summary(const gl_tensor_job &job, const tally &all) {
  const auto finite = double(job.count - all.nans - all.infinities - all.negative_infinities);
  const double none = NAN; // one from arithmetic may have a sign, and print as -nan
  const double low = finite > 0 ? all.low : none;
  const double high = finite > 0 ? all.high : none;
  const double mean = finite > 0 ? fmin(fmax(all.sum / finite, low), high) : none;
  const double rms =
      finite > 0 ? fmin(sqrt(all.squares / finite), fmax(fabs(low), fabs(high))) : none;
  const coordinates first_nan{&job, all.first_nan};
  const auto numbers = fields_of<void>(nullptr, gpulog_array(+job.shape, job.axes), low, high, mean,
                                       rms, all.nans, all.infinities, all.negative_infinities,
                                       gpulog_array(first_nan, all.nans ? job.axes : 0));
  write(job, prepend(padded_text{job.name, job.name_size},
                     prepend(padded_text{job.type_name, job.type_name_size}, numbers)));
}

struct block_memory {
  tally of_warps[GL_TENSOR_THREADS / 32];
  gl_u32 place;
};

GPULOG_DEVICE void summarize(const gl_tensor_job &job, scratch &all, block_memory &shared) {
  const gl_u32 thread = hardware::thread().x;
  const gl_u32 block = hardware::block().x;
  const gl_u32 blocks = hardware::grid_size().x;
  if (blocks > 1 && !block && !thread)
    shared.place = find_place(all, job, true);
  tally mine;
  with_type(job, [&](auto *data) { mine = read_share(job, data); });
  join_block(mine, shared.of_warps);
  const bool is_whole =
      !block && (blocks == 1 || collect(mine, job, all, shared.place, shared.of_warps));
  if (thread)
    return;
  gl_u32 track = GL_MAIN_TRACK;
  if (block)
    hand_in(mine, job, all);
  else if (is_whole)
    log_summary(job, mine);
  else if (hardware::binding().flags & GL_BOUND)
    take_position<GL_MAIN_TRACK>(1, GL_NO_CELL, GL_UNIT, false, track); // which refuses it
}

} // namespace gpulog_detail::tensor

#endif
