/* Goes by the names of modules, symbols and source files; see standard.h. */
#include "tools/symbols/standard.h"

#include <string.h>

#include "common/base/text.h"

static bool starts_with_any(const char *text, const char *const *prefixes) {
  for (; *prefixes; prefixes++)
    if (starts_with(text, *prefixes))
      return true;
  return false;
}

#define STARTS_WITH(text, ...) starts_with_any(text, (const char *const[]){__VA_ARGS__, NULL})

enum runtime runtime_of_module(const char *path) {
  const char *name = basename(path);
  if (STARTS_WITH(name, "libc.so", "libc-2.", "libpthread", "libnss_", "libresolv.") ||
      strstr(path, "/gconv/"))
    return RUNTIME_C;
  if (STARTS_WITH(name, "libstdc++.", "libc++.", "libc++abi.", "libgcc_s."))
    return RUNTIME_CXX;
  if (STARTS_WITH(name, "libstd-"))
    return RUNTIME_RUST;
  if (STARTS_WITH(name, "ld-linux", "ld64.so", "ld-2."))
    return RUNTIME_LOADER;
  return STARTS_WITH(name, "libctfpreload", "libctftrace") ? RUNTIME_TRACER : RUNTIME_NONE;
}

bool is_standard_symbol(const char *mangled) {
  return !strcmp(mangled, "_start") ||
         STARTS_WITH(mangled, "_Znw", "_Zna", "__rust_", "__rdl_") || /* Allocators. */
         (starts_with(mangled, "_Z") && STARTS_WITH(mangled + 2 + strspn(mangled + 2, "ZNKVRO"),
                                                    "St", "Sa", "Sb", "Ss", "9__gnu_cxx"));
}

static bool is_standard_crate(const char *path) {
  return STARTS_WITH(path, "std::", "core::", "alloc::", "hashbrown::", "__rustc::");
}

/* `<Type as Trait>::method` is the library's only if the type and the trait both are. A type with
 * no path is a built-in one, or a parameter. */
bool is_standard_rust_name(const char *demangled) {
  if (*demangled != '<')
    return is_standard_crate(demangled);
  const char *type = demangled + strspn(demangled, "<&*[("), *at = demangled + 1;
  if (STARTS_WITH(type, "mut ", "const ", "dyn "))
    type = strchr(type, ' ') + 1;
  if (type[strcspn(type, ":<>[], ")] == ':' && !is_standard_crate(type))
    return false;
  for (int depth = 1; *at && depth; at++) {
    if (depth == 1 && starts_with(at, " as "))
      return is_standard_crate(at + strlen(" as "));
    depth += (*at == '<') - (*at == '>' && at[-1] != '-');
  }
  return true;
}

bool is_standard_file(const char *path) {
  return strstr(path, "/include/c++/") || strstr(path, "/include/ctftrace/") ||
         (starts_with(path, "/usr/include/") && strstr(path, "/bits/")) ||
         STARTS_WITH(path, "/rustc/", "/rust/deps/", "/usr/src/rustc-") ||
         strstr(path, "/rustlib/src/rust/library/");
}
