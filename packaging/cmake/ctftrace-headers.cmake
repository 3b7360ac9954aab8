# The targets that link nothing, with the headers in ${_ctftrace_include}:
#
#   ctftrace::optional  the macros; their events are on where the process has the runtime
#   ctftrace::disabled  the macros, compiled away
#
# One build may meet both a vendored and an installed copy. The first one counts.
if(NOT TARGET ctftrace::optional)
  add_library(ctftrace::optional INTERFACE IMPORTED GLOBAL)
  add_library(ctftrace::disabled INTERFACE IMPORTED GLOBAL)
  set_property(TARGET ctftrace::optional PROPERTY INTERFACE_COMPILE_DEFINITIONS CTFTRACE_OPTIONAL)
  set_property(TARGET ctftrace::disabled PROPERTY INTERFACE_COMPILE_DEFINITIONS CTFTRACE_DISABLE)
  set_property(TARGET ctftrace::optional ctftrace::disabled
               PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${_ctftrace_include}")
endif()
