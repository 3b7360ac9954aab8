lib_LTLIBRARIES += preload/libctfpreload.la
preload_libctfpreload_la_SOURCES = \
  preload/confinement.c preload/confinement.h \
  preload/cxx.c \
  preload/descriptors.c \
  preload/dl.c \
  preload/exec.c \
  preload/exits.c \
  preload/forks.c \
  preload/functions.c \
  preload/inherited.c \
  preload/io.h \
  preload/locks.c \
  preload/memory.c preload/memory.h \
  preload/memory_lock.c \
  preload/paths.c \
  preload/processes.h \
  preload/signals.c \
  preload/sockets.c \
  preload/spawn.c \
  preload/stream_buffers.c \
  preload/streams.c preload/streams.h \
  preload/syscall.c \
  preload/threads.c \
  preload/transfers.c \
  preload/vfork.c \
  preload/children/environment.c preload/children/environment.h \
  preload/children/program.c preload/children/program.h \
  preload/support/guest.c preload/support/guest.h \
  preload/support/objects.c preload/support/objects.h \
  preload/support/plugins.c preload/support/plugins.h \
  preload/support/relocated.c preload/support/relocated.h \
  preload/support/sanitizers.c \
  preload/support/wrap.c preload/support/wrap.h

# Cancellation and exceptions unwind through wrappers. Without a PLT nothing is bound lazily, which
# would take kilobytes of a signal handler's stack.
preload_libctfpreload_la_CFLAGS = $(AM_CFLAGS) -fasynchronous-unwind-tables -fno-plt
preload_libctfpreload_la_LIBADD = libctftrace/libctftrace.la libctftrace/libbase.la
preload_libctfpreload_la_LDFLAGS = -avoid-version -Wl,-z,now,-z,nodelete,--gc-sections \
  -Wl,--version-script=preload/versions.map -Wl,-rpath,'$$ORIGIN'
EXTRA_preload_libctfpreload_la_DEPENDENCIES = preload/versions.map

preload/versions.map: preload/versions.map.in
	$(AM_V_GEN)$(MKDIR_P) preload && $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -x c -o $@ $<

CLEANFILES += preload/versions.map
EXTRA_DIST += preload/versions.map.in
dist_man_MANS += preload/man/libctfpreload.7
