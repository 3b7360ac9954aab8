/* Many writers whose events overlap in time, and whose values follow from their numbers.
 *
 *   crowd processes|threads AT-ONCE ROUNDS EVENTS [GAP-IN-MICROSECONDS [LARGE-BYTES]]
 *
 * The writers of a round each write half of their events, wait until all have, and after the gap
 * write the others, and perhaps a large one. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "events.h"

#define WHO (u32, writer), (u32, n), (u32, own_pid), (u32, own_tid), (u64, wall_ns)
#define EVENT(...) TRACE_EVENT(__VA_ARGS__)
EVENT(crowd, plain, WHO);
EVENT(crowd, text, WHO, (string, text), (ubits(3), bits), (optional(u16), maybe));
EVENT(crowd, list, WHO, (sequence(u16), items), (u8, last));
EVENT(crowd, padded, WHO, (string, text), (aligned(u64, 8), wide), (u8, last));
EVENT(crowd, deep, WHO);

static pthread_barrier_t *halfway;
static long events, gap_us, large_size;

__attribute__((noinline)) static void write_event(uint32_t writer, uint32_t n) {
  static const uint16_t items[] = {10, 11, 12, 13, 14, 15};
  uint32_t pid = getpid(), tid = syscall(SYS_gettid), size = (writer + n) % 7;
  const char *text =
      &"abcdefg"[6 - size]; /* For an empty one, Babeltrace 2.0 shows the one before. */
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  uint64_t ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
  switch ((writer + n) % 5) {
  case 0:
    TRACE(crowd, plain, writer, n, pid, tid, ns);
    break;
  case 1:
    TRACE(crowd, text, writer, n, pid, tid, ns, text, size, size % 2 ? items + size : NULL);
    break;
  case 2:
    TRACE(crowd, list, writer, n, pid, tid, ns, items, size, size);
    break;
  case 3:
    TRACE(crowd, padded, writer, n, pid, tid, ns, text, (uint64_t)writer << 32, size);
    break;
  default:
    TRACE(crowd, deep, writer, n, pid, tid, ns);
  }
}

static void *write_all(void *writer) {
  for (long n = 0; n < events; n++) {
    if (n == events / 2) {
      pthread_barrier_wait(halfway);
      usleep(gap_us);
    }
    write_event((uintptr_t)writer, n);
  }
  static const char zeros[65536];
  if (large_size)
    TRACE_INSTANT(crowd, large, (bytes, data, zeros, large_size));
  return NULL;
}

static void run_processes(uintptr_t first, long count) {
  for (long i = 0; i < count; i++) {
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (!pid) {
      write_all((void *)(first + i));
      exit(0);
    }
  }
  for (int status; count--;)
    CHECK(wait(&status) > 0 && !status);
}

static void run_threads(uintptr_t first, long count) {
  pthread_t *threads = calloc(count, sizeof *threads);
  pthread_attr_t small;
  CHECK(threads && !pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 256 * 1024));
  for (long i = 0; i < count; i++)
    CHECK(!pthread_create(&threads[i], &small, write_all, (void *)(first + i)));
  while (count--)
    pthread_join(threads[count], NULL);
  free(threads);
}

int main(int argc, char **argv) {
  CHECK(argc >= 5);
  long at_once = strtol(argv[2], NULL, 10), rounds = strtol(argv[3], NULL, 10);
  events = strtol(argv[4], NULL, 10);
  gap_us = argc > 5 ? strtol(argv[5], NULL, 10) : 0;
  large_size = argc > 6 ? strtol(argv[6], NULL, 10) : 0;
  pthread_barrierattr_t shared;
  halfway = mmap(NULL, sizeof *halfway, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(halfway != MAP_FAILED && !pthread_barrierattr_init(&shared) &&
        !pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED) &&
        !pthread_barrier_init(halfway, &shared, at_once));
  for (long round = 0; round < rounds; round++)
    (strcmp(argv[1], "threads") ? run_processes : run_threads)(round * at_once, at_once);
  return 0;
}
