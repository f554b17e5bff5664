# The same project with no CMake.
NVCC = nvcc -std=c++17 -arch=sm_75
flags = $(shell pkg-config --cflags --libs $(1))

all: read host_shared kernel_shared kernel_static old

read: read.c
	$(CC) $< -o $@ $(call flags,gpulog-reader)

host_shared: host.c
	$(CC) $< -o $@ $(call flags,gpulog)

kernel_shared: kernel.cu
	$(NVCC) $< -o $@ $(call flags,gpulog)

kernel_static: kernel.cu
	$(NVCC) $< -o $@ $(call flags,gpulog-static)

old: old.cu
	$(NVCC) $< -o $@ $(call flags,gpulog-cuprintf)
