/* --findings: the page's first screen as text. */
#ifndef DUMP_FINDINGS_STAGE_H
#define DUMP_FINDINGS_STAGE_H

#include "dump/stages/stage.h"

stage *findings_stage(const options *settings, const reading *input);

#endif
