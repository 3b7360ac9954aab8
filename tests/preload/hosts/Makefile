# Builds the host programs into $(O). "make check" runs them untraced.
O ?= build
CFLAGS ?= -O2 -g -Wall -Wextra
CXXFLAGS ?= $(CFLAGS)
COMMON = -D_GNU_SOURCE -pthread
# Before glibc 2.34, these are not part of libc.
LIBS = -Wl,--as-needed -ldl -lrt -lutil
RUNPATH = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/plugins'

HOSTS := $(addprefix $(O)/,$(basename $(wildcard *.c *.cc)))
# These sources are built a second time, with -DPLUGIN, as their own library.
WITH_PLUGIN := c_loads_cxx ctor_atexit dlclose_loop dlopen_deepbind dlopen_runpath \
  cxx_plugin_new own_allocator preload_chain

all: $(HOSTS)

$(WITH_PLUGIN:%=$(O)/%): $(O)/%: $(O)/plugins/lib%.so
$(WITH_PLUGIN:%=$(O)/%): private EXTRA = $(RUNPATH)
$(O)/ctor_atexit: private EXTRA += -L$(O)/plugins -lctor_atexit
$(O)/own_allocator: private EXTRA += -L$(O)/plugins -lown_allocator
$(O)/c_loads_cxx $(O)/cxx_plugin_new: private EXTRA += -fno-exceptions -Wl,--as-needed
$(O)/address_sanitizer: private EXTRA = -fsanitize=address
$(O)/thread_sanitizer: private EXTRA = -fsanitize=thread
$(O)/before_main: private EXTRA = -fno-plt -fno-pie -no-pie -Wl,-z,now
$(O)/busy_on_signal_stack: private EXTRA = -lm
$(O)/fortify: private EXTRA = -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2

$(O)/%: %.c host.h older_glibc.h | $(O)/plugins
	$(CC) $(COMMON) $(CFLAGS) -o $@ $< $(EXTRA) $(LIBS)
$(O)/%: %.cc host.h older_glibc.h | $(O)/plugins
	$(CXX) -std=gnu++17 $(COMMON) $(CXXFLAGS) -o $@ $< $(EXTRA) $(LIBS)
$(O)/plugins/lib%.so: %.c host.h older_glibc.h | $(O)/plugins
	$(CC) $(COMMON) $(CFLAGS) -DPLUGIN -fPIC -shared -o $@ $< $(LIBS)
$(O)/plugins/lib%.so: %.cc host.h older_glibc.h | $(O)/plugins
	$(CXX) -std=gnu++17 $(COMMON) $(CXXFLAGS) -DPLUGIN -fPIC -shared -o $@ $< $(LIBS)
$(O)/plugins:
	mkdir -p $@

check: all
	@failed=0; for host in $(abspath $(HOSTS)); do \
	  scratch=$$(mktemp -d); \
	  out=$$(cd $$scratch && timeout 3 $$host </dev/null); rc=$$?; \
	  rm -rf $$scratch; \
	  echo $$host rc=$$rc $$out; \
	  [ $$rc = 0 ] || [ $$rc = 77 ] || failed=1; \
	done; exit $$failed

clean:
	rm -rf $(O)

.PHONY: all check clean
