/* Which of a job's processes this one is. */
#ifndef GL_JOB_H
#define GL_JOB_H

typedef struct gl_job {
  long rank, size; /* -1 if not known */
} gl_job;

/* From GPULOG_RANK or the launcher's variables. */
gl_job gl_job_from_environment(void);

/* gpulog-run sets this to the time of its start, in nanoseconds. */
#define GL_RUN_BEGAN "GPULOG_RUN_BEGAN"

#endif
