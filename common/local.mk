# What the libraries and the command share. It is linked into each, and exports nothing.
noinst_LTLIBRARIES += common/libcommon.la
common_libcommon_la_SOURCES = \
  common/base/arena.c common/base/arena.h \
  common/base/clock.c common/base/clock.h \
  common/base/heap.h \
  common/base/log.c common/base/log.h \
  common/base/ranges.c common/base/ranges.h \
  common/base/sandbox.c common/base/sandbox.h \
  common/base/startup.c common/base/startup.h \
  common/base/sys.c common/base/sys.h common/base/kernel_numbers.h \
  common/base/text.c common/base/text.h \
  common/base/usage.c common/base/usage.h \
  common/base/values.c common/base/values.h \
  common/base/vdso.c common/base/vdso.h \
  common/format/environment.h common/format/files.h common/format/ids.h common/format/usage.h \
  common/format/classes.h common/format/heap_sampling.h common/format/rewritten.h \
  common/format/constants.c common/format/constants.h common/format/constants_table.h \
  common/format/function_calls.c common/format/function_calls.h \
  common/elf/dynamic.c common/elf/dynamic.h \
  common/elf/function_name.c common/elf/function_name.h \
  common/elf/imports.c common/elf/imports.h \
  common/elf/objects.c common/elf/objects.h \
  common/elf/peek.c common/elf/peek.h \
  common/elf/relro.c common/elf/relro.h \
  common/elf/path.c \
  common/rules/rules.c common/rules/rules.h \
  common/format/libc_sites.h \
  common/rules/rules_calls.c common/rules/rules_calls.h \
  common/rules/rules_check.c common/rules/rules_check.h \
  common/rules/rules_runs.c common/rules/rules_runs.h \
  common/rules/rules_parse.c

# For the command and the preload library.
noinst_LTLIBRARIES += common/libpreloadable.la
common_libpreloadable_la_SOURCES = common/elf/preloadable.c common/elf/preloadable.h

# Only the command reads the table of libc events as data.
noinst_LTLIBRARIES += common/libformat.la
common_libformat_la_SOURCES = common/format/libc.c common/format/libc.h common/format/libc_events.h
