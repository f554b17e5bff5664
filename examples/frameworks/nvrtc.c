/* Logs from code that is loaded while the program runs, as a module and as a library.
 *
 *   nvrtc SOURCE INCLUDE_FOLDER...   compiles the source with NVRTC
 *   nvrtc IMAGE                      loads what nvcc -cubin or -fatbin made
 */
#include <cuda.h>
#include <nvrtc.h>
#include <stdlib.h>

/* After cuda.h, so that it attaches the code that this file loads. */
#include <gpulog/gpulog.h>

enum { THREADS = 4, MAX_FOLDERS = 8 };

/* The driver and NVRTC both return 0 for success. */
#define MUST(call) must((int)(call), #call)

static void must(int result, const char *call) {
  if (result) {
    fprintf(stderr, "%s failed with %d\n", call, result);
    exit(1);
  }
}

static char *compile(const char *path, char **folders, int folder_count, CUdevice device) {
  int major = 0;
  int minor = 0;
  MUST(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  MUST(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  char architecture[32];
  char source[4096];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", major, minor);
  snprintf(source, sizeof source, "#include \"%s\"\n", path);
  const char *options[2 + 2 * MAX_FOLDERS] = {"-std=c++17", architecture};
  int count = 2;
  MUST(folder_count > MAX_FOLDERS);
  for (int i = 0; i < folder_count; i++) {
    options[count++] = "-I";
    options[count++] = folders[i];
  }

  nvrtcProgram program;
  size_t size = 0;
  MUST(nvrtcCreateProgram(&program, source, "main.cu", 0, NULL, NULL));
  nvrtcResult compiled = nvrtcCompileProgram(program, count, options);
  MUST(compiled ? nvrtcGetProgramLogSize(program, &size) : nvrtcGetCUBINSize(program, &size));
  char *result = malloc(size);
  MUST(compiled ? nvrtcGetProgramLog(program, result) : nvrtcGetCUBIN(program, result));
  must((int)compiled, result);
  MUST(nvrtcDestroyProgram(&program));
  return result;
}

static void launch(CUfunction kernel, int first) {
  void *arguments[] = {&first};
  MUST(cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL));
  MUST(gpulog_drain());
}

/* Each of these loads the image, or the file if there is none. */
static void run_as_module(const char *image, const char *path) {
  CUmodule module;
  CUfunction kernel;
  MUST(image ? cuModuleLoadData(&module, image) : cuModuleLoad(&module, path));
  MUST(cuModuleGetFunction(&kernel, module, "squares"));
  launch(kernel, 0);
}

static void run_as_library(const char *image, const char *path) {
  CUlibrary library;
  CUkernel kernel;
  MUST(image ? cuLibraryLoadData(&library, image, NULL, NULL, 0, NULL, NULL, 0)
             : cuLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0));
  MUST(cuLibraryGetKernel(&kernel, library, "squares"));
  launch((CUfunction)kernel, THREADS);
}

static void check_square(const gpulog_record *record, void *context) {
  int64_t *next = context;
  MUST(record->kind != GPULOG_KIND_MESSAGE || record->arguments[0].value.i != *next ||
       record->arguments[1].value.i != *next * *next);
  ++*next;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fputs("usage: nvrtc SOURCE INCLUDE_FOLDER... | nvrtc IMAGE\n", stderr);
    return 2;
  }
  CUdevice device;
  CUcontext context;
  MUST(cuInit(0));
  MUST(cuDeviceGet(&device, 0));
  MUST(cuDevicePrimaryCtxRetain(&context, device));
  MUST(cuCtxSetCurrent(context));
  char *image = argc > 2 ? compile(argv[1], argv + 2, argc - 2, device) : NULL;

  static int64_t checked;
  MUST(gpulog_add_sink(check_square, &checked));
  MUST(gpulog_init(NULL));
  run_as_module(image, argv[1]);
  run_as_library(image, argv[1]);
  MUST(gpulog_shutdown());
  free(image);
  return checked == 2 * THREADS ? 0 : 1;
}
