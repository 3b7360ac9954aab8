/* Facts about the process that outlive its rings. The drain writes them as the `state` stream. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STACK_MAX_FRAMES = 128 };

/* These are safe in a signal handler and with the process lock held, and return false where there
 * is no room. */
bool note_stack(uint32_t id, void *const *frames, size_t count);
/* The calling thread has the tid of an earlier one. */
bool note_new_thread(uint32_t tid);
/* The rules that are in force from now on. */
void note_rules(const char *rules);
void note_sampling(uint32_t hz);
bool note_heap_sampling(uint32_t distance);
bool note_module(uintptr_t start, uintptr_t end, uintptr_t bias, const unsigned char *build_id,
                 size_t build_id_size, const char *path);
