tools_ctftrace_SOURCES += \
  tools/control/buffers.c tools/control/buffers.h \
  tools/control/child.c tools/control/child.h \
  tools/control/control.h \
  tools/control/enable.c tools/control/enable_cpu.c \
  tools/control/function_names.c tools/control/function_names.h \
  tools/control/image.c tools/control/image.h \
  tools/control/library_search.c tools/control/library_search.h \
  tools/control/list.c \
  tools/control/live.c tools/control/live.h \
  tools/control/orphans.c tools/control/orphans.h \
  tools/control/proc.c tools/control/proc.h \
  tools/control/program.c tools/control/program.h \
  tools/control/ps.c \
  tools/control/record.c \
  tools/control/recover.c \
  tools/control/scan.c tools/control/scan.h \
  tools/control/sink.c tools/control/sink.h \
  tools/control/snapshot.c \
  tools/control/summary.c tools/control/summary.h \
  tools/control/tracees.c tools/control/tracees.h \
  tools/control/tree.c tools/control/tree.h \
  tools/control/version1.c tools/control/version1.h \
  tools/control/version1_buffer.c tools/control/version1_buffer.h \
  tools/control/version1_layout.h \
  tools/control/version1_trace.c tools/control/version1_trace.h \
  tools/control/workers.c tools/control/workers.h
