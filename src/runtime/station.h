/* One covered device and its ring. Any thread may make these calls, but for open, revive and close,
 * which the session's binding lock serializes. */
#ifndef GL_STATION_H
#define GL_STATION_H

#include "cuda/clock.h"
#include "cuda/device.h"
#include "runtime/rescuer.h"

typedef struct gl_station {
  gl_device device;
  gl_allocation allocation; /* the control, and at GL_STORE_AT any store */
  gl_ring ring;
  CUdeviceptr mailbox;  /* as kernels address it */
  gl_rescuer *rescuer;  /* NULL unless it can read this ring */
  atomic_int detours;   /* while there are any, reads go through the rescuer */
  atomic_int fault;     /* the fatal error that a read has met: no writer is alive */
  atomic_int trouble;   /* why a read has failed, by any route, until that is reported */
  atomic_bool finished; /* nothing more can come from it */

  pthread_mutex_t work; /* held across CUDA calls; for the three below */
  gl_clock clock;
  int64_t clock_read_ns;
  uint64_t posted[GL_TRACKS]; /* the positions on which the control's limits are based */

  pthread_mutex_t state; /* never held across one; for the four below */
  bool bell_trusted;
  uint64_t silencings;
  uint64_t known_to_kernels; /* posted[GL_MAIN_TRACK], once it has arrived */
  struct gl_old_heads {
    uint64_t aged[GL_TRACKS], aging[GL_TRACKS];
    int64_t since_ns;
  } old_heads;

  /* The session's binding lock guards these two. */
  gl_buffer slots;
  atomic_uint_least64_t modules_bound;
} gl_station;

/* `rescuer` is NULL if rescue is off. If it cannot hold the ring, the store goes to host memory,
 * which the ring's shape then shows. Returns 0, a cudaError_t, or minus an errno if the host's
 * share of the ring cannot be had. Close the station in any case. */
int gl_station_open(gl_station *station, gl_shape shape, gl_rescuer *rescuer, gl_site_table *sites);
void gl_station_close(gl_station *station);

/* After cudaDeviceReset. The ring is as it was, but the bindings are gone. */
int gl_station_revive(gl_station *station);

/* Takes a look, with a reading of the clock if the last is older than `clock_age_ns` (0 for none).
 * After a fault the look is settled. */
void gl_station_look(gl_station *station, gl_look *look, int64_t clock_age_ns);

/* Tells kernels of the space that deliveries have freed. */
void gl_station_post_limits(gl_station *station);

/* The bell saves a drain the look at an empty ring; docs/ring.md says when it can be trusted. A
 * drain silences it before it synchronizes, and offers the look that it takes afterwards. */
typedef struct gl_silence {
  uint64_t number; /* 0 if the bell was left alone */
  uint64_t head;
} gl_silence;

gl_silence gl_station_silence(gl_station *station);
void gl_station_offer_look(gl_station *station, gl_silence silence, const gl_look *look);
bool gl_station_is_quiet(gl_station *station);

#endif
