/* Gives equal event classes the same id in every process of a recording, with no lock. */
#pragma once

#include "libctftrace/session/recording.h"

#define NO_ID UINT32_MAX

/* For one thread of a process at a time. NO_ID where there is no space. */
uint32_t recording_class_id(struct recording *recording, const struct class_record *class,
                            const char *description);
/* Sets memory aside for that many more, so that they need no system call. */
void recording_stock_ids(struct recording *recording, uint32_t count);
