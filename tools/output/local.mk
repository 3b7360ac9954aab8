tools_ctftrace_SOURCES += \
  tools/output/chrome.c \
  tools/output/chrome_flows.c tools/output/chrome_flows.h \
  tools/output/export.h \
  tools/output/folded.c \
  tools/output/formats.c \
  tools/output/info.c tools/output/info.h \
  tools/output/layout.c \
  tools/output/named.c \
  tools/output/page.c \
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
nodist_tools_ctftrace_SOURCES = tools/output/page_text.c

page_files = tools/output/page/page.html tools/output/page/page.css tools/output/page/common.js \
  tools/output/page/tracks.js tools/output/page/timeline.js tools/output/page/flame.js \
  tools/output/page/tables.js tools/output/page/main.js tools/output/page/embed.awk

tools/output/page_text.c: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/tools/output/page/embed.awk \
	  $(srcdir)/tools/output/page/page.html >$@.new && mv $@.new $@

CLEANFILES += tools/output/page_text.c
EXTRA_DIST += $(page_files) tools/output/page/lint tools/output/page/.eslintrc.json
