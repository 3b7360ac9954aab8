/* Reads the value of --top. */
#include "tools/commands/rows_flag.h"

#include "common/base/values.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

size_t parse_rows(const char *typed) {
  struct span text = span_trim(span_of(typed ?: ""));
  if (!text.length)
    return 0;
  if (span_is(text, "all|0"))
    return SIZE_MAX;
  uint64_t rows;
  if (!parse_count(text, &rows))
    die(EXIT_USAGE, "--top %s: not a number of rows; try 20 or all", typed);
  return rows;
}
