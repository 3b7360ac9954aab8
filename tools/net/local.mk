tools_ctftrace_SOURCES += \
  tools/net/assembly.c tools/net/assembly.h \
  tools/net/collector.c tools/net/collector.h \
  tools/net/endpoint.c tools/net/endpoint.h \
  tools/net/keeper.c tools/net/keeper.h \
  tools/net/link.c tools/net/link.h \
  tools/net/receiver.c tools/net/receiver.h \
  tools/net/sender.c tools/net/sender.h \
  tools/net/state_log.c tools/net/state_log.h \
  tools/net/store.c tools/net/store.h \
  tools/net/wire.c tools/net/wire.h
