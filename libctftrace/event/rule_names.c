/* Holds rules against the events of the loaded modules; see rule_names.h. */
#include "libctftrace/event/rule_names.h"

#include <link.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/elf/dynamic.h"
#include "libctftrace/ctf/known.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/session/settings.h"
#include "libctftrace/state/process.h"

struct rule_names {
  struct rules rules;
  struct rules_check check;
};

/* Only a module that calls the library can hold events, and most large ones do not. The search
 * keeps to the names of symbols, since other data may have a sanitizer's red zones in it. */
static bool may_hold_events(const struct dl_phdr_info *module) {
  static const char mark[] = CTFTRACE_ENTRY_NAME_;
  struct link_map object = {.l_addr = module->dlpi_addr};
  for (int i = 0; *module->dlpi_name && i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
      object.l_ld = (ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
  const char *names = dynamic_table(&object, DT_STRTAB);
  return !names || memmem(names, dynamic_value(&object, DT_STRSZ), mark, sizeof mark);
}

static int scan_module(struct dl_phdr_info *module, size_t size, void *check) {
  (void)size;
  for (int i = may_hold_events(module) ? 0 : module->dlpi_phnum; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_R)
      description_scan((const char *)module->dlpi_addr + segment->p_vaddr, segment->p_filesz,
                       known_event, check);
  }
  return 0;
}

bool rule_names_check(const char *source, const char *rules) {
  struct rule_names *names = pages_alloc(sizeof *names);
  struct rules_error error;
  bool good = names && rules_parse(&names->rules, rules, &error);
  if (names && !good)
    log_line("%s: %.*s: column %u: %s", source, 200, rules, error.column, error.reason);
  if (good && rules_need_checking(&names->rules)) {
    names->check.rules = &names->rules;
    dl_iterate_phdr(scan_module, &names->check);
    registry_visit(known_event, &names->check);
    good = rules_check_report(&names->check, source);
  }
  pages_free(names, sizeof *names);
  return good;
}

void rule_names_check_settings(void) {
  const struct settings *settings = process_settings();
  if (settings->events[0] && !rule_names_check("CTFTRACE_EVENTS", settings->events)) {
    struct rules_change *change = pages_alloc(sizeof *change);
    if (change && !rules_append(process.header, "*", change))
      copy_shared_text(process.recording.page->events, change->text, RULES_MAX_TEXT);
    pages_free(change, sizeof *change);
  }
  if (settings->flight && settings->triggers[0])
    rule_names_check("CTFTRACE_SNAPSHOT_ON", settings->triggers);
  if (settings->keep[0])
    rule_names_check("CTFTRACE_KEEP", settings->keep);
  if (settings->stacks[0] && strcmp(settings->stacks, USUAL_STACKS) != 0)
    rule_names_check("CTFTRACE_STACKS", settings->stacks);
}
