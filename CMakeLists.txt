# The headers alone, for FetchContent or add_subdirectory(). ./configure builds the rest.
cmake_minimum_required(VERSION 3.13...3.31)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  message(FATAL_ERROR "This file only lends the headers to another project. "
                      "To build ctftrace, run ./configure and make: see docs/install.md.")
endif()

set(_ctftrace_include "${CMAKE_CURRENT_SOURCE_DIR}/include")
include(packaging/cmake/ctftrace-headers.cmake)
