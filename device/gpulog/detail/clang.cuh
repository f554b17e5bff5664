// clang's threadIdx and its kin cannot be copied. A call that has one comes here, and converts it.
#ifndef GPULOG_DETAIL_CLANG_CUH
#define GPULOG_DETAIL_CLANG_CUH

#include <gpulog/detail/call.cuh>

namespace gpulog_detail {

template <class T> constexpr bool is_built_in = __is_empty(T) && has_z<T>;

template <class... Arguments>
using if_built_in = typename only_if<(is_built_in<Arguments> || ...)>::type;

template <class T> GPULOG_SHARED decltype(auto) copyable(const T &value) {
  if constexpr (is_built_in<T>)
    return static_cast<uint3>(value.operator uint3());
  else
    return value;
}

// The attribute breaks the tie with the overload that takes its arguments by value.
#define GPULOG_PREFERRED __attribute__((enable_if(true, ""))) __device__ __forceinline__

template <class Site, bool Kept, bool Limited = false, class... Arguments,
          if_built_in<Arguments...> = 0>
GPULOG_PREFERRED bool log(long long first, const char *format, const Arguments &...arguments) {
  return log<Site, Kept, Limited>(first, format, copyable(arguments)...);
}

template <class Site, bool Kept, class... Arguments, if_built_in<Arguments...> = 0>
GPULOG_PREFERRED int print(const char *format, const Arguments &...arguments) {
  return print<Site, Kept>(format, copyable(arguments)...);
}

template <class Site, class... Arguments, if_built_in<Arguments...> = 0>
GPULOG_PREFERRED void fail(const char *format, const Arguments &...arguments) {
  fail<Site>(format, copyable(arguments)...);
}

} // namespace gpulog_detail

#endif
