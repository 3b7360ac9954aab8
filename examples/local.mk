EXAMPLE_LIBS = libctftrace/libctftrace.la
# Real programs, not libtool's scripts, so that they can be traced where they are built.
EXAMPLE_LDFLAGS = -no-install

noinst_PROGRAMS += examples/hello
examples_hello_LDADD = $(EXAMPLE_LIBS)
examples_hello_LDFLAGS = $(EXAMPLE_LDFLAGS)

include examples/types.mk
