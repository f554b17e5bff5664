// What the files of the stand-in libcuda.so.1 share with each other and with hooks.cpp.
#ifndef TESTS_RUN_LIBCUDA_H
#define TESTS_RUN_LIBCUDA_H

#include "machine/driver.h"

CUresult run_image(const std::string &image, unsigned threads);

// Null if it is none of those by which gpulog reads and changes a graph.
void *graph_function(const std::string &name);

// Each node by its count of threads, with those that it depends on.
std::string describe(CUgraph graph);

#endif
