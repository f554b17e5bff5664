// What the stand-ins for the driver and the runtime share. Each of the driver's functions has the
// name that src/cuda/driver.h gives it.
#ifndef TESTS_MACHINE_DRIVER_H
#define TESTS_MACHINE_DRIVER_H

#include "cuda/driver.h"
#include "machine/machine.h"

#include <map>
#include <memory>
#include <string>
#include <type_traits>

// What a context owns goes with it. Nothing is deleted, so that a late use fails the test.
struct CUstream_st {
  CUctx_st *context;
  unsigned long long context_id;
  std::shared_ptr<int>
      capture{}; // its streams that have not rejoined it; below 0 once it has ended
  bool forked = false;
};

struct CUevent_st : CUstream_st {
  CUstream_st *recorded = nullptr;
};

struct CUmod_st : CUstream_st {
  simulated::variables *file = nullptr; // none in the library's own
  std::string image{};
};

struct CUlib_st {
  std::string image;
  std::map<std::pair<unsigned long long, std::string>, void *> variables{}; // by context and name
  int shared_bytes = 0; // that its kernel may have
  int cache = 0;
};

namespace simulated {

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator.
#define SIMULATED_DECLARE(name, version) std::remove_pointer_t<PFN_cu##name##_v##version> name;
GL_DRIVER_FUNCTIONS(SIMULATED_DECLARE)
SIMULATED_DECLARE(GetProcAddress, 12000)

// Null if this thread has none.
CUctx_st *current_context();
void make_current(CUctx_st &context);
void retain(gpu &device);
void reset(gpu &device);
void begin_capture(cudaStream_t stream);

// These fail the test if there is no such thing.
gpu &current();
gpu &gpu_at(CUdevice ordinal);

CUresult fault();
// Counts a resource of the current context, or of its owner.
CUstream_st own(int change = 1);
CUresult disown(CUstream_st *resource);
void *allocate(size_t size);

// The variables of the writer of gpulog-run in the current context, and its address there.
variables *writers_variables();
uint64_t writers_address();
int libraries_loaded();
bool run_if_note(CUfunction function, void **arguments);
// Null unless it is one of gpulog_tensor's.
CUkernel tensor_kernel_called(CUlibrary library, const char *name);
bool is_tensor_library(CUlibrary library);
bool run_if_tensor(CUfunction function, unsigned blocks, CUstream stream, void **arguments);

// Empty unless it is a cubin.
std::string copy_of_image(const void *image);

template <class T, class Value> CUresult give(T *out, Value value) {
  *out = T(value);
  return CUDA_SUCCESS;
}

template <class T> T *keep(T made) {
  struct link {
    T kept;
    link *next;
  };
  static std::atomic<link *> all;
  auto *added = new link{made, nullptr};
  added->next = all.exchange(added);
  return &added->kept;
}

inline void *pointer(CUdeviceptr address) {
  return reinterpret_cast<void *>(address);
}

} // namespace simulated

#endif
