/* Groups flow from the files through a chain of stages, whose last one prints or saves them. */
#ifndef DUMP_STAGE_H
#define DUMP_STAGE_H

#include "dump/input/source.h"
#include "dump/options/options.h"

/* The first member of each stage's own struct. Whoever made the chain calls `pause`
 * and `finish` on each stage from the first to the last. */
typedef struct stage stage;
struct stage {
  /* The group lasts for the call. False when no more are wanted. */
  bool (*put)(stage *self, const gl_group *group);
  /* --follow has caught up: pass on what is held. May be NULL. */
  void (*pause)(stage *self);
  /* Passes on the rest. May be NULL. */
  void (*finish)(stage *self);
  /* For a stage that is the whole chain; zeroed while it cannot take one. May be NULL. */
  shortcut (*shortcut)(stage *self);
  stage *next;
};

stage *join_stage(const options *settings, reading *input);
/* Applies --head itself, since that counts only the selected records. */
stage *neighbours_stage(const options *settings);
stage *sort_stage(const options *settings, reading *input);
stage *collapse_stage(void);
stage *distinct_stage(const options *settings, reading *input);
/* With `all_notices`, these pass on the notices beyond their limit too; a tail, out of order. */
stage *head_stage(uint64_t count, bool all_notices);
stage *tail_stage(uint64_t count, bool all_notices);

stage *print_stage(const options *settings, gl_pool *pool);
stage *trace_stage(size_t memory);
stage *stats_stage(const options *settings);
stage *findings_stage(const options *settings, const reading *input);
stage *html_stage(const options *settings, const reading *input);
stage *count_stage(void);
stage *last_stage(const reading *input);
stage *tensor_stage(const options *settings, reading *input);
stage *recover_stage(const char *path, reading *input);

/* What a record that --collapse kept stands for. It travels after the words of the record's group,
 * so the stages in between carry it without knowing. */
typedef struct collapsed {
  uint64_t count;
  const char *threads; /* "" if the record stands for itself alone */
} collapsed;

collapsed collapsed_in(const gl_group *group);

#endif
