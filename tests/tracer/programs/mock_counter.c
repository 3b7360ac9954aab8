/* Runs a command whose cycle counter starts again from 0 whenever it raises SIGWINCH. Each read of
 * the counter traps to this program. The kernel's clocks, which read it in order, stay right. */
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t zero;

static int read_counter(pid_t thread) {
  struct user_regs_struct registers;
  ptrace(PTRACE_GETREGS, thread, NULL, &registers);
  uint64_t code = ptrace(PTRACE_PEEKTEXT, thread, registers.rip - 3, NULL);
  int is_rdtscp = (code >> 24 & 0xffffff) == 0xf9010f,
      follows_lfence = (code & 0xffffff) == 0xe8ae0f;
  if (!is_rdtscp && (code >> 24 & 0xffff) != 0x310f)
    return 0;
  uint64_t cycles = __builtin_ia32_rdtsc() - (is_rdtscp || follows_lfence ? 0 : zero);
  registers.rax = (uint32_t)cycles;
  registers.rdx = cycles >> 32;
  registers.rip += 2 + is_rdtscp;
  return !ptrace(PTRACE_SETREGS, thread, NULL, &registers);
}

int main(int argc, char **argv) {
  pid_t child = argc > 1 ? fork() : -1, thread;
  if (!child) {
    raise(SIGSTOP);
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    execv(argv[1], argv + 1);
    _exit(127);
  }
  int status, result = 1;
  waitpid(child, &status, WUNTRACED);
  if (ptrace(PTRACE_SEIZE, child, NULL,
             PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL))
    return 1;
  kill(child, SIGCONT);
  while ((thread = waitpid(-1, &status, __WALL)) > 0) {
    long signal = WIFSTOPPED(status) && !(status >> 16) ? WSTOPSIG(status) : 0;
    if (thread == child && !WIFSTOPPED(status))
      result = status != 0;
    if (signal == SIGWINCH)
      zero = __builtin_ia32_rdtsc();
    ptrace(PTRACE_CONT, thread, NULL, signal == SIGSEGV && read_counter(thread) ? 0 : signal);
  }
  return result;
}
