#include "tensor/sites.h"

#include "ring/description.h"

static const char function[] = "gpulog_tensor";

static const uint8_t summary_types[GL_SUMMARY_ARGUMENTS] = {GPULOG_TYPE_STRING,
                                                            GPULOG_TYPE_STRING,
                                                            GPULOG_TYPE_INT64 | GL_TYPE_ARRAY,
                                                            GPULOG_TYPE_FLOAT64,
                                                            GPULOG_TYPE_FLOAT64,
                                                            GPULOG_TYPE_FLOAT64,
                                                            GPULOG_TYPE_FLOAT64,
                                                            GPULOG_TYPE_UINT64,
                                                            GPULOG_TYPE_UINT64,
                                                            GPULOG_TYPE_UINT64,
                                                            GPULOG_TYPE_INT64 | GL_TYPE_ARRAY};

bool gl_is_summary(const gl_site *site) {
  return site->is.argument_count == GL_SUMMARY_ARGUMENTS &&
         memcmp(site->is.types, summary_types, sizeof summary_types) == 0 &&
         strcmp(site->is.function, function) == 0;
}

enum { LONGEST_FILE = 240, LONGEST_FORMAT = 2 * GL_MAX_TENSOR_NAME + 70 };

_Static_assert(sizeof((gl_tensor_job *)0)->description > 70 + LONGEST_FILE + LONGEST_FORMAT,
               "the buffer below must never have to grow");

/* Of a very long path, only the end is kept. */
static void describe(gl_tensor_job *job, const char *file, uint32_t line, gl_description site) {
  const size_t size = strlen(file);
  site.file = file + (size > LONGEST_FILE ? size - LONGEST_FILE : 0);
  site.line = line;
  site.level = GPULOG_LEVEL_INFO;
  site.function = function;
  site.condition = "";
  gl_description_write(&(gl_buffer){(char *)job->description, .capacity = sizeof job->description},
                       &site);
}

#define SUMMARY(extreme)                                                                           \
  "%s: %s%d min=" extreme " max=" extreme " mean=%g rms=%g nans=%u infs=%u neg_infs=%u "           \
  "first_nan=%d"

void gl_describe_summary(gl_tensor_job *job, const char *file, uint32_t line) {
  describe(job, file, line,
           (gl_description){
               GL_STYLE_MESSAGE, .argument_count = GL_SUMMARY_ARGUMENTS, .types = summary_types,
               .format = job->type <= GPULOG_UINT64 ? SUMMARY("%.0f") : SUMMARY("%g"),
               .source = ",name,dtype,shape,min,max,mean,rms,nans,infs,neg_infs,first_nan"});
}

void gl_describe_elements(gl_tensor_job *job, const char *file, uint32_t line) {
  char format[LONGEST_FORMAT];
  char *end = stpcpy(format, "pid (%u, %u, %u) idx (");
  for (int i = 0; i < job->axes; i++)
    end = stpcpy(end, i ? ", %u" : "%u");
  end = stpcpy(end, ") ");
  for (const char *name = (const char *)job->name; *name; name++)
    if ((*end++ = *name) == '%')
      *end++ = '%';
  /* As `widened` in elements.cuh. */
  const gpulog_type type = job->type == GPULOG_FLOAT64  ? GPULOG_TYPE_FLOAT64
                           : job->type > GPULOG_UINT64  ? GPULOG_TYPE_FLOAT32
                           : job->type == GPULOG_UINT64 ? GPULOG_TYPE_UINT64
                                                        : GPULOG_TYPE_INT64;
  stpcpy(end, type == GPULOG_TYPE_INT64    ? ": %lld\n"
              : type == GPULOG_TYPE_UINT64 ? ": %llu\n"
                                           : ": %f\n");
  uint8_t types[3 + GPULOG_MAX_AXES + 1];
  memset(types, GPULOG_TYPE_UINT32, sizeof types);
  types[3 + job->axes] = (uint8_t)type;
  describe(job, file, line,
           (gl_description){GL_STYLE_PRINTF_LITERAL, .argument_count = 3 + (uint32_t)job->axes + 1,
                            .types = types, .format = format, .source = ""});
}
