#include "settings/job.h"

#include "base/buffer.h"
#include "base/quantity.h"

#include <stdlib.h>

static long number_in(const char *variable) {
  const char *text = variable ? getenv(variable) : NULL;
  long number = 0;
  return text && gl_parse_count(gl_word_of(text), INT32_MAX, &number) ? number : -1;
}

gl_job gl_job_from_environment(void) {
  /* The innermost launcher first: torchrun under mpirun under Slurm. */
  static const char *const launchers[][2] = {{"RANK", "WORLD_SIZE"},
                                             {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                             {"PMI_RANK", "PMI_SIZE"},
                                             {"PMIX_RANK", NULL},
                                             {"SLURM_PROCID", "SLURM_NTASKS"}};
  gl_job job = {-1, -1};
  size_t next = 0;
  for (; next < GL_COUNT(launchers) && job.rank < 0; next++)
    job = (gl_job){number_in(launchers[next][0]), number_in(launchers[next][1])};
  /* PMIx gives no size, but srun sets both. */
  if (!launchers[next - 1][1] && job.rank == number_in("SLURM_PROCID"))
    job.size = number_in("SLURM_NTASKS");
  long own = number_in("GPULOG_RANK");
  return (gl_job){own < 0 ? job.rank : own, job.size};
}
