# The command links the layers below the runtime too.
noinst_LTLIBRARIES += libctftrace/libbase.la libctftrace/libdrain.la

libctftrace_libbase_la_SOURCES = \
  libctftrace/base/arena.c libctftrace/base/arena.h \
  libctftrace/base/clock.c libctftrace/base/clock.h \
  libctftrace/base/log.c libctftrace/base/log.h \
  libctftrace/base/rules.c libctftrace/base/rules.h \
  libctftrace/base/rules_check.c libctftrace/base/rules_check.h \
  libctftrace/base/rules_parse.c \
  libctftrace/base/sandbox.c libctftrace/base/sandbox.h \
  libctftrace/base/settings.c libctftrace/base/settings.h \
  libctftrace/base/sys.c libctftrace/base/sys.h \
  libctftrace/base/text.c libctftrace/base/text.h \
  libctftrace/base/values.c libctftrace/base/values.h \
  libctftrace/base/vdso.c libctftrace/base/vdso.h

libctftrace_libdrain_la_SOURCES = \
  libctftrace/ctf/description.c libctftrace/ctf/description.h \
  libctftrace/ctf/description_flatten.c \
  libctftrace/ctf/description_metadata.c \
  libctftrace/ctf/description_parse.c \
  libctftrace/ctf/description_read.c \
  libctftrace/ctf/description_signature.c \
  libctftrace/ctf/field.c libctftrace/ctf/field.h \
  libctftrace/ctf/known.h \
  libctftrace/ctf/metadata.c libctftrace/ctf/metadata.h \
  libctftrace/ctf/packet.h \
  libctftrace/drain/describe.c \
  libctftrace/drain/drain.c libctftrace/drain/drain.h \
  libctftrace/drain/folder.c \
  libctftrace/drain/inside.h \
  libctftrace/drain/orphans.c \
  libctftrace/drain/outlet.h \
  libctftrace/drain/prune.c \
  libctftrace/drain/snapshot.c \
  libctftrace/drain/state.c \
  libctftrace/drain/stream.c \
  libctftrace/ring/buffer.c libctftrace/ring/buffer.h \
  libctftrace/ring/buffer_create.c \
  libctftrace/ring/buffer_open.c \
  libctftrace/ring/catalog.c libctftrace/ring/catalog.h \
  libctftrace/ring/layout.h \
  libctftrace/ring/reader.c libctftrace/ring/reader.h \
  libctftrace/ring/recording.c libctftrace/ring/recording.h \
  libctftrace/ring/requests.c libctftrace/ring/requests.h \
  libctftrace/ring/writer.c libctftrace/ring/writer.h
libctftrace_libdrain_la_CPPFLAGS = $(AM_CPPFLAGS) $(UUID_CFLAGS)
libctftrace_libdrain_la_LIBADD = $(UUID_LIBS)

lib_LTLIBRARIES += libctftrace/libctftrace.la
libctftrace_libctftrace_la_SOURCES = \
  libctftrace/runtime/conditions.c libctftrace/runtime/conditions.h \
  libctftrace/runtime/consumer.c libctftrace/runtime/consumer.h \
  libctftrace/runtime/control.c \
  libctftrace/runtime/dynamic.c \
  libctftrace/runtime/event.c libctftrace/runtime/event.h \
  libctftrace/runtime/hooks.c libctftrace/runtime/hooks.h \
  libctftrace/runtime/identity.c libctftrace/runtime/identity.h \
  libctftrace/runtime/lock.c libctftrace/runtime/lock.h \
  libctftrace/runtime/modules.c libctftrace/runtime/modules.h \
  libctftrace/runtime/notes.c libctftrace/runtime/notes.h \
  libctftrace/runtime/printf.c \
  libctftrace/runtime/process.c libctftrace/runtime/process.h \
  libctftrace/runtime/registry.c libctftrace/runtime/registry.h \
  libctftrace/runtime/room.c libctftrace/runtime/room.h \
  libctftrace/runtime/sanitizer.h \
  libctftrace/runtime/session.c libctftrace/runtime/session.h \
  libctftrace/runtime/signals.c libctftrace/runtime/signals.h \
  libctftrace/runtime/spans.c \
  libctftrace/runtime/spelling.c libctftrace/runtime/spelling.h \
  libctftrace/runtime/stacks.c libctftrace/runtime/stacks.h \
  libctftrace/runtime/table.c libctftrace/runtime/table.h \
  libctftrace/runtime/threads.c libctftrace/runtime/threads.h \
  libctftrace/runtime/loader/changes.h \
  libctftrace/runtime/loader/objects.c libctftrace/runtime/loader/objects.h \
  libctftrace/runtime/loader/path.c \
  libctftrace/runtime/loader/peek.c libctftrace/runtime/loader/peek.h \
  libctftrace/runtime/loader/search.c \
  libctftrace/runtime/unwind/bounds.c libctftrace/runtime/unwind/bounds.h \
  libctftrace/runtime/unwind/imports.c libctftrace/runtime/unwind/imports.h \
  libctftrace/runtime/unwind/machine.h \
  libctftrace/runtime/unwind/shelter.c libctftrace/runtime/unwind/shelter.h \
  libctftrace/runtime/unwind/steps.c libctftrace/runtime/unwind/steps.h \
  libctftrace/runtime/unwind/walk.c libctftrace/runtime/unwind/walk.h
libctftrace_libctftrace_la_CPPFLAGS = $(AM_CPPFLAGS) $(URCU_CFLAGS) $(UNWIND_CFLAGS)
libctftrace_libctftrace_la_LIBADD = libctftrace/libdrain.la libctftrace/libbase.la -ldl
# nodelete: unloading a plugin must not unmap the running consumer.
# now: binding a symbol late needs more stack than a small thread may have.
libctftrace_libctftrace_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete -Wl,-z,now \
  -Wl,--version-script=$(top_srcdir)/libctftrace/libctftrace.map
EXTRA_libctftrace_libctftrace_la_DEPENDENCIES = libctftrace/libctftrace.map

pkgconfig_DATA += libctftrace/ctftrace.pc
EXTRA_DIST += libctftrace/libctftrace.map
dist_man_MANS += libctftrace/man/ctftrace_start.3
