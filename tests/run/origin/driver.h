/* Stands for the driver with gpulog-run's hooks before it. */
#ifndef TESTS_ORIGIN_DRIVER_H
#define TESTS_ORIGIN_DRIVER_H

const void *launch(void);

/* It lasts until this thread's next call. */
const char *describe(const void *caller);

#endif
