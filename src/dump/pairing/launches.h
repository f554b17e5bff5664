/* Decides which launch of one run is which launch of another. Their numbers count only launches
 * that logged, so one extra warning shifts all that follow, and streams may swap two. The nth
 * launch of a kernel is therefore matched with the nth launch of the same kernel. Unless both runs
 * name it, a kernel is a set of sites that share launches or functions.
 *
 * Marks decide only where the runs launched a kernel unequally often, since a kernel on another
 * stream than the marks' gets whichever came last. */
#ifndef DUMP_LAUNCHES_H
#define DUMP_LAUNCHES_H

#include "dump/pairing/pairing.h"

typedef struct sighting {
  int32_t rank, device;
  uint32_t launch;
  uint32_t site; /* its index; later, the kernel */
  const gl_labels *labels;
  uint32_t common;                /* the launch's number in both runs */
  uint32_t order;                 /* in the log */
  uint64_t name, marks;           /* hashes; 0 where there are none, or they do not count */
  uint64_t functions;             /* a bit for each that logged; some may share one */
  const struct sighting *partner; /* in the first run, of one in the second */
} sighting;

/* What one run has launched. Zeroed, it is empty. */
typedef struct launch_list {
  GL_VECTOR(sighting) sightings;
  sighting recent[256]; /* spares the list most repeats */
  bool too_many;
  uint64_t other_marks; /* in the second run: launches whose marks are not their partners' */
  /* A run with only one rank, or only one device, matches any other such run. */
  int32_t rank, device;
  bool has_rank, has_device, several_ranks, several_devices;
} launch_list;

/* Takes every group of the run, selected or not, so that filters do not change the matching. */
void launches_observe(launch_list *list, const gl_group *group);

typedef struct gpu_place {
  int32_t rank, device;
} gpu_place;

/* The rank and device by which both runs know these. */
gpu_place launches_common_place(const launch_list lists[2], int32_t rank, int32_t device);

/* For each common number, from 1, the launch's number in each run, or 0 where it has none. NULL if
 * the runs' own numbers match already, or are too many to match.*/
typedef uint32_t own_numbers[2];
own_numbers *launches_match(launch_list lists[2], const pairing *sites,
                            const gl_site_table *const tables[2]);

/* Needs a match that was not NULL. */
uint32_t launches_common_number(const launch_list lists[2], int side, const gl_group *group);

#endif
