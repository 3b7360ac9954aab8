/* The sums of scopes by the value of a field. A group is a `struct scope` that has only sums. */
#include "common/base/text.h"
#include "common/format/libc.h"
#include "tools/analysis/details.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/slowest.h"

enum { GROUPS_MAX = 100000 };

const char *group_fields_unless_known(struct analysis *analysis, const char *field) {
  struct dict names = {0}, begins = {0};
  for (int is_end = 0; is_end < 2; is_end++)
    for (size_t i = 0; i < ctfread_class_count(analysis->reader); i++) {
      const struct ctfread_class *class = ctfread_class_at(analysis->reader, i);
      const struct ctfread_type *type = ctfread_class_type(class, CTFREAD_PAYLOAD);
      struct run_class run = run_class_of(class);
      if (!type || run.side != (is_end ? SIDE_END : SIDE_BEGIN) ||
          libc_event_named(ctfread_class_name(class)))
        continue;
      const char *name;
      for (size_t member = 0; ctfread_type_member(type, member, &name); member++) {
        const char *full = analysis_text(analysis, "%d %.*s %s", run.is_async, (int)run.name_length,
                                         ctfread_class_name(class), name);
        if (!is_end)
          dict_string(&begins, full);
        else if (!run.is_async && !strcmp(name, "duration"))
          continue;
        else if (dict_find(&begins, full, strlen(full)))
          name = analysis_text(analysis, END_PREFIX "%s", name);
        dict_string(&names, name);
      }
    }
  struct text list = {0};
  for (size_t i = 0; i < names.count; i++)
    text_format(&list, "%s%s", i ? ", " : "", (const char *)dict_key(names.records[i]));
  const char *known = dict_find(&names, field, strlen(field))
                          ? NULL
                          : analysis_text(analysis, "%s", list.bytes ?: "");
  text_free(&list);
  dict_free(&names);
  dict_free(&begins);
  return known;
}

static struct scope *group_of(struct analysis *analysis, const struct scope *scope,
                              struct run_fields fields) {
  struct details *details = analysis->details;
  const struct output *draft = &details->writer.draft;
  const void *key[] = {scope, NULL};
  if (fields_draft_one(&details->writer, fields, details->options.by)) {
    size_t length = draft->at - draft->buffer;
    bool is_full = details->groups.count >= GROUPS_MAX;
    if (!is_full || dict_find(&analysis->texts, draft->buffer, length))
      key[1] = dict_text(&analysis->texts, draft->buffer, length);
    if (is_full && !(key[1] && dict_find(&details->groups, key, sizeof key)))
      key[1] = "(others)";
  }
  struct scope *group = dict_get(&details->groups, key, sizeof key, sizeof *group, NULL);
  group->group = key[1];
  return group;
}

static void move(uint64_t *to, uint64_t *from) {
  *to += *from;
  *from = 0;
}

void groups_add(struct analysis *analysis, struct scope *scope, const struct run *run,
                const struct event *last, uint64_t duration) {
  struct details *details = analysis->details;
  struct scope *group =
      group_of(analysis, scope, fields_of_run(details, run, last, &details->second));
  if (last)
    histogram_add(&group->durations, duration);
  move(&group->total_ns, &scope->total_ns);
  move(&group->self_ns, &scope->self_ns);
  move(&group->cpu_ns, &scope->cpu_ns);
  move(&group->recursive_ns, &scope->recursive_ns);
  move(&group->unfinished, &scope->unfinished);
}

/* What is not known of a scope is not known of its groups. */
void groups_finish(struct details *details) {
  DICT_EACH(struct scope, group, details->groups) {
    struct scope sums = *group;
    *group = **(const struct scope *const *)dict_key(group);
    group->group = sums.group;
    group->durations = sums.durations;
    group->total_ns = sums.total_ns - (group->overlaps ? 0 : sums.recursive_ns);
    group->self_ns = sums.self_ns;
    group->cpu_ns = sums.cpu_ns;
    group->unfinished = sums.unfinished;
  }
}

void groups_free(struct details *details) {
  DICT_EACH(struct scope, group, details->groups)
    histogram_free(&group->durations);
  dict_free(&details->groups);
}
