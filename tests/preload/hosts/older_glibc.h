/* What hosts call, and older versions of glibc lack. They make the system calls themselves there. */
#include <malloc.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

#if !__GLIBC_PREREQ(2, 34)
#define close_range(first, last, flags) syscall(436, first, last, flags)
#define closefrom(first) close_range(first, ~0U, 0)
#define _Fork() syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
#endif
