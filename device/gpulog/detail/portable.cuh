// What a logging call does under GPULOG_USE_PRINTF: plain printf, with no library and no CUDA
// header. A line is one call, so that threads do not mix within it, unless it has an array or more
// than 32 numbers.
#ifndef GPULOG_DETAIL_PORTABLE_CUH
#define GPULOG_DETAIL_PORTABLE_CUH

#include <gpulog/detail/portable_plan.cuh>

namespace gpulog_detail::portable {

// The caller has checked the format, or it is gpulog_printf's. The spare argument is ignored, and
// keeps compilers from warning of a variable format that has none.
template <class... Values> GPULOG_SHARED void call_printf(const char *format, Values... values) {
  if constexpr (sizeof...(Values) == 0)
    printf(format, 0);
  else
    printf(format, values...);
}

template <int Index, class Fields> GPULOG_SHARED const auto &field_at(const Fields &fields) {
  if constexpr (Index == 0)
    return fields.first;
  else
    return field_at<Index - 1>(fields.rest);
}

template <class T> GPULOG_SHARED T item_of(const field<T> &from, int) {
  return from.value;
}

GPULOG_SHARED const char *item_of(const field<characters> &from, int) {
  return from.start ? from.start : "(null)";
}

template <class Source> GPULOG_SHARED auto item_of(const field<array<Source>> &from, int index) {
  return reduce(from.value.source[index]);
}

template <int Element, int Bits, bool Signed, class T> GPULOG_SHARED auto passed(T value) {
  if constexpr (same<T, address>)
    return reinterpret_cast<const void *>(value.bits);
  else if constexpr (code_of<T> >= width_unit)
    return passed<0, Bits, Signed>(value.items[Element]);
  else if constexpr (same<T, const char *> || same<T, float> || same<T, double>)
    return value;
  else if constexpr (Bits == 0)
    return static_cast<int>(value);
  else if constexpr (Signed)
    return static_cast<long long>(gl_u64(value) << (64 - Bits)) >> (64 - Bits);
  else
    return gl_u64(value) << (64 - Bits) >> (64 - Bits);
}

// `Slots` grows to 0, 1, ... `Count` - 1, which count from the plan's slot `First`.
template <class Planner, int First, int Count, int... Slots, class Fields>
GPULOG_SHARED void print_once(const char *format, const Fields &fields, int index) {
  if constexpr (sizeof...(Slots) < Count) {
    print_once<Planner, First, Count, Slots..., sizeof...(Slots)>(format, fields, index);
  } else if constexpr (Count == 0) {
    call_printf(format);
  } else {
    constexpr auto made = Planner::get();
    call_printf(format, passed<made.slots[First + Slots].element, made.slots[First + Slots].bits,
                               made.slots[First + Slots].is_signed>(
                            item_of(field_at<made.slots[First + Slots].field>(fields), index))...);
  }
}

template <class Planner, int Piece, class Fields>
GPULOG_SHARED void print_pieces(const char *text, const Fields &fields) {
  constexpr piece part = Planner::get().pieces[Piece];
  if constexpr (part.array < 0) {
    print_once<Planner, part.first_slot, part.slot_count>(text + part.text_at, fields, 0);
  } else {
    const auto &elements = field_at<part.array>(fields);
    for (int index = 0; index < int(elements.kept()); index++) {
      if (index)
        call_printf(", ");
      print_once<Planner, part.first_slot, part.slot_count>(text + part.text_at, fields, index);
    }
    if (elements.value.length > elements.kept())
      call_printf(", ...<cut>");
  }
  if constexpr (Piece + 1 < Planner::get().piece_count)
    print_pieces<Planner, Piece + 1>(text, fields);
}

template <class... Values>
GPULOG_SHARED void print_unchecked(const field_list<> &, Values... values) {
  call_printf(values...);
}

// gpulog_printf's format is only known at run time, so its values go to printf as they are.
template <class First, class... Rest, class... Values>
GPULOG_SHARED void print_unchecked(const field_list<First, Rest...> &fields, Values... values) {
  static_assert(First::code < width_unit,
                "gpulog: with GPULOG_USE_PRINTF, gpulog_printf takes no vectors or arrays");
  if constexpr (First::code == GPULOG_TYPE_STRING)
    print_unchecked(fields.rest, values..., fields.first.start);
  else if constexpr (First::code == GPULOG_TYPE_POINTER)
    print_unchecked(fields.rest, values..., passed<0, 0, false>(fields.first.value));
  else if constexpr (First::code < width_unit)
    print_unchecked(fields.rest, values..., fields.first.value);
}

template <class Site> GPULOG_SHARED gl_u64 count_call() {
  static gl_u64 calls;
#ifdef __CUDA_ARCH__
  return atomicAdd(&calls, 1ULL);
#else
  return __atomic_fetch_add(&calls, 1ULL, __ATOMIC_RELAXED);
#endif
}

// A span has no line.
template <class Site> GPULOG_SHARED constexpr bool wanted() {
  return style_of<Site> != GL_STYLE_SPAN;
}

template <class Site, bool Limited, class... Fields>
GPULOG_SHARED bool write(field_list<Fields...> fields, gl_u64 first, gl_u64) {
  static_assert(check_format<Site, Fields...>());
  constexpr gl_style style = Site::get().style;
  if constexpr (Limited)
    if (count_call<Site>() >= first)
      return false;
  if constexpr (gl_style_carries_format(style) != 0) {
    print_unchecked(fields);
  } else if constexpr (style != GL_STYLE_SPAN) {
#ifdef __CUDA_ARCH__
    static_assert(!planner<Site, Fields...>::get().has_star_precision,
                  "gpulog: with GPULOG_USE_PRINTF, CUDA's printf would get a .* precision wrong");
#endif
    static constexpr auto text = planner<Site, Fields...>::get().text;
    print_pieces<planner<Site, Fields...>, 0>(text.bytes, fields);
  }
  return true;
}

GPULOG_SHARED gl_u64 now() {
  return 0;
}

// Every thread that fails prints: one that did not could trap before any line was out.
template <class Site, class Fields> GPULOG_SHARED void fail(Fields fields) {
  write<Site, false>(fields, 0, 0);
#if defined(__CUDA_ARCH__)
  __trap();
#elif defined(__HIP_DEVICE_COMPILE__)
  __builtin_trap();
#else
  fflush(stdout);
  __builtin_abort();
#endif
}

} // namespace gpulog_detail::portable

#endif
