/* What the programs of these tests share. A mark is an event whose stack a test looks up by number:
 * an allocation under the preload library, or with -DLINKED an event of the program's own. */
#ifndef TESTS_STACKS_PROGRAMS_MARK_H
#define TESTS_STACKS_PROGRAMS_MARK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LINKED
#include <ctftrace.h>
#define MARK(number) TRACE_INSTANT(test, mark, (u32, size, 77000 + (number)))
#else
#define MARK(number)                                 \
  do {                                               \
    void *volatile block = malloc(77000 + (number)); \
    free(block);                                     \
  } while (0)
#endif

/* A function that keeps a frame and a name of its own; KEEP_FRAME() rules out a tail call. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

#define CHECK(test) \
  ((test) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #test), exit(1)))

struct scene {
  const char *name;
  void (*play)(char **arguments);
};

/* Plays the scene that the first argument names. */
#define MAIN(...)                                               \
  int main(int argc, char **argv) {                             \
    static const struct scene scenes[] = {__VA_ARGS__};         \
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) \
      if (argc > 1 && !strcmp(argv[1], scenes[i].name)) {       \
        scenes[i].play(argv + 2);                               \
        return 0;                                               \
      }                                                         \
    return 2;                                                   \
  }
#define SCENE(name) \
  { #name, name }

#endif
