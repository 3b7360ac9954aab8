# The headers alone, as a subproject: dependency('ctftrace-optional'). ./configure builds the rest.
project('ctftrace', meson_version: '>= 0.54',
        version: run_command('sed', '-n', 's/^AC_INIT(.*, .\(.*\).)$/\\1/p', 'configure.ac',
                             check: true).stdout().strip())
if not meson.is_subproject()
  error('This file only lends the headers to another project.',
        'To build ctftrace, run ./configure and make: see docs/install.md.')
endif

ctftrace_optional_dep = declare_dependency(include_directories: 'include',
                                           compile_args: '-DCTFTRACE_OPTIONAL')
meson.override_dependency('ctftrace-optional', ctftrace_optional_dep)
