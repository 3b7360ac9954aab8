tools_ctftrace_SOURCES += \
  tools/analysis/analysis.c tools/analysis/analysis.h \
  tools/analysis/classes.c \
  tools/analysis/descriptors.c \
  tools/analysis/event.h \
  tools/analysis/files.c \
  tools/analysis/locks.c \
  tools/analysis/memory.c \
  tools/analysis/names.c \
  tools/analysis/processes.c \
  tools/analysis/scopes.c \
  tools/analysis/spread.c tools/analysis/spread.h \
  tools/analysis/summary.c tools/analysis/summary.h
