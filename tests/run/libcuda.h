// What the files of the stand-in libcuda.so.1 share with each other and with hooks.cpp.
#ifndef TESTS_RUN_LIBCUDA_H
#define TESTS_RUN_LIBCUDA_H

#include "machine/driver.h"

CUresult run_image(const std::string &image, unsigned threads, uint64_t grid_id = 0);

// What gpulog has set for core dumps.
extern std::string dump_path, request_path;

// Null if it is none of those by which gpulog reads a graph.
void *graph_function(const std::string &name);

#endif
