tools_ctftrace_SOURCES += \
  tools/diff/compare.c tools/diff/compare.h \
  tools/diff/figures.c tools/diff/figures.h \
  tools/diff/page.c \
  tools/diff/rows.c tools/diff/rows.h \
  tools/diff/write.c tools/diff/write.h
