/* Calls each kind of allocating function 100 times, fails three times, and leaks nothing. */
#include <cstdlib>
#include <iostream>
#include <new>

static void *volatile block;
static volatile size_t too_much = size_t(-1) / 4;

static __attribute__((noinline)) void allocate() {
  block = calloc(10, 100);
  block = realloc(block, 2000);
  block = reallocarray(block, 3, 1000);
  free(block);
  block = malloc(1);
  free(block);
  void *aligned;
  if (!posix_memalign(&aligned, 64, 20))
    free(block = aligned);
  block = new char[300];
  delete[] static_cast<char *>(block);
}

int main() {
  std::ios::sync_with_stdio(false);
  block = operator new(too_much, std::nothrow);
  for (int i = 0; i < 2; i++)
    try {
      block = i ? operator new(too_much) : operator new[](too_much);
    } catch (const std::bad_alloc &) {
      std::cout << 1.5 << '\n';
    }
  for (int i = 0; i < 100; i++)
    allocate();
}
