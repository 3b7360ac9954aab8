noinst_PROGRAMS += examples/types
examples_types_LDADD = $(EXAMPLE_LIBS)
examples_types_LDFLAGS = $(EXAMPLE_LDFLAGS)
EXTRA_DIST += examples/from_python.py
