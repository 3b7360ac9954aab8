/* The events that a recording process has registered. */
#include "tools/control/catalog_of.h"

#include "libctftrace/ctf/description.h"
#include "libctftrace/ring/catalog.h"
#include "tools/control/target.h"

void catalog_of_buffer(struct buffer *buffer, description_visitor *visit, void *context) {
  uint64_t end = catalog_end(buffer), offset = 0;
  for (struct record record; catalog_next(buffer, end, &offset, &record);)
    if (record_text(&record) && description_valid(record_text(&record)))
      visit(record_text(&record), context);
}

int catalog_of(pid_t pid, description_visitor *visit, void *context) {
  struct target target;
  int error = target_find(&target, pid);
  for (size_t i = 0; i < target.count; i++)
    catalog_of_buffer(&target.buffers[i], visit, context);
  target_close(&target);
  return error;
}
