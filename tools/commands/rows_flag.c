/* Reads the value of --top. */
#include "tools/commands/rows_flag.h"

#include "common/base/values.h"
#include "tools/util/message.h"

size_t parse_rows(const char *typed) {
  struct span text = span_trim(span_of(typed ?: ""));
  if (!text.length)
    return 0;
  if (span_is(text, "all|0"))
    return SIZE_MAX;
  struct number number;
  const char *at = text.at;
  if (!read_number(&at, &number) || !number.whole || at != text.at + text.length)
    die(EXIT_USAGE, "--top %s: not a number of rows; try 20 or all", typed);
  return number.integer;
}
