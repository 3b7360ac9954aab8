/* The event classes of this process, and what the settings and rules make of each. */
#pragma once

#include <ctftrace/detail/record.h>

#include "libctftrace/event/conditions.h"
#include "libctftrace/state/process.h"

enum { CLASS_CHUNK = 256 };
extern struct event_class **class_chunks[SLOT_LIMIT / CLASS_CHUNK];

/* The class of a site; NULL where it has none yet, or could not get one. */
static inline struct event_class *class_of(ctftrace_site *site) {
  uintptr_t index = ((uintptr_t)ctftrace_slot_(site) - (uintptr_t)process.header - HEADER_SIZE) /
                    sizeof(struct ctftrace_slot);
  return index - 1 < SLOT_LIMIT - 1 ? class_chunks[index / CLASS_CHUNK][index % CLASS_CHUNK] : NULL;
}

/* Registers the site or applies new rules to it. Returns whether the event is on. */
int site_resolve(ctftrace_site *site);

/* The id to write it under, which is given at its first use; NO_ID where there is no room. */
uint32_t class_assign_id(struct event_class *class, unsigned twin);
/* Makes a class ready for this buffer, where none of its sites has been hit in it. */
void class_renew(struct event_class *class);

/* What an open call or scope knows its class by; or NO_ID. */
static inline uint32_t class_reference(struct event_class *class) {
  if (LOAD_ACQUIRE(class->epoch) != LOAD(process.epoch))
    return NO_ID;
  uint32_t id = LOAD_ACQUIRE(class->ids[0]);
  if (id == NO_ID && (id = class_assign_id(class, false)) == NO_ID)
    return NO_ID;
  return id * CHANNEL_COUNT + (LOAD(class->plan) & PLAN_CHANNEL);
}

void registry_visit(void (*visit)(const char *description, void *context), void *context);
/* Sets memory aside, so that classes can be added without a system call. */
void registry_stock(void);
