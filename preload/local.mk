lib_LTLIBRARIES += preload/libctfpreload.la
preload_libctfpreload_la_SOURCES = \
  preload/events/acquired.c preload/events/acquired.h \
  preload/events/addresses.c preload/events/addresses.h \
  preload/events/attributes.c \
  preload/events/cxx.c \
  preload/events/descriptors.c \
  preload/events/dl.c \
  preload/events/exec.c \
  preload/events/exits.c \
  preload/events/forks.c \
  preload/events/functions.c \
  preload/events/inherited.c \
  preload/events/io.h \
  preload/events/jumps.c \
  preload/events/locks.c \
  preload/events/mappings.c \
  preload/events/memory.c preload/events/memory.h \
  preload/events/mounts.c \
  preload/events/names.h \
  preload/events/paths.c \
  preload/events/processes.h \
  preload/events/rare_transfers.c \
  preload/events/rare_waits.c \
  preload/events/raw_calls.c preload/events/raw_calls.h \
  preload/events/sockets.c \
  preload/events/spawn.c \
  preload/events/special_descriptors.c \
  preload/events/stream_buffers.c \
  preload/events/streams.c preload/events/streams.h \
  preload/events/syscall.c \
  preload/events/threads.c \
  preload/events/transfers.c \
  preload/events/trees.c \
  preload/events/users.c \
  preload/events/vfork.c \
  preload/follow/confinement.c preload/follow/confinement.h \
  preload/follow/environment.c preload/follow/environment.h \
  preload/follow/memory_lock.c \
  preload/follow/program.c preload/follow/program.h \
  preload/follow/signals.c \
  preload/interpose/next.c preload/interpose/next.h \
  preload/interpose/plugins.c preload/interpose/plugins.h \
  preload/interpose/rare.c preload/interpose/rare.h \
  preload/interpose/runtime.c \
  preload/interpose/sanitizers.c \
  preload/interpose/versions.h \
  preload/interpose/wrap.h

# Cancellation and exceptions unwind through wrappers. Without a PLT nothing is bound lazily, which
# would take kilobytes of a signal handler's stack.
preload_libctfpreload_la_CFLAGS = $(AM_CFLAGS) -fasynchronous-unwind-tables -fno-plt
preload_libctfpreload_la_LIBADD = libctftrace/libctftrace.la common/libpreloadable.la \
  common/libcommon.la
preload_libctfpreload_la_LDFLAGS = -avoid-version -Wl,-z,now,-z,nodelete,--gc-sections $(QUICK_LOAD) \
  -Wl,--version-script=preload/versions.map -Wl,-rpath,'$$ORIGIN'
EXTRA_preload_libctfpreload_la_DEPENDENCIES = preload/versions.map

preload/versions.map: preload/versions.map.in
	$(AM_V_GEN)$(MKDIR_P) preload && $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -x c -o $@ $<

CLEANFILES += preload/versions.map
EXTRA_DIST += preload/versions.map.in
dist_man_MANS += preload/man/libctfpreload.7
