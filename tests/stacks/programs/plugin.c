/* A plugin whose function is called NAME and has a frame of SIZE bytes. Builds that differ only in
 * these have the same layout, and so the same return addresses. */
#include <dlfcn.h>

#include "mark.h"

#ifndef NAME
#define NAME inner
#define SIZE 200
#endif

static FRAME void NAME(void (*back)(int), int number) {
  char bytes[SIZE];
  __asm__ volatile("" ::"r"(bytes));
  back(number);
  KEEP_FRAME();
}

void enter(void (*back)(int), int number);
void enter(void (*back)(int), int number) {
  NAME(back, number);
  KEEP_FRAME();
}

void *open_from_plugin(const char *name);
void *open_from_plugin(const char *name) {
  void *volatile handle = dlopen(name, RTLD_NOW);
  return handle;
}

#ifdef MARK_AT_LOAD
__attribute__((constructor)) static void at_load(void) {
  MARK(9);
  KEEP_FRAME();
}
#endif
