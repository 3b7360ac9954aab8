/* Takes a recording over when its first drain has gone, and sees it to its end. */
#pragma once

#include "libctftrace/drain/context.h"

/* Sleeps until LOCK_ATTENDANT is free. `maker` is a pipe, which the recording's maker closes once
 * it has taken that lock and made its buffer. `output` is the output directory, or -1. The maker
 * opens it, since it may be renamed or deleted before the standby first runs. Returns false where
 * nothing is left to do; else the drain and its recording are open, and the caller may still set
 * its sink. */
bool standby_await(struct drain *drain, const char *path, int maker, int output);
/* Drains for as long as any process records. `tend` may be NULL; it is called after each step, and
 * returns the nanoseconds until it should be again. */
int standby_drain(struct drain *drain, uint64_t (*tend)(struct drain *drain));

/* Whether one is alive and could take over now. */
bool standby_is_ready(const struct recording *recording);
/* For the maker: takes LOCK_ATTENDANT until this page is unmapped, or the process image ends. */
void *standby_hold_off(const struct recording *recording);
/* Whether a child would be in our own pid namespace, as the standby has to be. */
bool children_share_pid_namespace(void);
