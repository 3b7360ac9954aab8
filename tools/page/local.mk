tools_ctftrace_SOURCES += \
  tools/page/accounts.c tools/page/accounts.h \
  tools/page/bars.c \
  tools/page/fields.c tools/page/fields.h \
  tools/page/flames.c \
  tools/page/frames.c tools/page/frames.h \
  tools/page/graphs.c \
  tools/page/owners.c tools/page/owners.h \
  tools/page/parts.h \
  tools/page/report.c tools/page/report.h \
  tools/page/tables.c \
  tools/page/timeline.c tools/page/timeline.h \
  tools/page/tracks.c \
  tools/page/writer.c tools/page/writer.h
nodist_tools_ctftrace_SOURCES = tools/page/web_text.c

web_files = tools/page/web/page.html tools/page/web/page.css tools/page/web/bar_details.js \
  tools/page/web/blocks.js tools/page/web/breakdown.js tools/page/web/canvas.js \
  tools/page/web/common.js tools/page/web/details.js tools/page/web/flame.js \
  tools/page/web/follow.js tools/page/web/frame_details.js tools/page/web/frames.js \
  tools/page/web/graphs.js tools/page/web/header.js tools/page/web/items.js \
  tools/page/web/lines.js tools/page/web/main.js tools/page/web/notes.js \
  tools/page/web/painter.js tools/page/web/row_details.js tools/page/web/search.js \
  tools/page/web/sections.js tools/page/web/selection.js tools/page/web/shorten.js \
  tools/page/web/state.js tools/page/web/table.js tools/page/web/tabs.js \
  tools/page/web/timeline.js tools/page/web/tracks.js tools/page/web/view.js

tools/page/web_text.c: $(web_files) tools/page/embed.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/tools/page/embed.awk \
	  $(srcdir)/tools/page/web/page.html >$@.new && mv $@.new $@

CLEANFILES += tools/page/web_text.c
EXTRA_DIST += $(web_files) tools/page/embed.awk tools/page/lint tools/page/web/.eslintrc.json
