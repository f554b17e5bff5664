// Arguments come by value, as they do to printf: a reference could not bind in a kernel to a
// constexpr variable. These are the types that must not be copied, and what stands in for them.
#ifndef GPULOG_DETAIL_UNCOPIED_CUH
#define GPULOG_DETAIL_UNCOPIED_CUH

#include <gpulog/detail/types.cuh>

namespace gpulog_detail {

// clang's threadIdx and its kin.
#if defined(__clang__) && defined(__CUDA__)
template <class T> constexpr bool is_built_in = __is_empty(T) && has_z<T>;
#else
template <class T> constexpr bool is_built_in = false;
#endif

// A reference to a packed element, such as CuTe's. Its copy constructor assigns to the element.
template <class T, bool = __is_class(T) && !__is_trivially_copyable(T)>
constexpr bool is_proxy = false;
template <class T>
constexpr bool is_proxy<T, true> = has_get<T> && !has_own_value<T> && !has_global_value<T>;

template <bool Found, class... Arguments>
using if_uncopied =
    typename only_if<((is_built_in<Arguments> || is_proxy<Arguments>) || ...) == Found>::type;

template <class T> GPULOG_SHARED decltype(auto) copyable(const T &value) {
  if constexpr (is_proxy<T>)
    return plain(value.get());
#ifdef __CUDACC__
  else if constexpr (is_built_in<T>)
    return static_cast<uint3>(value.operator uint3());
#endif
  else
    return value;
}

} // namespace gpulog_detail

#endif
