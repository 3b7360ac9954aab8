/* Which threads and processes are on the page, and the number by which the page knows each. */
#pragma once

#include "tools/page/timeline.h"

/* An owner from 0 up is a track. */
enum {
  OWNER_ANYONE = -1,   /* It is not known. */
  OWNER_LEFT_OUT = -2, /* A process that is not on the page. */
  OWNER_PROCESS = -3,  /* The first process, or a thread of it with no track; -4 the second. */
};

struct owners {
  const struct timeline *timeline;
  uint32_t *tracks, *processes; /* By index: the number from 1, or 0 if it is left out. */
};

void owners_choose(struct owners *owners, const struct timeline *timeline);
void owners_free(struct owners *owners);

int64_t process_owner(const struct owners *owners, const struct process *process);
int64_t thread_owner(const struct owners *owners, const struct thread *thread);
