# What gets installed besides the command, the headers and the manual, and how.

# The static library is one object whose inner names are local, so that they cannot clash with a
# program's own.
staticlibdir = $(libdir)
staticlib_DATA = packaging/libctftrace.a
in_libs = $(join $(dir $(1)),$(addprefix .libs/,$(notdir $(1))))
static_parts = $(call in_libs,$(libctftrace_libctftrace_la_OBJECTS:.lo=.o) \
  $(patsubst %.la,%.a,$(filter %.la,$(libctftrace_libctftrace_la_LIBADD))))

packaging/libctftrace.a: libctftrace/libctftrace.la
	$(AM_V_GEN)$(CC) $(filter -m%,$(CFLAGS)) -r -nostdlib -Wl,--force-group-allocation \
	  -o packaging/ctftrace.o $(static_parts)
	$(AM_V_at)$(OBJCOPY) --localize-hidden packaging/ctftrace.o
	$(AM_V_at)rm -f $@ && $(AR) crs $@ packaging/ctftrace.o

# The build tree's preload library has that tree on its search path. This copy looks only beside
# itself, so nothing has to be linked again while installing.
noinst_DATA = packaging/libctfpreload.la
packaging/libctfpreload.la: preload/libctfpreload.la
	$(AM_V_CCLD)$(preload_libctfpreload_la_LINK) -rpath $(libdir) \
	  $(preload_libctfpreload_la_OBJECTS) -Wl,libctftrace/.libs/libctftrace.so \
	  $(filter-out libctftrace/libctftrace.la,$(preload_libctfpreload_la_LIBADD)) $(LIBS)

CLEANFILES += packaging/libctftrace.a packaging/ctftrace.o packaging/libctfpreload.la
clean-local:
	rm -rf packaging/.libs

# libtool cannot take a folder with a space in its name. So it never learns the real one, and the
# rules below stand in for its own. They install no .la files.
installed_libraries = $(lib_LTLIBRARIES:preload/%=packaging/%)
$(sort $(lib_LTLIBRARIES) $(installed_libraries)): override libdir = /usr/lib

install-libLTLIBRARIES: $(installed_libraries)
	$(MKDIR_P) "$(DESTDIR)$(libdir)"
	set -e; for library in $(installed_libraries); do \
	  . ./$$library; set -- $$library_names; \
	  $(INSTALL_PROGRAM) "$${library%/*}/.libs/$$1" "$(DESTDIR)$(libdir)/$$1"; \
	  for name; do test $$name = $$1 || ln -sf $$1 "$(DESTDIR)$(libdir)/$$name"; done; \
	done

install-binPROGRAMS: $(bin_PROGRAMS)
	set -e; for program in $(bin_PROGRAMS); do \
	  $(MKDIR_P) "$(DESTDIR)$(bindir)"; \
	  $(INSTALL_PROGRAM) $$program "$(DESTDIR)$(bindir)/$${program##*/}"; \
	done

install-standbyPROGRAMS: $(standby_PROGRAMS)
	$(MKDIR_P) "$(DESTDIR)$(standbydir)"
	$(INSTALL_PROGRAM) $(standby_PROGRAMS) "$(DESTDIR)$(standbydir)"

uninstall-libLTLIBRARIES:
	for name in $(notdir $(installed_libraries:.la=.so)); do rm -f "$(DESTDIR)$(libdir)/$$name"*; done

link_manual = $(SHELL) $(srcdir)/packaging/link-manual
manual_pages = $(addprefix $(srcdir)/,$(dist_man_MANS))

install-data-hook:
	cd "$(DESTDIR)$(pkgconfigdir)" && $(SHELL) "$(abs_srcdir)/packaging/place-pkgconfig" \
	  "$(prefix)" "$(libdir)" "$(includedir)" $(notdir $(pkgconfig_DATA))
	$(link_manual) add "$(DESTDIR)$(mandir)" $(manual_pages)

uninstall-hook:
	$(link_manual) remove "$(DESTDIR)$(mandir)" $(manual_pages)

cmakedir = $(libdir)/cmake/ctftrace
cmake_DATA = packaging/cmake/ctftrace-config.cmake packaging/cmake/ctftrace-config-version.cmake
dist_cmake_DATA = packaging/cmake/ctftrace-headers.cmake

if TOOLS
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = packaging/completion/ctftrace
endif

EXTRA_DIST += packaging/link-manual packaging/place-pkgconfig packaging/cmake/example debian \
  CMakeLists.txt meson.build
