/* Keeps its capabilities across setuid and then changes group, as setpriv does. */
#include "host.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(void) {
  if (geteuid())
    return skip("needs root");
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2];
  mark(10);
  CHECK(!prctl(PR_SET_KEEPCAPS, 1) && !setresuid(65534, 65534, 65534));
  CHECK(!syscall(SYS_capget, &header, sets));
  sets[0].effective = sets[0].permitted;
  CHECK(!syscall(SYS_capset, &header, sets));
  CHECK(!setresgid(65534, 65534, 65534) && !setgroups(0, NULL));
  mark(10);
  return report(20);
}
