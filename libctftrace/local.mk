# The command links the layers from the drain down.
noinst_LTLIBRARIES += libctftrace/libdrain.la
libctftrace_libdrain_la_SOURCES = \
  libctftrace/drain/usage.c libctftrace/drain/usage.h \
  libctftrace/drain/calls.c libctftrace/drain/calls.h \
  libctftrace/drain/classes.c libctftrace/drain/classes.h \
  libctftrace/drain/clock.c libctftrace/drain/clock.h \
  libctftrace/drain/context.h \
  libctftrace/drain/describe.c libctftrace/drain/describe.h \
  libctftrace/drain/disk.c libctftrace/drain/disk.h \
  libctftrace/drain/drain.c libctftrace/drain/drain.h \
  libctftrace/drain/feed.c libctftrace/drain/feed.h \
  libctftrace/drain/feed_descriptors.c \
  libctftrace/drain/feed_holdings.c \
  libctftrace/drain/folder.c libctftrace/drain/folder.h \
  libctftrace/drain/hangs.c libctftrace/drain/hangs.h \
  libctftrace/drain/journal.h \
  libctftrace/drain/members.c libctftrace/drain/members.h \
  libctftrace/drain/merge.c libctftrace/drain/merge.h \
  libctftrace/drain/orphans.c libctftrace/drain/orphans.h \
  libctftrace/drain/piece.h \
  libctftrace/drain/prune.c libctftrace/drain/prune.h \
  libctftrace/drain/reuse.c libctftrace/drain/reuse.h \
  libctftrace/drain/sink.h \
  libctftrace/drain/snapshot.c libctftrace/drain/snapshot.h \
  libctftrace/drain/standby.c libctftrace/drain/standby.h \
  libctftrace/drain/stream.c libctftrace/drain/stream.h \
  libctftrace/drain/visit.c libctftrace/drain/visit.h \
  libctftrace/drain/write.c libctftrace/drain/write.h \
  libctftrace/ctf/description.c libctftrace/ctf/description.h \
  libctftrace/ctf/description_flatten.c \
  libctftrace/ctf/description_metadata.c \
  libctftrace/ctf/description_parse.c \
  libctftrace/ctf/description_read.c \
  libctftrace/ctf/description_signature.c \
  libctftrace/ctf/event_header.c libctftrace/ctf/event_header.h \
  libctftrace/ctf/field.c libctftrace/ctf/field.h \
  libctftrace/ctf/function_name.c libctftrace/ctf/function_name.h \
  libctftrace/ctf/known.h \
  libctftrace/ctf/metadata.c libctftrace/ctf/metadata.h \
  libctftrace/ctf/packet.h \
  libctftrace/session/class_ids.c libctftrace/session/class_ids.h \
  libctftrace/session/cpu_request.h \
  libctftrace/session/output.c libctftrace/session/output.h \
  libctftrace/session/recording.c libctftrace/session/recording.h \
  libctftrace/session/requests.c libctftrace/session/requests.h \
  libctftrace/session/settings.c libctftrace/session/settings.h \
  libctftrace/session/bad_ends.h libctftrace/session/shared.h \
  libctftrace/ring/activity.h \
  libctftrace/ring/buffer.c libctftrace/ring/buffer.h \
  libctftrace/ring/buffer_create.c \
  libctftrace/ring/buffer_open.c \
  libctftrace/ring/catalog.c libctftrace/ring/catalog.h \
  libctftrace/ring/cells.c libctftrace/ring/cells.h \
  libctftrace/ring/file_lock.c libctftrace/ring/file_lock.h \
  libctftrace/ring/layout.h \
  libctftrace/ring/reader.c libctftrace/ring/reader.h \
  libctftrace/ring/settings.h \
  libctftrace/ring/waits.c libctftrace/ring/waits.h \
  libctftrace/ring/writer.c libctftrace/ring/writer.h

lib_LTLIBRARIES += libctftrace/libctftrace.la
libctftrace_libctftrace_la_SOURCES = \
  common/base/table.c common/base/table.h common/base/sanitizer.h \
  libctftrace/lifecycle/consumer.c libctftrace/lifecycle/consumer.h \
  libctftrace/lifecycle/control.c \
  libctftrace/lifecycle/descriptor_hooks.c libctftrace/lifecycle/descriptor_hooks.h \
  libctftrace/lifecycle/finish.c libctftrace/lifecycle/finish.h \
  libctftrace/lifecycle/hooks.c libctftrace/lifecycle/hooks.h \
  libctftrace/lifecycle/library.c \
  libctftrace/lifecycle/loader_hooks.c libctftrace/lifecycle/loader_hooks.h \
  libctftrace/lifecycle/memory_hooks.c libctftrace/lifecycle/memory_hooks.h \
  libctftrace/lifecycle/signals.c libctftrace/lifecycle/signals.h \
  libctftrace/lifecycle/stand_ins.c libctftrace/lifecycle/stand_ins.h \
  libctftrace/sampler/action.c libctftrace/sampler/action.h \
  libctftrace/sampler/missed.c libctftrace/sampler/missed.h \
  libctftrace/sampler/obstacles.c libctftrace/sampler/obstacles.h \
  libctftrace/sampler/relay.c libctftrace/sampler/relay.h \
  libctftrace/sampler/sampler.c libctftrace/sampler/sampler.h \
  libctftrace/sampler/timers.c libctftrace/sampler/timers.h \
  libctftrace/sampler/work_stacks.c libctftrace/sampler/work_stacks.h \
  libctftrace/lifecycle/start.c libctftrace/lifecycle/start.h \
  libctftrace/event/calls.c libctftrace/event/calls.h \
  libctftrace/event/class.h \
  libctftrace/event/commit.c libctftrace/event/commit.h \
  libctftrace/event/conditions.c libctftrace/event/conditions.h \
  libctftrace/event/dynamic.c \
  libctftrace/event/event.c libctftrace/event/event.h \
  libctftrace/event/held.c libctftrace/event/held.h \
  libctftrace/event/function_hooks.c libctftrace/event/function_hooks.h \
  libctftrace/event/functions.c libctftrace/event/functions.h \
  libctftrace/event/holders.c libctftrace/event/holders.h \
  libctftrace/event/lanes.c libctftrace/event/lanes.h \
  libctftrace/event/printf.c \
  libctftrace/event/registry.c libctftrace/event/registry.h \
  libctftrace/event/rule_names.c libctftrace/event/rule_names.h \
  libctftrace/event/space.c libctftrace/event/space.h \
  libctftrace/event/spans.c libctftrace/event/spans.h \
  libctftrace/event/wake.c libctftrace/event/wake.h \
  libctftrace/event/watch.c libctftrace/event/watch.h \
  libctftrace/event/whole_runs.c libctftrace/event/whole_runs.h \
  libctftrace/stacks/bounds.c libctftrace/stacks/bounds.h \
  libctftrace/stacks/frame_rules.c libctftrace/stacks/frame_rules.h \
  libctftrace/stacks/function_table.c libctftrace/stacks/function_table.h \
  libctftrace/stacks/isolation.c libctftrace/stacks/isolation.h \
  libctftrace/stacks/machine.h \
  libctftrace/stacks/modules.c libctftrace/stacks/modules.h \
  libctftrace/stacks/stacks.c libctftrace/stacks/stacks.h \
  libctftrace/stacks/step.h libctftrace/stacks/steps.c libctftrace/stacks/steps.h \
  libctftrace/stacks/walk.c libctftrace/stacks/walk.h \
  libctftrace/state/activities.c libctftrace/state/activities.h \
  libctftrace/state/attach.c libctftrace/state/attach.h \
  libctftrace/state/draining.c libctftrace/state/draining.h \
  libctftrace/state/durations.c libctftrace/state/durations.h \
  libctftrace/state/host.c libctftrace/state/host.h \
  libctftrace/state/holdings.c libctftrace/state/holdings.h \
  libctftrace/state/lifetimes.c libctftrace/state/lifetimes.h \
  libctftrace/state/lock.c libctftrace/state/lock.h \
  libctftrace/state/membership.c libctftrace/state/membership.h \
  libctftrace/state/names.c libctftrace/state/names.h \
  libctftrace/state/notes.c libctftrace/state/notes.h \
  libctftrace/state/own.c libctftrace/state/own.h \
  libctftrace/state/own_usage.c libctftrace/state/own_usage.h \
  libctftrace/state/process.c libctftrace/state/process.h \
  libctftrace/state/signal_stack.c libctftrace/state/signal_stack.h \
  libctftrace/state/spawn.c libctftrace/state/spawn.h \
  libctftrace/state/threads.c libctftrace/state/threads.h
libctftrace_libctftrace_la_CPPFLAGS = $(AM_CPPFLAGS) $(URCU_CFLAGS) $(UNWIND_CFLAGS) $(TLS_FLAGS)
libctftrace_libctftrace_la_LIBADD = libctftrace/libdrain.la common/libcommon.la
# nodelete: unloading a plugin must not unmap the running consumer.
# now: binding a symbol late needs more stack than a small thread may have.
libctftrace_libctftrace_la_LDFLAGS = -version-info 2:0:0 -Wl,-z,nodelete -Wl,-z,now $(QUICK_LOAD) \
  -Wl,--version-script=$(top_srcdir)/libctftrace/libctftrace.map
EXTRA_libctftrace_libctftrace_la_DEPENDENCIES = libctftrace/libctftrace.map

# The library looks for it beside itself, in the build tree too.
standbydir = $(libdir)/ctftrace
standby_PROGRAMS = libctftrace/standby/ctftrace-standby
libctftrace_standby_ctftrace_standby_SOURCES = libctftrace/standby/main.c
libctftrace_standby_ctftrace_standby_LDADD = libctftrace/libdrain.la common/libcommon.la
all-local: libctftrace/.libs/ctftrace
libctftrace/.libs/ctftrace: | libctftrace/libctftrace.la
	$(AM_V_at)ln -sfn ../standby $@

pkgconfig_DATA += libctftrace/ctftrace.pc libctftrace/ctftrace-optional.pc
EXTRA_DIST += libctftrace/libctftrace.map
dist_man_MANS += libctftrace/man/ctftrace_start.3
