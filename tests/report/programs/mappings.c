/* Anonymous mappings with known figures. The first argument picks what it does. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef RAW
#include <sys/syscall.h>
#ifdef __s390__
#define mmap(at, ...) (char *)syscall(SYS_mmap, (long[]){(long)(at), __VA_ARGS__})
#elif defined(SYS_mmap2)
#define mmap(...) (char *)syscall(SYS_mmap2, __VA_ARGS__)
#else
#define mmap(at, size, prot, flags, fd, offset) \
  (char *)syscall(SYS_mmap, at, size, prot, flags, fd, 0L)
#endif
#define mremap(at, old, size, ...) \
  (char *)syscall(SYS_mremap, at, (size_t)(old), (size_t)(size), __VA_ARGS__)
#define munmap(at, size) syscall(SYS_munmap, at, (size_t)(size))
#endif

enum { UNIT = 65536, UNITS = 64 };

static char *volatile sink;

#define SITE(name)                                                                 \
  static __attribute__((noipa)) char *name(char *at, size_t units) {               \
    return sink = mmap(at, units * UNIT, PROT_READ | PROT_WRITE,                   \
                       MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0); \
  }
SITE(freed)
SITE(holed)
SITE(covered)
SITE(covering)
SITE(grown)
SITE(shrunk)
SITE(in_child)

static void map_file(char *at, size_t units) {
  int fd = open("/proc/self/exe", O_RDONLY);
  sink = mmap(at, units * UNIT, PROT_READ, MAP_PRIVATE | (at ? MAP_FIXED : 0), fd, 0);
  close(fd);
}

static void each_way(void) {
  munmap(freed(NULL, 5), 5 * UNIT - 100);
  char *block = holed(NULL, 10);
  munmap(block, UNIT);
  munmap(block + 4 * UNIT, 2 * UNIT);
  munmap(block + 2 * UNIT + 1, UNIT); /* It fails. */
  block = covered(NULL, 10);
  covering(block + UNIT, 3);
  map_file(block + 8 * UNIT, 1);
  sink = mremap(grown(NULL, 2), 2 * UNIT, 40 * UNIT, MREMAP_MAYMOVE);
  sink = mremap(shrunk(NULL, 8), 8 * UNIT, 3 * UNIT, 0);
  map_file(NULL, 1);
  sink = mremap(sink, UNIT, 2 * UNIT, MREMAP_MAYMOVE);
  if (!fork()) {
    munmap(block, 10 * UNIT);
    in_child(NULL, 4);
    _exit(0);
  }
  wait(NULL);
}

/* Changes one stretch at random, and prints the units that each of two sites has left. */
static void at_random(unsigned seed) {
  char *base = covered(NULL, UNITS), owners[UNITS] = {0};
  for (int i = 0; i < 3000; i++) {
    int at = rand_r(&seed) % UNITS, units = 1 + rand_r(&seed) % 6, to = rand_r(&seed) % UNITS;
    units = at + units > UNITS ? UNITS - at : units;
    int way = rand_r(&seed) % 4;
    if (way < 2)
      (way ? covering : covered)(base + at * UNIT, units);
    else if (way == 2)
      map_file(base + at * UNIT, units);
    if (way < 3) {
      memset(owners + at, way, units);
    } else if (to != at) {
      sink = mremap(base + at * UNIT, UNIT, UNIT, MREMAP_MAYMOVE | MREMAP_FIXED, base + to * UNIT);
      owners[to] = owners[at];
      owners[at] = 2;
      map_file(base + at * UNIT, 1);
    }
  }
  int left[3] = {0};
  for (int i = 0; i < UNITS; i++)
    left[(int)owners[i]]++;
  printf("%d %d\n", left[0], left[1]);
}

static void *move_and_free(void *unused) {
  for (int i = 0; i < 3000; i++)
    munmap(mremap(freed(NULL, 1), UNIT, 3 * UNIT, MREMAP_MAYMOVE), 3 * UNIT);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t threads[4];
  if (argc > 2) {
    at_random(atoi(argv[2]));
  } else if (!strcmp(argv[1], "threads")) {
    for (int i = 0; i < 4; i++)
      pthread_create(&threads[i], NULL, move_and_free, NULL);
    for (int i = 0; i < 4; i++)
      pthread_join(threads[i], NULL);
  } else {
    each_way();
  }
  for (int i = 0; i < 5000; i++)
    (void)!access("/", F_OK);
  sink = malloc(50 << 20);
  if (!strcmp(argv[1], "kill"))
    raise(SIGKILL);
  if (!strcmp(argv[1], "exec"))
    execlp("true", "true", NULL);
  return 0;
}
