/* Makes marks on stacks of every shape. */
#include <alloca.h>
#include <dirent.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "mark.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static FRAME void leaf(int number) {
  MARK(number);
  KEEP_FRAME();
}

static FRAME void variable_size(int number) {
  char *bytes = alloca(100 + number);
  __asm__ volatile("" ::"r"(bytes));
  leaf(number);
  KEEP_FRAME();
}

static FRAME void realigned(int number) {
  char aligned[20000] __attribute__((aligned(256))), *bytes = alloca(100 + number);
  __asm__ volatile("" ::"r"(bytes), "r"(aligned));
  variable_size(number);
  KEEP_FRAME();
}

static FRAME void shapes(char **arguments) {
  for (volatile int i = 0; i < 100; i++)
    realigned(1);
  KEEP_FRAME();
}

static FRAME void recurse(int depth) {
  depth ? recurse(depth - 1) : leaf(1);
  KEEP_FRAME();
}

static FRAME void deep(char **arguments) {
  recurse(1000);
}

/* Above a guard page, with the page after it unmapped. */
static char *guarded_stack(size_t size) {
  size_t page = getpagesize();
  char *pages = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED && mprotect(pages + page, size, PROT_READ | PROT_WRITE) == 0);
  return pages + page;
}

static FRAME void handler(int signal) {
  leaf(1);
  KEEP_FRAME();
}

/* The handler has 3 KB beyond what the kernel takes, and makes the process's first stack. */
static FRAME void small_signal_stack(char **arguments) {
  size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 4096) + 3072;
  stack_t stack = {.ss_sp = guarded_stack(64 << 10), .ss_size = size};
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  void *volatile block = malloc(1);
  free(block);
  CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  KEEP_FRAME();
}

static FRAME void *worker(void *unused) {
  volatile char used[6000];
  used[0] = 1;
  leaf(used[0]);
  KEEP_FRAME();
  return NULL;
}

static void small_thread(char **arguments) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  CHECK(pthread_create(&thread, &attributes, worker, NULL) == 0);
  pthread_join(thread, NULL);
}

static FRAME void coroutine(void) {
  realigned(1);
  KEEP_FRAME();
}

static void on_new_stack(void (*function)(void), size_t size) {
  static ucontext_t outside, inside;
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = guarded_stack(size), .ss_size = size};
  inside.uc_link = &outside;
  makecontext(&inside, function, 0);
  CHECK(swapcontext(&outside, &inside) == 0);
  munmap(inside.uc_stack.ss_sp, size);
}

static void coroutines(char **arguments) {
  for (size_t size = 256 << 10; size >= 64 << 10; size /= 2)
    on_new_stack(coroutine, size);
}

#ifdef __x86_64__
/* Both call leaf(number) with `fp` in the frame pointer. The tables of the first say that the frame
 * is found from it; the second is copied to memory that belongs to no object. */
typedef void crooked(int number, uintptr_t fp, void (*function)(int));
crooked wrong_tables;
extern const char generated[], generated_end[];
__asm__(".text\n .type wrong_tables, @function\n"
        "wrong_tables: .cfi_startproc; push %rbp; mov %rsi, %rbp; .cfi_def_cfa rbp, 16\n"
        ".cfi_offset rbp, -16; call *%rdx; pop %rbp; ret; .cfi_endproc\n"
        ".size wrong_tables, . - wrong_tables\n"
        "generated: push %rbp; mov %rsp, %rbp; test %rsi, %rsi; cmovnz %rsi, %rbp; call *%rdx\n"
        "pop %rbp; ret; generated_end:");

static crooked *generate(void) {
  void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(code != MAP_FAILED);
  memcpy(code, generated, generated_end - generated);
  CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
  return (crooked *)code;
}

static FRAME void through_generated(char **arguments) {
  generate()(1, 0, leaf);
  KEEP_FRAME();
}

static void lead_astray(void) {
  crooked *functions[] = {wrong_tables, generate()};
  uintptr_t noise[64], here = (uintptr_t)noise;
  for (int round = 0; round < 300; round++) {
    for (int i = 0; i < 64; i++) {
      uintptr_t kinds[] = {here + random() % 64 * 8, here + random() % 30000,
                           (uintptr_t)leaf + random() % 2000, (uintptr_t)random() * random(),
                           -(random() % 64)};
      noise[i] = kinds[random() % 5];
    }
    functions[round % 2](1, noise[0] & -(uintptr_t)(round % 3 ? 8 : 1), leaf);
  }
}

static void bad_frames(char **arguments) {
  lead_astray();
  for (size_t size = 256 << 10; size >= 64 << 10; size /= 2)
    on_new_stack(lead_astray, size);
}
#define CROOKED_SCENES SCENE(through_generated), SCENE(bad_frames)
#else
#define CROOKED_SCENES
#endif

static FRAME void forked(char **arguments) {
  for (volatile int round = 0; round < 2; round++) {
    leaf(1);
    if (round == 0 && fork() > 0) {
      CHECK(wait(NULL) > 0);
      break;
    }
  }
  KEEP_FRAME();
}

#define ALLOW(call)                                      \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static FRAME void sandboxed(char **arguments) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)), ALLOW(brk),
      ALLOW(exit_group), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  leaf(1);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  variable_size(2);
  realigned(3);
  _exit(0);
}

static void descriptors(char **arguments) {
  realigned(1);
  DIR *list = opendir("/proc/self/fd");
  CHECK(list);
  for (struct dirent *entry; (entry = readdir(list));)
    puts(entry->d_name);
  closedir(list);
}

static FRAME void branch(unsigned path, int depth) {
#define WAY(n)                   \
  case n:                        \
    branch(path / 8, depth - 1); \
    __asm__ volatile("# " #n);   \
    break;
  switch (depth ? path % 8 : 8) {
    WAY(0) WAY(1) WAY(2) WAY(3) WAY(4) WAY(5) WAY(6) WAY(7) default : leaf(0);
  }
  KEEP_FRAME();
}

static FRAME void too_many(char **arguments) {
  for (volatile int round = 0; round < 2; round++) {
    variable_size(1);
    for (unsigned path = 0; round == 0 && path < 200000; path++)
      branch(path, 6);
  }
  realigned(2);
  KEEP_FRAME();
}

static FRAME void call_nothing(char **arguments) {
  static void (*volatile nothing)(void);
  leaf(1);
  nothing(); // NOLINT(clang-analyzer-core.CallAndMessage)
  KEEP_FRAME();
}

MAIN(SCENE(shapes), SCENE(deep), SCENE(small_signal_stack), SCENE(small_thread), SCENE(coroutines),
     SCENE(forked), SCENE(sandboxed), SCENE(descriptors), SCENE(too_many), SCENE(call_nothing),
     CROOKED_SCENES)
