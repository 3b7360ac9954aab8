// Heaps with known figures, for the sampler. The first argument picks one.
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

#define SITE extern "C" __attribute__((noinline, noclone))

enum { COUNT = 40000, SIZE = 256 };
static void *volatile sink;
static volatile size_t too_much = SIZE_MAX / 2;

struct alignas(64) Aligned {
  char bytes[SIZE];
};

// Each makes COUNT blocks of SIZE bytes, and frees every other one.
#define WAYS(X)                                                           \
  X(malloc, block = malloc(SIZE), free(block))                            \
  X(calloc, block = calloc(SIZE / 4, 4), free(block))                     \
  X(realloc, block = realloc(sink = NULL, SIZE), free(block))             \
  X(reallocarray, block = reallocarray(NULL, 4, SIZE / 4), free(block))   \
  X(posix_memalign, (void)!posix_memalign(&block, 64, SIZE), free(block)) \
  X(aligned_alloc, block = aligned_alloc(64, SIZE), free(block))          \
  X(memalign, block = memalign(64, SIZE), free(block))                    \
  X(new, block = operator new(SIZE), operator delete(block))              \
  X(new_array, block = new char[SIZE], delete[](char *) block)            \
  X(new_aligned, block = new Aligned, delete (Aligned *)block)

#define DEFINE(name, make, release)   \
  SITE void by_##name() {             \
    for (int i = 0; i < COUNT; i++) { \
      void *block;                    \
      make;                           \
      sink = block;                   \
      if (i % 2)                      \
        release;                      \
    }                                 \
  }
WAYS(DEFINE)

SITE void *first_size() {
  void *block = malloc(1 << 20);
  sink = block;
  return block;
}

SITE void second_size(void *block) {
  sink = realloc(block, 3 << 20);
}

SITE void keep_old(int count) {
  while (count--)
    sink = malloc(SIZE);
}

SITE void keep_new(int count) {
  while (count--)
    sink = malloc(2 * SIZE);
}

SITE void churn() {
  for (int i = 0; i < COUNT; i++)
    free(sink = malloc(SIZE));
}

// Threads free one another's blocks.
SITE void swap_blocks() {
  static void *shelf[1024];
  for (unsigned i = 0; i < COUNT; i++) {
    void *block = realloc(malloc(SIZE), 2 * SIZE);
    free(__atomic_exchange_n(&shelf[i * 7 % 1024], block, __ATOMIC_ACQ_REL));
  }
  for (void *&place : shelf)
    free(__atomic_exchange_n(&place, nullptr, __ATOMIC_ACQ_REL));
}

static void await_line() {
  char byte;
  if (write(1, "ready\n", 6) != 6 || read(0, &byte, 1) != 1)
    exit(1);
}

int main(int, char **argv) {
  auto is = [&](const char *name) { return !strcmp(argv[1], name); };
#define CALL(name, make, release) by_##name();
  if (is("ways")) {
    WAYS(CALL)
  } else if (is("resize")) {
    second_size(first_size());
    sink = realloc(first_size(), too_much);
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): glibc frees the block. */
    sink = realloc(first_size(), 0);
    sink = reallocarray(first_size(), 0, 0);
  } else if (is("threads")) {
    std::vector<std::thread> threads(4);
    for (auto &thread : threads)
      thread = std::thread(swap_blocks);
    for (auto &thread : threads)
      thread.join();
  } else if (is("forks")) {
    void *inherited = first_size();
    for (int i = 0; i < 200; i++) {
      if (!fork()) {
        free(inherited);
        keep_new(1);
        _exit(0);
      }
      wait(NULL);
    }
  } else if (is("many")) {
    keep_old(300000);
  } else if (is("service")) {
    keep_old(COUNT);
    churn();
    await_line();
    keep_new(COUNT);
    churn();
    await_line();
  } else {
    keep_old(COUNT);
    churn();
    if (is("kill"))
      raise(SIGKILL);
    if (is("exec"))
      execlp("true", "true", nullptr);
  }
  return 0;
}
