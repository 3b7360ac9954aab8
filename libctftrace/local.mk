noinst_LTLIBRARIES += libctftrace/libbase.la
libctftrace_libbase_la_SOURCES = \
  libctftrace/base/clock.c libctftrace/base/clock.h \
  libctftrace/base/log.c libctftrace/base/log.h \
  libctftrace/base/rules.c libctftrace/base/rules.h libctftrace/base/rules_parse.c \
  libctftrace/base/rules_check.c libctftrace/base/rules_check.h \
  libctftrace/base/sandbox.c libctftrace/base/sandbox.h \
  libctftrace/base/settings.c libctftrace/base/settings.h \
  libctftrace/base/sys.c libctftrace/base/sys.h \
  libctftrace/base/text.c libctftrace/base/text.h \
  libctftrace/base/values.c libctftrace/base/values.h
