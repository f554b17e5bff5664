/* Many threads at once, and the library's own. */
#include "runtime/harness.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>

enum { THREADS = 8, EACH = 25000 };

static void on_each_thread(void *(*work)(void *)) {
  pthread_t threads[THREADS];
  int numbers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    numbers[i] = i;
    CHECK_EQUAL(pthread_create(&threads[i], NULL, work, &numbers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

/* No lock guards these: callbacks never overlap, and a drain follows its thread's records. */
static int64_t next_of[THREADS];
static uint32_t number_of[THREADS];

static void check_order(const gpulog_record *record, void *unused) {
  (void)unused;
  CHECK_EQUAL(record->kind, GPULOG_KIND_MESSAGE);
  int64_t thread = record->arguments[0].value.i;
  if (!next_of[thread])
    number_of[thread] = record->thread[0];
  CHECK_EQUAL(record->thread[0], number_of[thread]);
  CHECK_EQUAL(record->arguments[1].value.i, next_of[thread]++);
}

static void ignore(const gpulog_record *record, void *unused) {
  (void)record, (void)unused;
}

static void *log_and_call_everything(void *argument) {
  int thread = *(int *)argument;
  uint64_t random = (uint64_t)thread;
  for (int i = 0; i < EACH; i++) {
    LOG("%d %d", thread, i);
    uint64_t choice = next_random(&random) % 4000;
    if (choice == 0) {
      CHECK_OK(gpulog_drain());
      CHECK_EQUAL(next_of[thread], i + 1);
    } else if (choice == 1) {
      CHECK_OK(gpulog_poll());
    } else if (choice == 2) {
      CHECK(!gpulog_init(NULL) && !gpulog_shutdown());
    } else if (choice == 3) {
      CHECK_OK(gpulog_configure("level", i % 2 ? "debug" : "info"));
    } else if (choice == 4) {
      CHECK(!gpulog_add_sink(ignore, argument) && !gpulog_remove_sink(ignore, argument));
    }
  }
  return NULL;
}

static void check_exact_counts(void) {
  setenv("GPULOG_TEXT", "stdout", 1);
  start("run.log");
  CHECK_OK(gpulog_add_sink(check_order, NULL));
  on_each_thread(log_and_call_everything);
  CHECK_OK(gpulog_shutdown());
  unsigned numbers_seen = 0;
  for (int i = 0; i < THREADS; i++) {
    CHECK_EQUAL(next_of[i], EACH);
    numbers_seen |= 1U << number_of[i];
  }
  CHECK_EQUAL(numbers_seen, (1 << THREADS) - 1);
  gpulog_stats stats = GPULOG_STATS_INIT;
  CHECK_OK(gpulog_get_stats(&stats));
  CHECK(stats.delivered == THREADS * EACH && !stats.lost && !stats.unreadable_bytes);
  log_contents log = read_log("run.log");
  CHECK(log.count == THREADS * EACH && !log.damaged);
  CHECK(strcmp(log.messages, contents("stdout")) == 0);
}

static void each_record_of_many_threads_comes_once_and_in_order(void) {
  check_exact_counts();
}

static void and_so_it_does_beside_the_background_thread(void) {
  setenv("GPULOG_FLUSH", "1ms", 1);
  check_exact_counts();
}

static _Atomic int turn;

static void *log_in_turn(void *argument) {
  for (int i = *(int *)argument; i < 4000; i += THREADS) {
    while (turn != i)
      sched_yield();
    LOG("%d", i);
    turn++;
  }
  return NULL;
}

static void threads_that_take_turns_keep_their_order(void) {
  start(NULL);
  on_each_thread(log_in_turn);
  CHECK_OK(gpulog_shutdown());
  CHECK(strcmp(contents("stdout"), numbers(0, 4000)) == 0);
}

static _Atomic int interruptions;

static void log_from_a_handler(int number) {
  (void)number;
  /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): programs do. */
  gpulog_host(GPULOG_LEVEL_INFO, "interrupted");
  interruptions++;
}

static void a_signal_handlers_record_is_delivered_or_counted(void) {
  start("run.log");
  /* The first call of a site allocates. */
  log_from_a_handler(0);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = log_from_a_handler}, NULL);
  int count = 0;
  log_numbers(0, 1);
  for (ualarm(200, 200); interruptions < 300 && count < 100000; count++)
    log_numbers(count + 1, count + 2);
  ualarm(0, 0);
  CHECK_OK(gpulog_shutdown());
  gpulog_stats stats = GPULOG_STATS_INIT;
  CHECK_OK(gpulog_get_stats(&stats));
  CHECK_EQUAL(stats.delivered + stats.lost, 1 + count + interruptions);
  CHECK_EQUAL(read_log("run.log").count - occurrences(read_log("run.log").messages, "interrupted"),
              1 + count);
}

static void *start_log_and_stop(void *argument) {
  for (int i = 0; i < 20; i++) {
    start("run.log");
    LOG("%d %d", *(int *)argument, i);
    CHECK_OK(gpulog_shutdown());
  }
  return NULL;
}

static void threads_may_start_and_stop_it_at_once(void) {
  CHECK_OK(gpulog_add_sink(check_order, NULL));
  on_each_thread(start_log_and_stop);
  CHECK_EQUAL(read_log("run.log").count, THREADS * 20);
  CHECK_TEXT(said, "");
}

static _Atomic uint64_t accepted;

static void *log_until_stopped(void *argument) {
  for (int i = 0; gpulog_host(GPULOG_LEVEL_INFO, "%d", i) == GPULOG_OK; i++) {
    accepted++;
    if (*(int *)argument == 0 && i == 2000)
      CHECK_OK(gpulog_shutdown());
  }
  return NULL;
}

static void a_record_that_races_with_shutdown_is_delivered_or_refused(void) {
  start("run.log");
  on_each_thread(log_until_stopped);
  CHECK_EQUAL(read_log("run.log").count, accepted);
}

static sem_t arrived;

static void announce(const gpulog_record *record, void *main_thread) {
  (void)record;
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, NULL, &blocked);
  CHECK(sigismember(&blocked, SIGINT));
  CHECK(!pthread_equal(pthread_self(), *(pthread_t *)main_thread));
  sem_post(&arrived);
}

static void check_delivery_with_no_drain(gpulog_options options) {
  pthread_t self = pthread_self();
  sem_init(&arrived, 0, 0);
  options.file = "run.log";
  options.text = "stdout";
  CHECK_OK(gpulog_init(&options));
  CHECK_OK(gpulog_add_sink(announce, &self));
  for (int i = 0; i < 3; i++) {
    LOG("%d", i);
    CHECK_EQUAL(sem_wait(&arrived), 0);
    CHECK_TEXT(contents("stdout"), numbers(0, i + 1));
    CHECK_TEXT(read_log("run.log").messages, numbers(0, i + 1));
  }
  CHECK_OK(gpulog_shutdown());
}

static void flush_delivers_on_a_thread_that_takes_no_signals(void) {
  gpulog_options options = plain_options();
  options.flush = 0.002;
  check_delivery_with_no_drain(options);
}

static void shutdown_does_not_wait_for_the_next_flush(void) {
  setenv("GPULOG_FLUSH", "100h", 1);
  start(NULL);
  LOG("one");
  CHECK_TEXT(contents("stdout"), "");
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "one\n");
}

ISOLATED_MAIN(TEST(each_record_of_many_threads_comes_once_and_in_order),
              TEST(and_so_it_does_beside_the_background_thread),
              TEST(threads_that_take_turns_keep_their_order),
              TEST(a_signal_handlers_record_is_delivered_or_counted),
              TEST(threads_may_start_and_stop_it_at_once),
              TEST(a_record_that_races_with_shutdown_is_delivered_or_refused),
              TEST(flush_delivers_on_a_thread_that_takes_no_signals),
              TEST(shutdown_does_not_wait_for_the_next_flush))
