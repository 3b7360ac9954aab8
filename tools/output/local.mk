tools_ctftrace_SOURCES += \
  tools/output/chrome.c \
  tools/output/chrome_flows.c tools/output/chrome_flows.h \
  tools/output/export.h \
  tools/output/folded.c \
  tools/output/formats.c \
  tools/output/info.c tools/output/info.h \
  tools/output/layout.c \
  tools/output/named.c \
  tools/output/pprof.c \
  tools/output/printer.h \
  tools/output/report.h \
  tools/output/report_json.c \
  tools/output/report_text.c \
  tools/output/speedscope.c \
  tools/output/top.c tools/output/top.h \
  tools/output/value.c tools/output/value.h \
  tools/output/weights.c \
  tools/output/words.c tools/output/words.h
