tools_ctftrace_SOURCES += \
  tools/report/report.c \
  tools/report/symbols.h \
  tools/report/analysis/analysis.c tools/report/analysis/analysis.h \
  tools/report/analysis/classes.c \
  tools/report/analysis/descriptors.c \
  tools/report/analysis/event.h \
  tools/report/analysis/files.c \
  tools/report/analysis/locks.c \
  tools/report/analysis/memory.c \
  tools/report/analysis/names.c \
  tools/report/analysis/processes.c \
  tools/report/analysis/scopes.c \
  tools/report/export/chrome.c \
  tools/report/export/export.c tools/report/export/export.h \
  tools/report/export/folded.c \
  tools/report/store/catalog.c tools/report/store/catalog.h \
  tools/report/store/map.c tools/report/store/map.h \
  tools/report/store/spread.c tools/report/store/spread.h \
  tools/report/symbols/binary.c tools/report/symbols/binary.h \
  tools/report/symbols/locate.c tools/report/symbols/locate.h \
  tools/report/symbols/symbols.c \
  tools/report/view/flame.c tools/report/view/flame.h \
  tools/report/view/json.c tools/report/view/json.h \
  tools/report/view/notes.c \
  tools/report/view/page.c \
  tools/report/view/report.h \
  tools/report/view/sections.c \
  tools/report/view/table.c tools/report/view/table.h \
  tools/report/view/text.c \
  tools/report/view/timeline.c tools/report/view/timeline.h \
  tools/report/view/words.c tools/report/view/words.h
nodist_tools_ctftrace_SOURCES = tools/report/page_text.c

page_files = tools/report/page/page.html tools/report/page/page.css tools/report/page/common.js \
  tools/report/page/lanes.js tools/report/page/timeline.js tools/report/page/flame.js \
  tools/report/page/tables.js tools/report/page/main.js tools/report/page/embed.awk

tools/report/page_text.c: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/tools/report/page/embed.awk \
	  $(srcdir)/tools/report/page/page.html >$@.new && mv $@.new $@

CLEANFILES += tools/report/page_text.c
EXTRA_DIST += $(page_files) tools/report/page/lint tools/report/page/.eslintrc.json

dist_man_MANS += tools/report/man/ctftrace-report.1 tools/report/man/ctftrace-export.1
