/* Finds the libc_func:entry of a libc_func:exit, by where on a stack each was recorded.
 *
 * Order alone cannot tell: a jump or an exception leaves calls with no exit, and coroutines take
 * turns. So the open calls of a process are kept by stack address, whichever thread made them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FUNCTION_ENTRY_EVENT "libc_func:entry"
#define FUNCTION_EXIT_EVENT "libc_func:exit"

static inline bool is_function_event(const char *name) {
  return !__builtin_strcmp(name, FUNCTION_ENTRY_EVENT) ||
         !__builtin_strcmp(name, FUNCTION_EXIT_EVENT);
}

enum {
  CALL_FRAME_MOST = 8 << 20,
  CALL_PUSHED_MOST = 32, /* Arguments that may lie on the stack while a hook is called. */
};

/* The fields of an entry. An exit has `function`, `sp` and `fp`. */
struct function_call {
  uint64_t function, call_site;
  uint64_t sp;   /* Odd in an exit that was a tail call: then just below the caller's. */
  uint32_t fp;   /* The low half of the frame pointer, which alloca() does not move. */
  uint64_t code; /* Where the entry was reported: in another function, if this one was inlined. */

  uint64_t top; /* The caller's stack pointer; 0 where it is not known. */
  union {       /* These are the owner's. */
    uint64_t start;
    void *owner;
  };
  uint64_t tag;
};

/* The calls in 256 bytes of stack, from the outermost. A signal's frame is larger than that, so a
 * handler does not add to the list of the code that it interrupts. */
struct call_list {
  uint32_t count, capacity;
  struct function_call calls[];
};

struct call_index {
  /* The list of a key, or NULL. With `needs_room`, makes or grows it to take one more call. */
  struct call_list *(*list_of)(struct call_index *index, uint64_t key, bool needs_room);
  /* May be NULL. Told of each call that is dropped, as it must have been left by a jump. */
  void (*was_left)(struct call_index *index, const struct function_call *call);
};

/* The bytes of the list that replaces a full one or NULL, and its making in that many. */
size_t call_list_next_size(const struct call_list *full);
struct call_list *call_list_move(const struct call_list *full, void *memory);

/* Drops the calls that a new entry shows to be over. `end` is as far as its frame is known to go.
 */
void calls_drop_over(struct call_index *index, const struct function_call *entry, uint64_t end);
/* Follows that. False where there is no memory. */
bool calls_enter(struct call_index *index, const struct function_call *entry);
/* Replaces an exit with its entry, which it takes out. False where there is none. */
bool calls_leave(struct call_index *index, struct function_call *call);
/* The innermost call whose `sp` is in that range, or NULL. */
struct function_call *calls_innermost(struct call_index *index, uint64_t low, uint64_t high);
void calls_remove(struct call_index *index, uint64_t sp, const void *owner);
