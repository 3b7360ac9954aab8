/* The calls through syscall() that need no more than an event, or a name for a descriptor. */
#pragma once

/* Makes any system call, and records it if libc's function for it would give an event. */
long traced_raw_call(long number, const long arguments[6], const void *caller);
