/* Allocates in known amounts at known sites, and uses nothing else that allocates. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void

static void *volatile held[100];
static const char *volatile word = "eleven byte";

SITE churn(long rounds) {
  for (long i = 0; i < rounds; i++) {
    held[0] = malloc(64);
    free(held[0]);
  }
}

SITE hoard(void) {
  for (int i = 0; i < 100; i++)
    held[i] = calloc(10, 1000);
  for (int i = 0; i < 100; i++)
    free(held[i]);
}

SITE grow(void) {
  held[0] = NULL;
  for (int size = 100; size <= 500; size += 100)
    held[0] = realloc(held[0], size);
  free(held[0]);
}

__attribute__((always_inline)) static inline void inlined_leak(int i) {
  held[i] = malloc(300); /* the leaking line */
}

SITE leak(void) {
  for (volatile int i = 0; i < 7; i++)
    inlined_leak(i); /* the inlining line */
}

SITE copy(void) {
  held[0] = strdup(word);
}

SITE leak_in_child(void) {
  free(held[1]); /* The parent's, which this process never allocated. */
  held[1] = malloc(5000);
}

int main(int argc, char **argv) {
  churn(argc > 1 ? atol(argv[1]) : 1000);
  hoard();
  grow();
  leak();
  copy();
  if (fork() == 0) {
    leak_in_child();
    _exit(7);
  }
  return wait(NULL) < 0;
}
