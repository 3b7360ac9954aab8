/* Reads the dynamic loader's list of objects without its lock, which a signal handler or a forked
 * child may find held for ever. The caller holds the process lock instead. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/elf/relro.h"

enum { BUILD_ID_MAX = 64 };

/* glibc 2.35 brought _dl_find_object, the one question that the loader answers without a lock. */
#ifdef DLFO_STRUCT_HAS_EH_DBASE
#define HAVE_FIND_OBJECT 1
#else
#define HAVE_FIND_OBJECT 0
#endif

/* One entry of the list. */
struct listed {
  const struct link_map *at;
  struct link_map copy;
  bool in_first_name_space;
  bool permanent; /* Surely loaded with the program, so never unloaded. */
};

/* Visits the entries of every namespace. Returns false where a list changed under the walk, so
 * that entries may have been missed. */
bool objects_visit(void (*visit)(const struct listed *entry));

/* What an object's headers say, as addresses in memory. */
struct object {
  uintptr_t start, end, bias;
  uintptr_t first_mapping_end;
  uintptr_t gap; /* The end of its code, if unused pages lie between that and its data. */
  uintptr_t dynamic, eh_frame_hdr; /* 0 where there is none. */
  struct relro relro;
  uintptr_t build_id_at;
  size_t build_id_size;
  unsigned char build_id[BUILD_ID_MAX];
  bool has_own_search;   /* RUNPATH or NODEFLIB steer its own calls of dlopen. */
  bool has_rpath;        /* RPATH also steers those of the objects that it has loaded. */
  uint64_t headers_hash; /* Tells builds apart that have no id. */
};

/* Returns false where the object is not, or no longer, mapped. */
bool object_read(struct object *object, const struct link_map *entry);

/* The absolute path of the object that the loader calls `name`; "[vdso]"; or "" where it cannot be
 * known. The text lasts until the next call. */
const char *object_path(const struct object *object, const char *name);
