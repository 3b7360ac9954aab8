/* Keeps open calls by stack address; see function_calls.h. */
#include "common/format/function_calls.h"

#include <string.h>

enum { LIST_SPAN = 256 };

static struct call_list *list_at(struct call_index *index, uint64_t address) {
  return index->list_of(index, address / LIST_SPAN + 1, false);
}

static uint32_t next_capacity(const struct call_list *full) {
  return full ? 2 * full->capacity : 4;
}

size_t call_list_next_size(const struct call_list *full) {
  return sizeof *full + next_capacity(full) * sizeof *full->calls;
}

struct call_list *call_list_move(const struct call_list *full, void *memory) {
  struct call_list *list = memory;
  *list = (struct call_list){full ? full->count : 0, next_capacity(full)};
  if (full)
    memcpy(list->calls, full->calls, list->count * sizeof *list->calls);
  return list;
}

static void cut(struct call_index *index, struct call_list *list, uint32_t count) {
  for (uint32_t now; (now = list->count) > count;) {
    list->count = now - 1;
    if (index->was_left)
      index->was_left(index, &list->calls[now - 1]);
  }
}

static bool repeats(const struct function_call *entry, const struct function_call *open) {
  return open->function == entry->function && open->code == entry->code;
}

/* Others at about the same address may be the hosts of an inlined function. */
void calls_drop_over(struct call_index *index, const struct function_call *entry, uint64_t end) {
  /* A 32-bit caller's own `sp` may lie within the frame, by the arguments that it had pushed. */
  uint64_t last = entry->sp >> 32 && end > entry->sp ? end - 1 : entry->sp;
  for (uint64_t span = entry->sp / LIST_SPAN; span <= last / LIST_SPAN; span++) {
    struct call_list *list = list_at(index, span * LIST_SPAN);
    for (uint32_t i = 0; list && i < list->count; i++) {
      const struct function_call *open = &list->calls[i];
      if (open->sp + CALL_PUSHED_MOST < entry->sp || (open->sp <= last && repeats(entry, open)))
        cut(index, list, i);
    }
  }
}

bool calls_enter(struct call_index *index, const struct function_call *entry) {
  struct call_list *list = index->list_of(index, entry->sp / LIST_SPAN + 1, true);
  if (!list)
    return false;
  uint32_t count = list->count;
  if (count >= list->capacity)
    return false;
  list->calls[count] = *entry;
  list->count = count + 1;
  return true;
}

struct function_call *calls_innermost(struct call_index *index, uint64_t low, uint64_t high) {
  for (uint64_t span = low / LIST_SPAN; span <= high / LIST_SPAN; span++) {
    struct call_list *list = list_at(index, span * LIST_SPAN);
    for (uint32_t i = list ? list->count : 0; i-- > 0;)
      if (list->calls[i].sp >= low && list->calls[i].sp <= high)
        return &list->calls[i];
  }
  return NULL;
}

void calls_remove(struct call_index *index, uint64_t sp, const void *owner) {
  struct call_list *list = list_at(index, sp);
  for (uint32_t i = list ? list->count : 0; i-- > 0;)
    if (list->calls[i].owner == owner)
      memmove(list->calls + i, list->calls + i + 1, (--list->count - i) * sizeof *list->calls);
}

static bool take(struct call_index *index, struct call_list *list, uint32_t at,
                 struct function_call *call) {
  *call = list->calls[at];
  cut(index, list, at + 1);
  list->count = at;
  return true;
}

/* The innermost call of the exit's function in a range; `by_fp` asks for its frame pointer too. */
static bool take_within(struct call_index *index, struct function_call *call, uint64_t low,
                        uint64_t high, bool by_fp) {
  for (uint64_t span = low / LIST_SPAN; span <= high / LIST_SPAN; span++) {
    struct call_list *list = list_at(index, span * LIST_SPAN);
    for (uint32_t i = list ? list->count : 0; i-- > 0;) {
      const struct function_call *open = &list->calls[i];
      if (open->function == call->function && open->sp >= low && open->sp <= high &&
          (!by_fp || open->fp == call->fp))
        return take(index, list, i, call);
    }
  }
  return false;
}

/* The frame is gone, so its call is the outermost below the caller's stack pointer. */
static bool take_below(struct call_index *index, struct function_call *call) {
  uint64_t top = call->sp + 1;
  for (uint64_t depth = 0; depth < CALL_FRAME_MOST / 8 && depth < top; depth += LIST_SPAN) {
    struct call_list *list = list_at(index, call->sp - depth);
    for (uint32_t i = 0; list && i < list->count; i++) {
      const struct function_call *open = &list->calls[i];
      if (open->function == call->function && open->sp < top)
        return (!open->top || open->top == top) && take(index, list, i, call);
    }
  }
  return false;
}

bool calls_leave(struct call_index *index, struct function_call *call) {
  uint64_t sp = call->sp;
  uint32_t frame_size = call->fp - (uint32_t)sp;
  if (sp & 1)
    return take_below(index, call);
  return take_within(index, call, sp, sp, false) ||
         (frame_size < CALL_FRAME_MOST && take_within(index, call, sp, sp + frame_size, true)) ||
         take_within(index, call, sp, sp + LIST_SPAN, false) ||
         take_within(index, call, sp - CALL_PUSHED_MOST, sp, false);
}
