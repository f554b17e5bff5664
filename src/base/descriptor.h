/* File descriptors in a program that has signals, and may close what it did not open. */
#ifndef GL_DESCRIPTOR_H
#define GL_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* A descriptor that is kept between calls. Its number may since have gone to another file. */
typedef struct gl_kept {
  int number;
  dev_t device;
  ino_t inode;
} gl_kept;

gl_kept gl_keep(int descriptor);

/* Its number, or -1, on which each call fails with EBADF, if the program has closed it. */
int gl_kept_number(gl_kept kept);

/* Whether it came true in time. Signals neither end nor prolong the wait. Below 0 is no limit. */
bool gl_await(int descriptor, short events, int limit_ms);

/* Whether it is open for writing, to something with a reader, such as a pipe or a terminal. */
bool gl_can_fill_up(int descriptor);

/* Uses up both parts, through signals and full pipes. Returns 0 or an errno. */
int gl_write_all(int descriptor, struct iovec parts[2]);

/* Where TMPDIR says. */
const char *gl_temporary_folder(void);

/* An open file there that has no name, or -1 with errno set. */
int gl_temporary_file(void);

/* Fills the place of a closed stdin, stdout or stderr, or a ring or the log would get its number,
 * and then the program's output. */
void gl_plug_closed_streams(void);

#endif
