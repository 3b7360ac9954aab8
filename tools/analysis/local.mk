analysis_sources = \
  tools/analysis/allocators.c \
  tools/analysis/analysis.c tools/analysis/analysis.h \
  tools/analysis/blocked.c tools/analysis/blocked.h \
  tools/analysis/breakdown.c tools/analysis/breakdown.h \
  tools/analysis/classes.c \
  tools/analysis/counters.c \
  tools/analysis/coverage.c \
  tools/analysis/crashes.c \
  tools/analysis/descriptor_names.c tools/analysis/descriptor_names.h \
  tools/analysis/descriptors.c tools/analysis/descriptors.h \
  tools/analysis/details.c tools/analysis/details.h \
  tools/analysis/event.h \
  tools/analysis/exchanges.c tools/analysis/exchanges.h \
  tools/analysis/failures.c \
  tools/analysis/file_names.c \
  tools/analysis/files.c \
  tools/analysis/flame.c tools/analysis/flame.h \
  tools/analysis/flows.c \
  tools/analysis/functions.c \
  tools/analysis/gap.h \
  tools/analysis/groups.c \
  tools/analysis/handlers.h \
  tools/analysis/histogram.c tools/analysis/histogram.h \
  tools/analysis/holdings.c \
  tools/analysis/left_open.c \
  tools/analysis/live_sums.h \
  tools/analysis/locks.c \
  tools/analysis/logs.c tools/analysis/logs.h \
  tools/analysis/mappings.c \
  tools/analysis/memory.c \
  tools/analysis/names.c \
  tools/analysis/nesting.h \
  tools/analysis/notes.c \
  tools/analysis/observer.h \
  tools/analysis/open_calls.c \
  tools/analysis/parts.c \
  tools/analysis/peers.c \
  tools/analysis/processes.c \
  tools/analysis/runs.c tools/analysis/runs.h \
  tools/analysis/samples.c \
  tools/analysis/scopes.c \
  tools/analysis/sections.c tools/analysis/sections.h \
  tools/analysis/slowest.c tools/analysis/slowest.h \
  tools/analysis/sockets.c \
  tools/analysis/summary.c tools/analysis/summary.h \
  tools/analysis/sums.h \
  tools/analysis/survey.c \
  tools/analysis/table.c tools/analysis/table.h \
  tools/analysis/thread_time.c \
  tools/analysis/times.h \
  tools/analysis/transfers.c \
  tools/analysis/usage.c
tools_ctftrace_SOURCES += $(analysis_sources) tools/analysis/top.c tools/analysis/top.h
