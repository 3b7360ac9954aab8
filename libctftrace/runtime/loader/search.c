/* dlopen looks at who called it, to choose the namespace, expand $ORIGIN and search for a bare
 * name. This tells when the caller makes no difference, so that a wrapper can wait for the result.
 */
#include <string.h>

#include "libctftrace/runtime/loader/changes.h"
#include "libctftrace/runtime/loader/peek.h"
#include "libctftrace/runtime/lock.h"
#include "libctftrace/runtime/modules.h"

/* The state of one question, under the process lock. */
static struct {
  const struct link_map *caller, *own;
  bool bare_name;
  size_t lists_begun;
  bool caller_in_first_list, search_differs;
} question;

/* DT_RPATH also serves every object that was loaded through its owner. */
static bool steers_search(const struct listed *entry, bool is_calling) {
  ElfW(Dyn) tags[64];
  for (uintptr_t at = (uintptr_t)entry->copy.l_ld; at; at += sizeof tags) {
    size_t count = peek(tags, at, sizeof tags) / sizeof *tags;
    for (const ElfW(Dyn) *tag = tags; tag < tags + count; tag++) {
      if (tag->d_tag == DT_NULL)
        return false;
      bool own_search =
          tag->d_tag == DT_RUNPATH || (tag->d_tag == DT_FLAGS_1 && tag->d_un.d_val & DF_1_NODEFLIB);
      if (tag->d_tag == DT_RPATH || (is_calling && own_search))
        return true;
    }
    if (count < sizeof tags / sizeof *tags)
      return true;
  }
  return false;
}

static void consider(const struct listed *entry) {
  question.lists_begun += !entry->copy.l_prev;
  if (question.lists_begun > 1)
    return;
  question.caller_in_first_list |= entry->at == question.caller;
  if (question.bare_name && !question.search_differs)
    question.search_differs =
        steers_search(entry, entry->at == question.caller || entry->at == question.own);
}

bool ctftrace_hook_can_load_for(const void *caller, const char *name) {
  if (name && strchr(name, '$'))
    return false;
  const struct module *calling = module_at((uintptr_t)caller);
  const struct module *own = module_at((uintptr_t)&question);
  bool bare_name = name && *name && !strchr(name, '/');
  if (!calling || !own)
    return false;
  if (calling->permanent && !bare_name)
    return true;
  process_lock();
  question = (typeof(question)){calling->entry.at, own->entry.at, .bare_name = bare_name};
  bool same = objects_visit(consider) && question.caller_in_first_list && !question.search_differs;
  process_unlock();
  return same;
}

void *ctftrace_hook_load(void *function, const Lmid_t *name_space, const char *name, int flags) {
  /* Volatile rules out a tail call, which would make the preload library the caller. */
  void *volatile handle = name_space ? ((typeof(&dlmopen))function)(*name_space, name, flags)
                                     : ((typeof(&dlopen))function)(name, flags);
  return handle;
}
