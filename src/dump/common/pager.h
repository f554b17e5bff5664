#ifndef DUMP_PAGER_H
#define DUMP_PAGER_H

/* If standard output is a terminal, sends it through PAGER or less. This forks, so it comes before
 * any thread. The child returns and does the work; the parent ends with the child's status. */
void start_pager(void);

#endif
