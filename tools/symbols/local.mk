symbols_sources = \
  tools/symbols/binary.c tools/symbols/binary.h \
  tools/symbols/frame.h \
  tools/symbols/locate.c tools/symbols/locate.h \
  tools/symbols/symbols.c tools/symbols/symbols.h
tools_ctftrace_SOURCES += $(symbols_sources)
