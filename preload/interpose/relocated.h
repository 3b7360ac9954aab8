/* Changes the part of an object that the loader made read-only once it had relocated it. */
#ifndef PRELOAD_SUPPORT_RELOCATED_H
#define PRELOAD_SUPPORT_RELOCATED_H

typedef void relocated_change(void **first, void **end, const void *context);

/* Calls `change` while the part around `inside` is writable; not at all if it cannot be made so.
 * This takes the loader's lock, so it is for constructors. */
void change_relocated(const void *inside, relocated_change *change, const void *context);

#endif
