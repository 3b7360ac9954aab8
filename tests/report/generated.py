"""Seeded C programs whose true figures are known.

Three threads work in phases. In each, a descriptor or a block belongs to one of them, so what one
thread opens another uses and a third closes. Between phases the program waits for a line on its
standard input. A file's writes all have one size, a prime that no other file has, so a write that
is charged to another file shows. Blocks are whole MiB, far above what libc keeps for itself."""
import random
from collections import Counter

PHASES, THREADS, SLOTS, BLOCKS = 8, 3, 9, 9
PRIMES = [n for n in range(101, 4000) if all(n % d for d in range(2, 64))]

FRAME = """
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
static int fd[%(slots)d], held;
static void *volatile block[%(blocks)d];
static char bytes[4096];
static pthread_barrier_t barrier;
pthread_mutex_t contended = PTHREAD_MUTEX_INITIALIZER;
static void put(int to, int size) { if (write(to, bytes, size) != size) abort(); }
static void noise(int count) { while (count--) { void *volatile p = malloc(8); free(p); } }
static void hold(void) {
  pthread_mutex_lock(&contended);
  __atomic_store_n(&held, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&contended.__data.__lock, __ATOMIC_SEQ_CST) != 2) sched_yield();
  held = 0;
  pthread_mutex_unlock(&contended);
}
static void contend(void) {
  while (!__atomic_load_n(&held, __ATOMIC_SEQ_CST)) sched_yield();
  pthread_mutex_lock(&contended);
  pthread_mutex_unlock(&contended);
}
/* Tells its pid, and takes a line: rules for ctftrace_enable(), or none. */
static void step(void) {
  char line[256] = "";
  int pid = getpid(), size;
  if (write(1, &pid, sizeof pid) < 0 || (size = read(0, line, 255)) < 1) abort();
  line[size - 1] = 0;
  if (*line && ((int (*)(const char *))dlsym(RTLD_DEFAULT, "ctftrace_enable"))(line)) abort();
}
static void meet(void) { pthread_barrier_wait(&barrier); }
static void *first(void *unused) { %(first)s return unused; }
static void *second(void *unused) { %(second)s return unused; }
int main(void) {
  pthread_t threads[2];
  pthread_barrier_init(&barrier, NULL, 3);
  pthread_create(&threads[0], NULL, first, NULL);
  pthread_create(&threads[1], NULL, second, NULL);
  %(main)s
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  step();
}
"""


class Program:
    """`written` and `opens` are by path, `peak` and `leaked` in MiB."""

    def __init__(self, seed: int, folder: str) -> None:
        self.chance = random.Random(seed)
        self.folder = self.cwd = folder
        self.primes: dict[str, int] = {}
        self.written: Counter[str] = Counter()
        self.opens: Counter[str] = Counter()
        self.files: dict[int, str] = {}
        self.blocks: dict[int, int] = {}
        self.peak = self.leaked = self.waits = 0
        self.processes = 1
        code: list[list[str]] = [[] for _ in range(THREADS)]
        for phase in range(PHASES):
            self.add_phase(code, phase)
        self.leaked += sum(self.blocks.values())
        texts = ["\n".join(lines) for lines in code]
        self.source = FRAME % {"slots": SLOTS, "blocks": BLOCKS, "main": texts[0],
                               "first": texts[1], "second": texts[2]}

    def add_phase(self, code: list[list[str]], phase: int) -> None:
        chance = self.chance
        slots, blocks = chance.sample(range(SLOTS), SLOTS), chance.sample(range(BLOCKS), BLOCKS)
        for thread, lines in enumerate(code):
            work = [self.use_file(slots[thread::THREADS]) for _ in range(chance.randrange(4, 30))]
            # A phase only allocates or only frees, so the peak does not depend on the threads' order.
            for other in (*(self.use_block(block, phase % 2) for block in blocks[thread::THREADS]),
                          f"noise({chance.choice((0, 0, 50, 9000))});"):
                work.insert(chance.randrange(len(work) + 1), other)
            lines += ["meet();", *work]
        self.peak = max(self.peak, sum(self.blocks.values()))
        if chance.random() < 0.5:
            holder, waiter = chance.sample(code, 2)
            holder.append("hold();")
            waiter.append("contend();")
            self.waits += 1
        for lines in code:
            lines.append("meet();")
        if chance.random() < 0.4:
            code[0].append(self.fork())
        if chance.random() < 0.4:
            self.cwd = f"{self.folder}/in{phase}"
            code[0].append(f'mkdir("{self.cwd}", 0700); if (chdir("{self.cwd}")) abort();')
        code[0].append("step();")

    def use_file(self, slots: list[int]) -> str:
        slot, other = self.chance.sample(slots, 2)
        choice = self.chance.random()
        if slot not in self.files:
            # Some names need several cells of the tracer's table.
            name = f"file{self.chance.randrange(12)}" + "x" * self.chance.choice((0, 0, 0, 200))
            path = self.files[slot] = f"{self.cwd}/{name}"
            self.primes.setdefault(path, PRIMES[len(self.primes)])
            self.opens[path] += 1
            return f'fd[{slot}] = open("{name}", O_WRONLY | O_CREAT | O_APPEND, 0600);'
        if choice < 0.25:
            del self.files[slot]
            return f"close(fd[{slot}]);"
        if choice < 0.4:
            call = (f"dup2(fd[{slot}], fd[{other}]);" if other in self.files
                    else f"fd[{other}] = dup(fd[{slot}]);")
            self.files[other] = self.files[slot]
            return call
        return self.write(slot)

    def write(self, slot: int) -> str:
        path = self.files[slot]
        self.written[path] += self.primes[path]
        return f"put(fd[{slot}], {self.primes[path]});"

    def use_block(self, block: int, frees: int) -> str:
        if frees and block in self.blocks and self.chance.random() < 0.8:
            del self.blocks[block]
            return f"free(block[{block}]);"
        if not frees and block not in self.blocks:
            self.blocks[block] = self.chance.randrange(1, 9)
            return f"block[{block}] = malloc({self.blocks[block]} << 20);"
        return ""

    def fork(self) -> str:
        size = self.chance.randrange(1, 9)
        self.processes += 1
        self.leaked += size
        self.peak = max(self.peak, sum(self.blocks.values()) + size)
        writes = " ".join(self.write(slot) for slot in self.files)
        return (f"if (!fork()) {{ noise({self.chance.choice((0, 9000))}); {writes} "
                f"block[0] = malloc({size} << 20); _exit(0); }} wait(NULL);")
