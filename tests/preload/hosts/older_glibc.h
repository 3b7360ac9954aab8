/* What hosts call and older versions of glibc lack. There they make the system calls. */
#include <elf.h>
#include <malloc.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

#if !__GLIBC_PREREQ(2, 34)
#define close_range(first, last, flags) syscall(436, first, last, flags)
#define closefrom(first) close_range(first, ~0U, 0)
#define execveat(...) syscall(SYS_execveat, __VA_ARGS__)
#define _Fork() syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
#define least_signal_stack() (getauxval(AT_MINSIGSTKSZ) ?: MINSIGSTKSZ)
#else
#define least_signal_stack() sysconf(_SC_MINSIGSTKSZ)
#endif
