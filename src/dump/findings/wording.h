/* Puts findings into words, the gravest first. --findings and the page only lay these out. */
#ifndef DUMP_WORDING_H
#define DUMP_WORDING_H

#include "dump/findings/findings.h"
#include "dump/input/source.h"
#include "dump/options/options.h"

/* A finding is a headline, and the parts that follow it. Each part has one text or two. */
typedef enum finding_part {
  PART_HEADLINE, /* the words; bad, warning, calm or good */
  PART_FACT,     /* a name; its value */
  PART_DETAILS,  /* lines */
  PART_SIMILAR,  /* another report's headline; its details */
  PART_RECORD,   /* a place; a message */
  PART_CULPRIT,  /* the same, for the record that the finding is about */
  PART_NOTE,
  PART_VALUE, /* a site's index; an argument's, from the site's first_value */
  PART_COMMAND
} finding_part;

typedef void part_writer(gl_buffer *out, finding_part part, const char *first, const char *second);

void tell_findings(findings *found, const options *settings, const reading *input, gl_buffer *out,
                   part_writer *write);

#endif
