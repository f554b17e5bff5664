/* A tensor's records are ordinary ones, whose sites the host describes at each call. */
#ifndef GL_TENSOR_SITES_H
#define GL_TENSOR_SITES_H

#include "record/site.h"
#include "tensor/job.h"

/* A summary's arguments. The four floats are of the finite elements, and NaN if there are none. */
enum {
  GL_SUMMARY_NAME,
  GL_SUMMARY_DTYPE,
  GL_SUMMARY_SHAPE,
  GL_SUMMARY_MIN,
  GL_SUMMARY_MAX,
  GL_SUMMARY_MEAN,
  GL_SUMMARY_RMS,
  GL_SUMMARY_NANS,
  GL_SUMMARY_INFS,
  GL_SUMMARY_NEG_INFS,
  GL_SUMMARY_FIRST_NAN,
  GL_SUMMARY_ARGUMENTS
};

bool gl_is_summary(const gl_site *site);

/* These set the job's description. Elements are in the form of Triton's prints. */
void gl_describe_summary(gl_tensor_job *job, const char *file, uint32_t line);
void gl_describe_elements(gl_tensor_job *job, const char *file, uint32_t line);

#endif
