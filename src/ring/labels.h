/* Gives each group its launch's number, its kernel's name and its marks; and one of gpulog-run's
 * printf its file and line. */
#ifndef GL_LABELS_H
#define GL_LABELS_H

#include "ring/journal.h"

enum { GL_LAUNCH_SETS = 2048, GL_LAUNCH_WAYS = 8, GL_KNOWN_LABELS = 64, GL_KNOWN_CALLS = 512 };

/* gpulog-rescue takes this over, so it has no pointers. */
typedef struct gl_launches {
  uint32_t count;
  bool overrun; /* a record has lost a label, since its note was pushed out */
  uint64_t cursors[GL_LAUNCH_CHANNEL + 1];
  uint64_t notes_taken, uses;
  struct gl_known_launch {
    uint32_t grid_id, number;
    uint64_t value; /* of its note, or with GL_NAMED its kernel's number; or 0 */
    uint64_t epoch; /* how many marks, or with GL_NAMED replays, came before its last record */
    uint64_t used;
    int64_t last_ns;
  } table[GL_LAUNCH_SETS][GL_LAUNCH_WAYS];
} gl_launches;

typedef struct gl_labeller {
  const gl_journal *journal;
  gl_site_table *sites;
  bool is_named; /* the ring has GL_NAMED */
  struct gl_known_labels {
    const char *kernel;
    uint32_t channels;
    const gl_labels *labels;
  } known[GL_KNOWN_LABELS];
  struct gl_known_call {
    const gl_site *unplaced, *site;
    uint32_t number, kernel;
  } calls[GL_KNOWN_CALLS];
} gl_labeller;

/* Of a group's packet. */
typedef struct gl_provenance {
  uint32_t track, kernel;
  uint64_t end;
} gl_provenance;

/* For a group whose launch is still its grid id. Groups must come in the ring's order. `idle_ns` is
 * when the device was last known to have finished its work. */
void gl_label(gl_labeller *labeller, gl_launches *launches, gl_group *group, gl_provenance from,
              int64_t idle_ns);

/* That of the latest launch with this grid id, or 0 if it has no record. */
uint32_t gl_launch_number(const gl_launches *launches, uint32_t grid_id);

/* Whether notes that undelivered records need will soon be pushed out, in any channel whose bit is
 * given. Any thread may ask. */
bool gl_labels_are_at_risk(const gl_journal *journal, const gl_launches *launches,
                           uint32_t channels);

#endif
