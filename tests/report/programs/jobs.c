/* Job 7 sleeps with `ledger` while jobs 8 and 9 wait for it. With "crash", job 3 aborts.
 * With "think", there is only an async run around a scope that uses the CPU. */
#include <ctftrace.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static int holder_tid, may_crash;

static int holder_sleeps(void) {
  char path[64], line[256] = "";
  snprintf(path, sizeof path, "/proc/self/task/%d/stat",
           __atomic_load_n(&holder_tid, __ATOMIC_SEQ_CST));
  FILE *file = fopen(path, "r");
  if (file && !fgets(line, sizeof line, file))
    abort();
  if (file)
    fclose(file);
  return strstr(line, ") S ") != NULL;
}

static void save(int id) {
  TRACE_SCOPE(job, save);
  if (id == 3 && may_crash)
    abort();
  pthread_mutex_lock(&ledger);
  if (id == 7) {
    __atomic_store_n(&holder_tid, (int)syscall(SYS_gettid), __ATOMIC_SEQ_CST);
    usleep(500000);
  }
  pthread_mutex_unlock(&ledger);
}

static void *job(void *number) {
  int id = (int)(long)number;
  TRACE_BEGIN(job, run, (i32, id, id), (string, queue, id < 7 ? "quick" : "sl\"ow"));
  save(id);
  TRACE_END(job, run, (i32, status, 200), (i32, id, -id));
  return NULL;
}

static __attribute__((noinline)) void think(void) {
  static const int sizes[] = {1, 2, 3};
  TRACE_SCOPE(job, think, (array(i32, 3), sizes, sizes));
  for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
    for (volatile int i = 0; i < 1000000; i++)
      continue;
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "think")) {
    TRACE_ASYNC_BEGIN(job, order, 1, (string, item, "tea"));
    think();
    TRACE_ASYNC_END(job, order, 1, (i32, price, 4));
    return 0;
  }
  may_crash = argc > 1;
  for (long id = 100; id < 120; id++)
    job((void *)-id);
  job((void *)3);
  pthread_t threads[3];
  pthread_create(&threads[0], NULL, job, (void *)7);
  while (!holder_sleeps())
    usleep(1000);
  for (long i = 1; i < 3; i++)
    pthread_create(&threads[i], NULL, job, (void *)(7 + i));
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
}
