/* Dates, times of day, seconds since the epoch, and offsets from a trace's ends. */
#include "tools/input/moment.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/base/values.h"

enum { BILLION = 1000000000, DAY = 24 * 3600 };

/* A time beyond what 64 bits hold is before or after everything. */
static int64_t join(int64_t seconds, int64_t ns) {
  int64_t result;
  if (__builtin_mul_overflow(seconds, BILLION, &result) ||
      __builtin_add_overflow(result, ns, &result))
    return seconds < 0 ? INT64_MIN : INT64_MAX;
  return result;
}

/* A double would lose the nanoseconds. */
static int64_t take_fraction(const char **at) {
  int64_t ns = 0;
  if ((**at != '.' && **at != ',') || !isdigit((unsigned char)(*at)[1]))
    return 0;
  for (int64_t worth = BILLION / 10; isdigit((unsigned char)*++*at); worth /= 10)
    ns += worth * (**at - '0');
  return ns;
}

static bool take_format(const char **at, const char *format, struct tm *parts) {
  struct tm tried = *parts;
  const char *end = isdigit((unsigned char)**at) ? strptime(*at, format, &tried) : NULL;
  if (end) {
    *at = end;
    *parts = tried;
  }
  return end;
}

static bool take_zone(const char *at, struct moment *moment) {
  at += strspn(at, " ");
  moment->has_zone = *at;
  if (!*at || span_is(span_of(at), "z|utc|gmt"))
    return true;
  struct tm parts = {0};
  const char *end = strptime(at, "%z", &parts);
  moment->zone_seconds = (int)parts.tm_gmtoff;
  return end && !*end;
}

static int64_t seconds_of(const struct moment *moment, struct tm parts) {
  parts.tm_isdst = -1;
  return moment->has_zone ? timegm(&parts) - moment->zone_seconds : mktime(&parts);
}

static bool is_real_day(struct tm parts) {
  struct tm normal = {.tm_year = parts.tm_year, .tm_mon = parts.tm_mon, .tm_mday = parts.tm_mday};
  timegm(&normal);
  return normal.tm_mday == parts.tm_mday;
}

static bool parse_calendar(const char *at, struct moment *moment) {
  struct tm *parts = &moment->clock;
  bool has_date = take_format(&at, "%Y-%m-%d", parts) || take_format(&at, "%Y/%m/%d", parts);
  at += has_date ? strspn(at, "Tt _") : 0;
  bool has_time = take_format(&at, "%H:%M:%S", parts);
  moment->ns = has_time ? take_fraction(&at) : 0;
  has_time = has_time || take_format(&at, "%H:%M", parts);
  if (!(has_date ? is_real_day(*parts) : has_time) || !take_zone(at, moment))
    return false;
  moment->kind = has_date ? MOMENT_ABSOLUTE : MOMENT_TIME_OF_DAY;
  if (has_date)
    moment->ns = join(seconds_of(moment, *parts), moment->ns);
  return true;
}

static bool parse_epoch(const char *at, struct moment *moment) {
  at += *at == '@';
  size_t digits = strspn(at, "0123456789");
  if (!digits || digits > 10)
    return false;
  int64_t seconds = 0;
  while (digits-- > 0)
    seconds = 10 * seconds + (*at++ - '0');
  *moment = (struct moment){.kind = MOMENT_ABSOLUTE, .ns = join(seconds, take_fraction(&at))};
  return !*at;
}

bool parse_moment(const char *text, struct moment *moment) {
  static const char minus_sign[] = "\u2212";
  struct span span = span_trim(span_of(text));
  char clean[80];
  if (span.length >= sizeof clean)
    return false;
  if (span.length > 2 && span.at[0] == '[' && span.at[span.length - 1] == ']')
    span = (struct span){span.at + 1, span.length - 2}; /* As babeltrace prints it. */
  snprintf(clean, sizeof clean, "%.*s", (int)span.length, span.at);
  *moment = (struct moment){0};
  size_t sign = strncmp(clean, minus_sign, strlen(minus_sign)) ? *clean == '+' || *clean == '-'
                                                               : strlen(minus_sign);
  if (!sign)
    return parse_calendar(clean, moment) || parse_epoch(clean, moment);
  uint64_t distance;
  if (!parse_time(span_trim(span_of(clean + sign)), &distance) || distance > INT64_MAX)
    return false;
  moment->kind = *clean == '+' ? MOMENT_AFTER_START : MOMENT_BEFORE_END;
  moment->ns = (int64_t)distance;
  return true;
}

/* The one that is nearest to the trace's start, so that a trace may run past midnight. */
static int64_t time_of_day(const struct moment *moment, int64_t first_ns) {
  time_t start = first_ns / BILLION, shifted = start + moment->zone_seconds;
  struct tm parts;
  (moment->has_zone ? gmtime_r : localtime_r)(&shifted, &parts);
  parts.tm_hour = moment->clock.tm_hour;
  parts.tm_min = moment->clock.tm_min;
  parts.tm_sec = moment->clock.tm_sec;
  parts.tm_mday += seconds_of(moment, parts) < start - DAY / 2;
  return join(seconds_of(moment, parts), moment->ns);
}

int64_t moment_ns(const struct moment *moment, int64_t first_ns, int64_t last_ns) {
  int64_t ns;
  switch (moment->kind) {
  case MOMENT_AFTER_START:
    return __builtin_add_overflow(first_ns, moment->ns, &ns) ? INT64_MAX : ns;
  case MOMENT_BEFORE_END:
    return __builtin_sub_overflow(last_ns, moment->ns, &ns) ? INT64_MIN : ns;
  case MOMENT_TIME_OF_DAY:
    return time_of_day(moment, first_ns);
  default:
    return moment->ns;
  }
}
