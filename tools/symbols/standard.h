/* Knows the code that comes with a language, and so is not the program's own. */
#pragma once

#include <stdbool.h>

enum runtime { RUNTIME_NONE, RUNTIME_C, RUNTIME_CXX, RUNTIME_RUST, RUNTIME_LOADER, RUNTIME_TRACER };

enum runtime runtime_of_module(const char *path);
bool is_standard_symbol(const char *mangled);
bool is_standard_rust_name(const char *demangled);
bool is_standard_file(const char *path);
