/* One executable or library: its symbols, lines and inlined functions, read on first use. */
#pragma once

#include "tools/symbols/frame.h"
#include "tools/symbols/frame_top.h"
#include "tools/symbols/locate.h"
#include "tools/symbols/standard.h"
#include "tools/util/dict.h"

/* What all binaries share. */
struct binary_set {
  struct locator locator;
  struct dict names;
  bool standard_lines;
};

/* Address ranges, sorted once they are all added. */
struct ranges {
  struct range *items;
  size_t count, capacity;
};

struct binary {
  struct identity identity;
  struct binary_set *set;
  enum runtime runtime;
  const char *flaw; /* Why it, or its debug information, was not usable when needed. */
  bool opened, has_symbols, has_units;
  bool lacked_name; /* Some frame in it has no function. */
  Dwfl *session;
  Dwfl_Module *module;
  Dwarf_Addr dwarf_bias;
  struct ranges functions, variables, units;
  struct dict unit_functions; /* By unit: struct ranges. */
  struct dict entered;        /* The answers of binary_is_entered_by(). */
};

void binary_init(struct binary *binary, struct binary_set *set, const struct identity *identity);
void binary_free(struct binary *binary);

/* Fills in `frame` for the instruction at `address`, and allocates those that it is inlined in. */
void binary_describe(struct binary *binary, uint64_t address, struct frame *frame);

/* Whether it is there, and of the program's own, but has no symbol table or debug file. */
bool binary_is_stripped(const struct binary *binary);

/* As place_is_entered_by(). */
bool binary_is_entered_by(struct binary *binary, uint64_t address, bool (*accepts)(const char *));

const char *binary_variable(struct binary *binary, uint64_t address, uint64_t *offset);

/* As place_function(). */
const char *binary_function(struct binary *binary, uint64_t address);

struct frame_top binary_frame_top(struct binary *binary, uint64_t address);
