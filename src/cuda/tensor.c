#include "cuda/tensor.h"

#include "cuda/driver.h"
#include "cuda/modules.h"
#include "report/kernels.h"

#include <pthread.h>

__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "gl_tensor_image: .incbin \"" GL_TENSOR_IMAGE "\"\n"
        ".popsection");
extern const char gl_tensor_image[] __attribute__((visibility("hidden")));

/* Never unloaded, since the program's graphs may hold its kernels. */
static CUlibrary library;
static CUkernel kernels[2];
static int load_error;
static atomic_bool is_loaded;

static int locate(void **binding, void **early) {
  CUdeviceptr address = 0;
  const CUresult error = gl_cu.LibraryGetGlobal(&address, NULL, library, GL_BINDING_NAME);
  *binding = (void *)address;
  *early = NULL;
  return (int)error;
}

static void load(void) {
  static const char *const names[] = {"gpulog_summarize", "gpulog_log_elements"};
  static const gpulog_private_module module = {GL_LAYOUT_VERSION, "gpulog_tensor", "",
                                               .locate = locate};
  load_error = (int)gl_cu.LibraryLoadData(&library, gl_tensor_image, NULL, NULL, 0, NULL, NULL, 0);
  for (size_t i = 0; i < GL_COUNT(names) && !load_error; i++) {
    load_error = (int)gl_cu.LibraryGetKernel(&kernels[i], library, names[i]);
    /* So that gpulog-run tells the replays of such a graph apart. */
    gl_kernel *known = gl_kernel_called(names[i]);
    if (known)
      known->logs = true;
  }
  if (!load_error)
    gl_modules_add(&module);
  is_loaded = !load_error;
}

int gl_tensor_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return load_error;
}

bool gl_tensor_is_loaded(void) {
  return is_loaded;
}

int gl_device_of_address(uintptr_t address) {
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  int ordinal = -1;
  gl_cu.PointerGetAttributes(2, asked, (void *[]){&type, &ordinal}, address);
  return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED ? ordinal : -1;
}

int gl_tensor_launch(gl_tensor_kernel kernel, gl_tensor_job *job, int ordinal, CUcontext context,
                     CUstream stream) {
  static atomic_uint serial;
  job->serial = ++serial;
  const int sms = gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  const unsigned blocks = kernel == GL_SUMMARIZE ? gl_tensor_blocks(job, (uint32_t)sms) : 1;
  const unsigned threads = kernel == GL_SUMMARIZE ? GL_TENSOR_THREADS : 32;
  const bool is_current = context == gl_current_context();
  const gl_visit visit = is_current ? (gl_visit){0} : gl_enter(context);
  const CUresult error = gl_cu.LaunchKernel((CUfunction)kernels[kernel], blocks, 1, 1, threads, 1,
                                            1, 0, stream, (void *[]){job}, NULL);
  if (!is_current)
    gl_leave(visit);
  return (int)error;
}
