/* Finds the declared events in the files of a program. Each call passes outlines, as
 * description_scan() does, and returns whether it could read every file. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef void outline_visitor(const char *outline, void *context);

/* An ELF file, and the libraries that it needs. Exits where `path` itself cannot be read. */
bool scan_program(const char *path, outline_visitor *visit, void *context);

/* How an ELF program and the libraries that it needs reach the runtime. It complains of nothing. */
struct linkage {
  bool needs_runtime, needs_outdated; /* RUNTIME_LIBRARY, OUTDATED_RUNTIME */
  bool takes_runtime;                 /* It has events, if only with -DCTFTRACE_OPTIONAL. */
};
struct linkage scan_linkage(const char *path);

/* Whether the file itself has the declarations of version 1. */
bool scan_finds_outdated(const char *path);

/* The objects that a process has loaded. Exits where there is no such process. */
bool scan_process(pid_t pid, outline_visitor *visit, void *context);

/* The files that those two read: of `path`, or if that is NULL, of `pid`. */
struct Elf;
typedef void file_visitor(struct Elf *elf, const char *name, void *context);
void scan_files(const char *path, pid_t pid, file_visitor *visit, void *context);
