/* Names for the addresses in a trace. Feed it the `state` events, then ask for an event's stack:
 *
 *   symbols_feed(symbols, item);
 *   const struct stack *stack = symbols_stack(symbols, item);
 *   if (stack)
 *     STACK_EACH(frame, stack)
 *       out_frame(out, frame);
 *
 * A binary is opened only when a name in it is asked for. All that is returned lasts until
 * symbols_free(). */
#pragma once

#include "ctfread.h"
#include "tools/symbols/frame.h"
#include "tools/symbols/locate.h"
#include "tools/symbols/standard.h"
#include "tools/util/flags.h"
#include "tools/util/output.h"

struct symbols;
struct place; /* An address in a binary: the same in every process that loads it. */

/* Equal stacks of one program are one object, whichever processes they come from. */
struct stack {
  uint32_t index; /* Dense, from 1. */
  uint32_t depth;
  const char *program;
  struct place *const *places; /* Innermost first. */
};

/* What the user typed; NULL where nothing. */
struct symbol_flags {
  const char *folders, *debuginfod;
};

/* Rows for a command's table of flags. */
/* clang-format off */
#define SYMBOL_FLAGS(typed)                                                                        \
  {"symbols", 0, "DIR", "also look here for binaries and debug files", &(typed).folders, true},    \
  {"debuginfod", 0, NULL, "fetch debug files from $DEBUGINFOD_URLS", &(typed).debuginfod, false}
/* clang-format on */

/* Exits with a message after a wrong flag. Without `standard_lines` the debug data of the C and C++
 * libraries stays unread: that saves a tenth of a second, and their frames have no line. */
struct symbols *symbols_new(const struct symbol_flags *typed, bool standard_lines);
void symbols_free(struct symbols *symbols);

/* The time of the trace's last event, by which a map of generated code is judged. */
void symbols_set_end(struct symbols *symbols, int64_t end_ns);

/* Takes any event or CTFREAD_STATE item, and learns from those that define a stack or a module. */
void symbols_feed(struct symbols *symbols, const struct ctfread_item *item);

/* Lets go of the stack ids and modules of a process image that has ended. */
void symbols_forget(struct symbols *symbols, const struct ctfread_trace *trace);

/* An event's call stack, or else a stack of its `caller` context alone, or NULL. */
const struct stack *symbols_stack(struct symbols *symbols, const struct ctfread_item *event);

/* The stack of that id; or if that is 0, of that return address alone; or NULL. */
const struct stack *symbols_stack_of(struct symbols *symbols, const struct ctfread_trace *trace,
                                     uint64_t id, uint64_t address);

/* Whether that can be other than NULL for the events of this one's class. */
bool symbols_may_have_stack(struct symbols *symbols, const struct ctfread_item *event);

/* The place of a function's or a variable's address, as modules lie now. */
struct place *symbols_place(struct symbols *symbols, const struct ctfread_trace *trace,
                            uint64_t address);

/* For a process that is in no trace: its modules, and the same look-ups. `addresses` are return
 * addresses, at least one. The texts of `identity` are copied. */
struct space *space_new(void);
void space_free(struct space *space);
void space_add_module(struct symbols *symbols, struct space *space, uint64_t start, uint64_t end,
                      uint64_t bias, struct identity identity);
struct place *space_place(struct symbols *symbols, const struct space *space, uint64_t address);
const struct stack *space_stack(struct symbols *symbols, const struct space *space,
                                const char *program, const uint64_t *addresses, size_t depth);

/* The innermost frame at a place of code. Never NULL. */
const struct frame *place_frame(struct place *place);

/* The name that rules know a function by, as function_name_of() gives it; or NULL. */
const char *place_function(struct place *place);

/* The caller's stack pointer, from the registers at a place of code; 0 where it is not known. */
uint64_t place_frame_top(struct place *place, uint64_t sp, uint64_t fp);

/* Which language's library a place is in, if any. It opens no binary. */
enum runtime place_runtime(const struct place *place);

/* Whether a function whose symbol is accepted makes a tail call to the one that holds a place. */
bool place_is_entered_by(struct place *place, bool (*accepts)(const char *symbol));

/* Each frame of a stack, from the innermost. `break` does not end it. */
#define STACK_EACH(each, stack)                     \
  for (size_t at_ = 0; at_ < (stack)->depth; at_++) \
    for (const struct frame *each = place_frame((stack)->places[at_]); each; each = each->outer)

/* The static variable that holds a place, and how far into it the place is; or NULL. */
const char *place_variable(struct place *place, uint64_t *offset);

/* The nth binary that was needed but not usable, and why: "is missing", "has changed". Else NULL.
 * With `*has_names`, only its debug information is at fault. */
const char *symbols_unusable(const struct symbols *symbols, size_t nth, const char **why,
                             bool *has_names);
/* The first of the program's own binaries in which a frame has no name for lack of symbols; or
 * NULL. */
const char *symbols_stripped(const struct symbols *symbols);

/* "parse (src/json.c:12)", "parse (libjson.so+0x1a2b)" or "libjson.so+0x1a2b", safe for a terminal.
 */
void out_frame(struct output *out, const struct frame *frame);
