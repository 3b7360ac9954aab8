/* How `ctftrace enable --cpu` asks a process for a rate, and what the process may answer. */
#pragma once

/* The bits of `cpu_asked`, in a buffer's header and in the page. All zeros is no request. */
enum {
  CPU_ASKED_HZ = 0x3ff,
  CPU_ASKED_OF_ALL = 0x400, /* Programs that start later in the recording take this rate too. */
  CPU_ASKED = 0x800,
};

enum cpu_obstacle {
  OBSTACLE_NONE,
  OBSTACLE_KERNEL,
  OBSTACLE_SECCOMP,
  OBSTACLE_CHECKER,
  OBSTACLE_TLS,
  OBSTACLE_SIGNAL,
  OBSTACLE_RESOURCES,
};

static inline const char *cpu_obstacle_text(unsigned obstacle) {
  switch (obstacle) {
  case OBSTACLE_KERNEL:
    return "on this kernel a sample could interrupt a system call; it takes Linux 5.10 on x86, or "
           "5.16 on arm64";
  case OBSTACLE_SECCOMP:
    return "a seccomp filter forbids system calls that sampling needs; allow those for signals and "
           "timers";
  case OBSTACLE_CHECKER:
    return "Valgrind and ThreadSanitizer must see every signal handler; run without them";
  case OBSTACLE_TLS:
    return "libctftrace was loaded where static TLS had run out; link or preload it";
  case OBSTACLE_SIGNAL:
    return "the program handles signal 32 itself, which sampling needs";
  default:
    return "there is no timer or memory to be had; see `ulimit -i` and `ulimit -v`";
  }
}
