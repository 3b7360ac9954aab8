# One make for the whole tree: each folder's local.mk adds to the lists below.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE $(WIDE_CPPFLAGS) -I$(top_srcdir)/include -I$(top_srcdir)
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden -fdata-sections $(WARN_CFLAGS)
# For what each traced program loads: two mappings in place of four, and the small variables on
# one page, apart from the buffers.
QUICK_LOAD = -Wl,-z,noseparate-code,--sort-section=alignment
AM_CXXFLAGS = -std=gnu++17 -pthread $(WARN_CXXFLAGS)

pkgconfigdir = $(libdir)/pkgconfig

lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
include_HEADERS =
pkginclude_HEADERS =
pkgconfig_DATA =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
TESTS =
EXTRA_DIST = LICENSE README.md docs dev .ci .clang-format .clang-tidy

include include/local.mk
include common/local.mk
include libctftrace/local.mk
include preload/local.mk
if TOOLS
include libctfread/local.mk
include tools/local.mk
endif
include examples/local.mk
include tests/local.mk
include docs/local.mk
include packaging/local.mk
