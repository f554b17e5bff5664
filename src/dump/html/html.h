/* --format html: one page, which holds its script, its style and a summary of the log. */
#ifndef DUMP_HTML_H
#define DUMP_HTML_H

#include "dump/stages/stage.h"

stage *html_stage(const options *settings, const reading *input);

#endif
