/* The code that the wrappers of rare.h share. */
#include "preload/interpose/rare.h"

#include <string.h>

_Static_assert(RARE_FIELDS_MAX * sizeof(uint64_t) <= CTFTRACE_SCRATCH, "a payload must fit");

bool rare_is_on(ctftrace_site *site, const void *declaration) {
  const void *unset = NULL;
  if (!__atomic_load_n(&site->slot, __ATOMIC_RELAXED))
    __atomic_compare_exchange_n(&site->slot, &unset, declaration, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
  return ctftrace_on_(site);
}

void rare_begin(struct rare_call *call, ctftrace_site *site, const void *declaration,
                uint64_t object, const void *caller, uintptr_t frame) {
  call->is_on = rare_is_on(site, declaration);
  if (call->is_on)
    call->ticket = ctftrace_hook_call(site, CALL_PLAIN, object, caller, frame);
}

bool rare_end(struct rare_call *call) {
  if (!call->is_on)
    return false;
  call_end(call->ticket);
  call->duration = ctftrace_hook_elapsed(call->ticket.began);
  return true;
}

void rare_write(ctftrace_site *site, const void *caller, const char *shape,
                const uint64_t *values) {
  _Alignas(uint64_t) unsigned char payload[CTFTRACE_SCRATCH];
  struct ctftrace_text texts[RARE_FIELDS_MAX];
  int text_count = 0;
  size_t size = 0;
  for (unsigned i = 0; shape[i]; i++)
    if (shape[i] == 's') {
      texts[text_count++] = (struct ctftrace_text){(const char *)(uintptr_t)values[i], SIZE_MAX,
                                                   .offset = size, .field = i};
      payload[size++] = '\0';
    } else if (shape[i] == '4') {
      memcpy(payload + size, &(uint32_t){values[i]}, sizeof(uint32_t));
      size += sizeof(uint32_t);
    } else {
      memcpy(payload + size, &values[i], sizeof *values);
      size += sizeof *values;
    }
  ctftrace_end_texts_(texts, text_count);
  struct ctftrace_record record = {.site = site};
  ctftrace_commit_(&record, payload, size, text_count ? texts : NULL, caller);
}
