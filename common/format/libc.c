/* Turns the table of libc events into data, for the programs that read traces. */
#include "common/format/libc.h"

#include <string.h>

#include <ctftrace/detail/each.h>

#include "common/format/libc_events.h"

#define PROVIDERS(X) \
  X(mem, LIBC_MEM)   \
  X(io, LIBC_IO)     \
  X(net, LIBC_NET)   \
  X(lock, LIBC_LOCK) X(thread, LIBC_THREAD) X(proc, LIBC_PROC) X(dl, LIBC_DL) X(func, LIBC_FUNC)
#define NUMBER(name, number) provider_##name = number,
#define PREFIX(name, number) [number] = "libc_" #name ":",
#define UNKNOWN(name, number) [number] = {"", number, LIBC_ACTION_OTHER, NULL, no_fields},

enum { PROVIDERS(NUMBER) };
static const char *const prefixes[] = {PROVIDERS(PREFIX)};
static const struct libc_field no_fields[1];
static const struct libc_event unknown[] = {PROVIDERS(UNKNOWN)};

#define FIELD(kind, name, meaning) {#name, LIBC_MEANS_##meaning},
#define EACH_FIELD(empty, unused, field) FIELD field
#define EVENT(provider, name, action, object, ...)                               \
  {#name, (enum libc_provider)provider_##provider, LIBC_ACTION_##action, object, \
   (const struct libc_field[]){CTFTRACE_EACH_(, EACH_FIELD, ~, __VA_ARGS__, ()){0}}},
#define VARIANT(...)

static const struct libc_event events[] = {LIBC_EVENTS(EVENT, VARIANT)};

const struct libc_event *libc_event_named(const char *full_name) {
  for (size_t provider = 0; provider < sizeof prefixes / sizeof *prefixes; provider++) {
    size_t length = strlen(prefixes[provider]);
    if (strncmp(full_name, prefixes[provider], length) != 0)
      continue;
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
      if (events[i].provider == provider && !strcmp(events[i].name, full_name + length))
        return &events[i];
    return &unknown[provider];
  }
  return NULL;
}
