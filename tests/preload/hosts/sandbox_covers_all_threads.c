/* Gives up rights in its only thread, and checks that no other thread of the process has kept them.
 * The argument picks the way. */
#include "host.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

int main(int argc, char **argv) {
  enum { LANDLOCK_RESTRICT_SELF = 446 };
  struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct none[2] = {0};
  const char *way = argc > 1 ? argv[1] : "seccomp";
  mark(10);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  if (!strcmp(way, "seccomp"))
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0);
  else if (!strcmp(way, "capset"))
    CHECK(syscall(SYS_capset, &header, none) == 0);
  /* The calls below may fail or change nothing: the tracer acts before it knows the result. */
  else if (!strcmp(way, "setfsgid"))
    setfsgid(getegid());
  else if (!strcmp(way, "setgroups"))
    syscall(SYS_setgroups, 0, NULL);
  else
    syscall(LANDLOCK_RESTRICT_SELF, -1, 0);
  check_one_thread();
  mark(10);
  return report(20);
}
