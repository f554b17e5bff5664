/* Checks that a file holds exactly the records of a shape, in any order, and ends the program if
 * not. Sets are compared by their sizes and by sums of 64-bit hashes. */
#ifndef BENCH_VERIFY_H
#define BENCH_VERIFY_H

#include "record.h"

#ifdef __cplusplus
extern "C" {
#endif

void bench_verify_log(const char *path, bench_shape shape);
/* Each line must end as snprintf formats the record. `conversion` is x's: f, g, e or s. */
void bench_verify_text(const char *path, bench_shape shape, char conversion);

#ifdef __cplusplus
}
#endif

#endif
