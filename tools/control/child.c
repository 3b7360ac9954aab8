/* Runs the command, passes signals on to it, and adopts the daemons that it leaves. */
#include "tools/control/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format/environment.h"
#include "libctftrace/session/bad_ends.h"
#include "libctftrace/session/requests.h"
#include "tools/control/program.h"
#include "tools/util/message.h"

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

static struct wakeup *volatile wake_up;
static volatile sig_atomic_t command_pid, stop_signal, late_stop;

static void on_signal(int signal, siginfo_t *info, void *context) {
  (void)context;
  int saved_errno = errno;
  /* What the terminal sends reaches the command by itself, but for a hang-up, which goes to the
   * session's leader. What the command sends to its own group has reached it too. */
  bool from_terminal =
      info->si_code > 0 && signal != SIGALRM && !(signal == SIGHUP && getsid(0) == getpid());
  if (signal != SIGCHLD && command_pid && !from_terminal && info->si_pid != command_pid)
    kill(command_pid, signal);
  if (signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM) {
    stop_signal = signal;
    late_stop = !command_pid;
  }
  if (wake_up)
    wakeup_post(wake_up);
  errno = saved_errno;
}

static void add_preload(const char *preload) {
  const char *others = getenv("LD_PRELOAD");
  if (!others || !*others)
    setenv("LD_PRELOAD", preload, 1);
  else if (!strstr(others, PRELOAD_NAME))
    setenv("LD_PRELOAD", formatted("%s:%s", preload, others), 1);
}

static _Noreturn void exec_command(const char *path, char **argv, int report_fd) {
  execvp(path, argv); /* It has a slash; execvp also runs a script that has no first line. */
  int error = errno;
  complain("%s: %s", argv[0], error == ENOENT ? "its interpreter is missing" : strerror(error));
  _exit(write(report_fd, "", 1) == 1 && error == ENOENT ? 127 : 126);
}

/* A pipe's other end must see it close when the command closes it, not when we end. */
static void release_pipes(void) {
  int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (null < 0)
    return;
  dup2(null, STDIN_FILENO);
  dup2(null, STDOUT_FILENO);
  if (null > STDERR_FILENO)
    close(null);
}

static void become_supervisor(void) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigfillset(&action.sa_mask);
  sigaction(SIGCHLD, &action, NULL);
  for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
    sigaction(passed_on[i], &action, NULL);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
    sigaction(signal, &action, NULL);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGTTOU, SIG_IGN);
  release_pipes();
}

void child_start(struct child *child, const char *path, char **argv, const char *preload,
                 const char *recording, struct page *page) {
  sigset_t all, mask;
  int report[2];
  char failed;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &mask);
  void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
  bool adopts = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 || getpid() == 1;
  *child =
      (struct child){.pid = pipe2(report, O_CLOEXEC) ? -1 : fork(), .page = page, .adopts = adopts};
  if (child->pid < 0) {
    complain("cannot start %s: %s", argv[0], strerror(errno));
    *child = (struct child){
        .status = W_EXITCODE(EXIT_FAILED, 0), .ended = true, .failed_to_start = true};
    return;
  }
  if (child->pid == 0) {
    if (preload)
      add_preload(preload);
    setenv(RECORDING_VARIABLE, recording, 1);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    exec_command(path, argv, report[1]);
  }
  close(report[1]);
  child->failed_to_start = read(report[0], &failed, 1) == 1;
  close(report[0]);
  wake_up = &page->wakeup;
  command_pid = child->pid;
  become_supervisor();
  sigprocmask(SIG_UNBLOCK, &all, NULL);
}

enum child_state child_poll(struct child *child) {
  int status;
  pid_t pid;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    bad_ends_note(&child->page->bad_ends, pid, status);
    if (pid == child->pid) {
      command_pid = 0;
      child->status = status;
      child->ended = true;
      child->ended_ns = monotonic_ns();
      /* A daemon's starter may live through a reload, but not through the signal that ended it. */
      child->interrupted = stop_signal && (stop_signal != SIGHUP || WIFSIGNALED(status));
    }
  }
  if (pid < 0 && errno == ECHILD && (child->adopts || child->failed_to_start))
    return CHILD_ALL_ENDED;
  if (!child->ended)
    return CHILD_RUNNING;
  /* The others of an interrupted command get a moment to end too. */
  bool gives_up =
      late_stop || (child->interrupted && monotonic_ns() - child->ended_ns > SECOND / 2);
  return gives_up ? CHILD_GIVEN_UP : CHILD_LEFT_OTHERS;
}

bool stop_is_requested(void) {
  return late_stop || stop_signal == SIGTERM;
}

int child_exit_alike(const struct child *child) {
  wake_up = NULL;
  if (!WIFSIGNALED(child->status))
    return WEXITSTATUS(child->status);
  /* A core of ours would overwrite the command's. */
  prctl(PR_SET_DUMPABLE, 0);
  signal(WTERMSIG(child->status), SIG_DFL);
  raise(WTERMSIG(child->status));
  return 128 + WTERMSIG(child->status);
}
