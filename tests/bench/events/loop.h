/* The loop that every tracer is measured in. A peer's file defines EVENT_W(i) and EVENT_W2(i,
 * text), includes this, and calls bench_main().
 *
 *   w, w2 [THREADS]   the least thread CPU time for one event, in ns, over short bursts
 *   rate              the wall time for one event, in ns, over a long run */
#ifndef TESTS_BENCH_LOOP_H
#define TESTS_BENCH_LOOP_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BURST = 100000, BURSTS = 20, LONG_RUN = 20000000 };

static _Alignas(64) char sixteen[64] = "sixteen letters.";
static const char *volatile hidden_text = sixteen;

static double now_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noinline, aligned(64))) static void run_w(uint64_t count) {
  for (uint64_t i = 0; i < count; i++)
    EVENT_W(i);
}

__attribute__((noinline, aligned(64))) static void run_w2(uint64_t count) {
  for (uint64_t i = 0; i < count; i++) {
    const char *text = hidden_text;
    EVENT_W2(i, text);
  }
}

struct runner {
  void (*run)(uint64_t count);
  pthread_t thread;
  double best;
};

static void *run_bursts(void *argument) {
  struct runner *runner = argument;
  runner->best = 1e9;
  for (int burst = 0; burst < BURSTS; burst++) {
    double began = now_ns(CLOCK_THREAD_CPUTIME_ID);
    runner->run(BURST);
    double each = (now_ns(CLOCK_THREAD_CPUTIME_ID) - began) / BURST;
    runner->best = each < runner->best ? each : runner->best;
  }
  return NULL;
}

/* `finish` returns once the events are in their file. */
static int bench_main(int argc, char **argv, void (*finish)(void)) {
  if (argc > 1 && !strcmp(argv[1], "rate")) {
    double began = now_ns(CLOCK_MONOTONIC);
    run_w(LONG_RUN);
    if (finish)
      finish();
    printf("%f\n", (now_ns(CLOCK_MONOTONIC) - began) / LONG_RUN);
    return 0;
  }
  struct runner first = {.run = argc > 1 && !strcmp(argv[1], "w2") ? run_w2 : run_w},
                second = first;
  if (argc > 2)
    pthread_create(&second.thread, NULL, run_bursts, &second);
  run_bursts(&first);
  if (argc > 2)
    pthread_join(second.thread, NULL);
  printf("%f\n", first.best > second.best ? first.best : second.best);
  return 0;
}

#endif
