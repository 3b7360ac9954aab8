EXAMPLE_LIBS = libctftrace/libctftrace.la
# Real programs, not libtool's scripts, so that they can be traced where they are built.
EXAMPLE_LINK_FLAGS = -no-install

noinst_PROGRAMS += examples/hello examples/control examples/server examples/types
examples_hello_LDADD = $(EXAMPLE_LIBS)
examples_hello_LDFLAGS = $(EXAMPLE_LINK_FLAGS)
examples_control_LDADD = $(EXAMPLE_LIBS)
examples_control_LDFLAGS = $(EXAMPLE_LINK_FLAGS)
examples_server_LDADD = $(EXAMPLE_LIBS)
examples_server_LDFLAGS = $(EXAMPLE_LINK_FLAGS)
examples_types_LDADD = $(EXAMPLE_LIBS)
examples_types_LDFLAGS = $(EXAMPLE_LINK_FLAGS)

EXTRA_DIST += examples/demo examples/from_python.py examples/service.cc examples/shop.c
