symbols_sources = \
  tools/symbols/binary.c tools/symbols/binary.h \
  tools/symbols/demangle.c tools/symbols/demangle.h \
  tools/symbols/frame.h \
  tools/symbols/frame_top.c tools/symbols/frame_top.h \
  tools/symbols/jit.c tools/symbols/jit.h \
  tools/symbols/locate.c tools/symbols/locate.h \
  tools/symbols/ownership.c tools/symbols/ownership.h \
  tools/symbols/standard.c tools/symbols/standard.h \
  tools/symbols/symbols.c tools/symbols/symbols.h \
  tools/symbols/tail_calls.c tools/symbols/tail_calls.h
tools_ctftrace_SOURCES += $(symbols_sources)
