#include "cuda/errors.h"

#include "base/buffer.h"

#include <driver_types.h>

#define FIND_THE_LINE                                                                              \
  "run it with gpulog-run --locate, which names the kernel, the launch and, in a build with "      \
  "-lineinfo, the line"
#define NAME_THE_LIMIT "use gpulog-run or gpulog_launch, which name the value and the limit"
#define REBUILD "rebuild with code for this GPU"
#define CHECK_HARDWARE "look for Xid messages in the system log, and at nvidia-smi -q"

static const gl_error known[] = {
    {cudaErrorInsufficientDriver, GL_FROM_MACHINE,
     "there is no NVIDIA driver, or it is older than this program's CUDA runtime",
     "install or update the driver until nvidia-smi works; start a container with --gpus all; on a "
     "cluster, run on a GPU node; gpulog-doctor checks a machine"},
    {cudaErrorStubLibrary, GL_FROM_MACHINE,
     "the libcuda that was loaded is the toolkit's stub, which is only for linking",
     "take the stubs folder out of LD_LIBRARY_PATH and the program's rpath"},
    {cudaErrorNoDevice, GL_FROM_MACHINE, "the driver is installed, but shows this process no GPU",
     "compare with nvidia-smi -L; check CUDA_VISIBLE_DEVICES, and that the container or job was "
     "given a GPU"},
    {cudaErrorInitializationError, GL_FROM_MACHINE,
     "CUDA could not start, as in a process that was forked after its parent had used CUDA",
     "start child processes with exec or spawn; otherwise see whether nvidia-smi works"},
    {cudaErrorDevicesUnavailable, GL_FROM_LAUNCH_OR_CALL,
     "the GPU is in exclusive mode and in use, or is closed to compute work",
     "see who holds it with nvidia-smi, or choose another with CUDA_VISIBLE_DEVICES"},
    {cudaErrorSystemNotReady, GL_FROM_MACHINE, "a service that the GPUs need is not running",
     "on a machine with NVSwitch, start nvidia-fabricmanager"},
    {cudaErrorSystemDriverMismatch, GL_FROM_MACHINE,
     "libcuda and the kernel's driver are of different versions",
     "reboot after a driver update; in a container, use the host's libcuda"},

    {cudaErrorInvalidValue, GL_FROM_LAUNCH_OR_CALL,
     "a call had a bad argument; or a launch had an empty grid, or too many threads, blocks or "
     "bytes of shared memory",
     "check the arguments; for a kernel, " NAME_THE_LIMIT},
    {cudaErrorMemoryAllocation, GL_FROM_LAUNCH_OR_CALL,
     "memory ran out: for an allocation, or for a kernel's code and local memory",
     "ask for less, and look for a size that overflowed; nvidia-smi shows who else holds memory"},
    {cudaErrorInvalidResourceHandle, GL_FROM_LAUNCH_OR_CALL,
     "a stream or event was destroyed, or belongs to another device",
     "call cudaSetDevice for the stream's device first"},
    {cudaErrorStreamCaptureUnsupported, GL_FROM_LAUNCH_OR_CALL,
     "the call is not allowed during a graph capture, and the capture is now invalid",
     "move it after cudaStreamEndCapture"},

    {cudaErrorInvalidConfiguration, GL_FROM_LAUNCH,
     "the launch had an empty grid, or too many threads, blocks or bytes of shared memory",
     NAME_THE_LIMIT},
    {cudaErrorLaunchOutOfResources, GL_FROM_LAUNCH,
     "the block's threads need more registers than an SM has, or exceed the kernel's "
     "__launch_bounds__",
     "use smaller blocks; or " NAME_THE_LIMIT},
    {cudaErrorCooperativeLaunchTooLarge, GL_FROM_LAUNCH,
     "a cooperative launch has more blocks than can run at once",
     "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor"},
    {cudaErrorNoKernelImageForDevice, GL_FROM_LAUNCH,
     "the program has neither machine code nor PTX that fits this GPU", REBUILD},
    {cudaErrorInvalidDeviceFunction, GL_FROM_LAUNCH,
     "the kernel was not built for this GPU, or what was launched is not a kernel",
     REBUILD "; with -rdc, give the device link the same -gencode flags"},
    {cudaErrorUnsupportedPtxVersion, GL_FROM_LAUNCH,
     "the program has only PTX for this GPU, from a toolkit that is newer than the driver",
     "update the driver, or " REBUILD},

    {cudaErrorInvalidDevice, GL_FROM_CALL, "a call named a device that does not exist",
     "keep ordinals below cudaGetDeviceCount; they count from 0, whatever CUDA_VISIBLE_DEVICES "
     "lists"},
    {cudaErrorInvalidSymbol, GL_FROM_CALL,
     "a call was given something other than a device variable",
     "pass the variable itself, not its address or its name"},
    {cudaErrorInvalidMemcpyDirection, GL_FROM_CALL, "a copy's direction does not fit",
     "use cudaMemcpyDefault"},
    {cudaErrorInvalidPitchValue, GL_FROM_CALL,
     "a copy's pitch is less than its width, or too large", "give both in bytes"},
    {cudaErrorPeerAccessAlreadyEnabled, GL_FROM_CALL, "peer access was enabled twice",
     "it is harmless: clear it with cudaGetLastError after that call"},

    {cudaErrorIllegalAddress, GL_FROM_FAULT,
     "a kernel used memory that is not its own: an index out of range, or a null, freed or host "
     "pointer",
     FIND_THE_LINE},
    {cudaErrorMisalignedAddress, GL_FROM_FAULT,
     "a kernel used an address that is not a multiple of the value's size, often after a cast to a "
     "wider type such as float4",
     FIND_THE_LINE},
    {cudaErrorAssert, GL_FROM_FAULT, "an assert in a kernel failed",
     "run it with gpulog-run, which names the assert, its threads and its launch; gpulog_assert "
     "also shows values"},
    {cudaErrorLaunchFailure, GL_FROM_FAULT,
     "a kernel stopped itself with a trap or gpulog_assert, or hit some other exception",
     FIND_THE_LINE},
    {cudaErrorIllegalInstruction, GL_FROM_FAULT,
     "a kernel ran a trap, or an instruction that is not valid there", FIND_THE_LINE},
    {cudaErrorLaunchTimeout, GL_FROM_FAULT,
     "the watchdog of a GPU that drives a display stopped a kernel: it hung, or was only slow",
     "see where its warps last logged; split the work, or use a GPU with no display"},
    {cudaErrorHardwareStackError, GL_FROM_FAULT, "a kernel overflowed or damaged its stack",
     "look for deep recursion, or raise cudaLimitStackSize"},
    {cudaErrorInvalidAddressSpace, GL_FROM_FAULT,
     "a kernel used an address in the wrong kind of memory: most often a wild index, stride or "
     "pointer, and at times an atomic on a local variable",
     FIND_THE_LINE},
    {cudaErrorInvalidPc, GL_FROM_FAULT, "a kernel jumped to an address that holds no code",
     "look for a function pointer or virtual object that was made on the host"},
    {cudaErrorECCUncorrectable, GL_FROM_FAULT, "the GPU's memory failed", CHECK_HARDWARE},
    {cudaErrorNvlinkUncorrectable, GL_FROM_FAULT, "an NVLink between GPUs failed", CHECK_HARDWARE},
    /* By number, since older toolkits lack their names. */
    {226, GL_FROM_FAULT, "the GPU contained an error, such as a bad access to a peer's memory",
     CHECK_HARDWARE},
    {721, GL_FROM_FAULT, "a kernel ended without freeing its tensor memory",
     "pair each tcgen05.alloc with a tcgen05.dealloc"},
    {810, GL_FROM_FAULT, "the MPS server ended this process's work", "see the MPS server's log"},
    {911, GL_FROM_FAULT, "an external device that the GPU waited for signalled an error",
     "see that device's log"},
};

#define LOOK_IT_UP "look the name up under cudaError in the CUDA Runtime API reference"

static const gl_error unknown = {0, GL_FROM_LAUNCH_OR_CALL, NULL, LOOK_IT_UP};
static const gl_error unknown_fault = {0, GL_FROM_FAULT, NULL, LOOK_IT_UP};
static atomic_int found_to_stick;
atomic_bool gl_assert_has_failed;

const gl_error *gl_error_of(int code) {
  for (size_t i = 0; i < GL_COUNT(known); i++)
    if (known[i].code == code)
      return &known[i];
  return code && code == found_to_stick ? &unknown_fault : &unknown;
}

/* Those that only say what state the context or the driver is in do not count. */
bool gl_might_stick(int code) {
  return code > 0 && gl_error_of(code) == &unknown && code != cudaErrorCudartUnloading &&
         code != cudaErrorContextIsDestroyed && code != cudaErrorDeviceUninitialized &&
         code != cudaErrorNotReady;
}

void gl_remember_that_it_sticks(int code) {
  found_to_stick = code;
}

bool gl_lacks_code(int code) {
  return code == cudaErrorNoKernelImageForDevice || code == cudaErrorInvalidDeviceFunction ||
         code == cudaErrorUnsupportedPtxVersion;
}
