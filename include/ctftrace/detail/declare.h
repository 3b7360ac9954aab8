/* Turns an event's rows into its declaration and its site. */
#ifndef CTFTRACE_DECLARE_H
#define CTFTRACE_DECLARE_H

#include "../inline.h"
#include "fields.h"

/* clang-format off */
#define CTFTRACE_UNUSED_ __attribute__((unused))

/* Takes the `;` after a declaration, and reports a number or a mix of kinds that cannot be. */
#define CTFTRACE_CHECK_(id, formats) \
  enum { formats_of_##id = formats }; \
  CTFTRACE_ASSERT_(!(formats_of_##id & CTFTRACE_F_BAD_NUMBER_), \
      "ctftrace: bad width, length or alignment"); \
  CTFTRACE_ASSERT_(!(formats_of_##id & CTFTRACE_F_BAD_MIX_), "ctftrace: these kinds do not combine")
#define CTFTRACE_FORMATS_(...) (0 CTFTRACE_ALL_(CTFTRACE_OR_FORMAT_, __VA_ARGS__))

#define CTFTRACE_TEXT_OF_(start, ...) start CTFTRACE_ALL_(CTFTRACE_NAME_, __VA_ARGS__)
#define CTFTRACE_FIELDS_(...) {CTFTRACE_ALL_(CTFTRACE_FIELD_, __VA_ARGS__) {0, 0, NULL}}
#define CTFTRACE_DATA_(name, words, ...) \
  static const struct { \
    char text[sizeof words]; \
    CTFTRACE_STRUCT_TYPE_(ctftrace_field) fields[CTFTRACE_COUNT_(, __VA_ARGS__) + 1]; \
  } name CTFTRACE_UNUSED_ = {words, CTFTRACE_FIELDS_(__VA_ARGS__)};

/* The argument `as` says what an event stands for: (kind, level, line, function, more text). In C++
 * `function` is evaluated inside a local class, so it must be a constexpr variable. */
#define CTFTRACE_AS_(kind, level) (CTFTRACE_CLASS_##kind, level, 0, NULL, )
/* With the level of a list of fields. `kind` starts with `_`, and so is no macro of the program. */
#define CTFTRACE_AS_LISTED_(e, kind, ...) \
  (CTFTRACE_CLASS##kind, CTFTRACE_LEVEL_IN_(e, e##__VA_ARGS__), 0, NULL, )
#define CTFTRACE_AS_FUNCTION_(kind, level, function) (CTFTRACE_CLASS_##kind, level, 0, function, )
#define CTFTRACE_HEAD_(words, kind, level, line, function, more) \
  {CTFTRACE_STATE_NEW, sizeof(struct ctftrace_head), CTFTRACE_MAGIC_, kind, level, \
   sizeof(words more), line, function}, words more
#define CTFTRACE_MORE_TEXT_(kind, level, line, function, more) more
#define CTFTRACE_CONTENT_(as, words, ...) \
  {CTFTRACE_APPLY_(CTFTRACE_HEAD_, words, CTFTRACE_OPEN_ as), CTFTRACE_FIELDS_(__VA_ARGS__)}

#ifndef CTFTRACE_DISABLE

#define CTFTRACE_KEEP_(...) __VA_ARGS__
#define CTFTRACE_FILE_SITE_(site, as, words, ...) \
  static const struct { \
    struct ctftrace_head head; \
    char text[sizeof(words CTFTRACE_MORE_TEXT_ as)]; \
    struct ctftrace_field fields[CTFTRACE_COUNT_(, __VA_ARGS__) + 1]; \
  } declared_##site CTFTRACE_UNUSED_ = CTFTRACE_CONTENT_(as, words, __VA_ARGS__); \
  static ctftrace_site site[1] CTFTRACE_UNUSED_ = {CTFTRACE_NEW_SITE_(&declared_##site)};

#ifdef __cplusplus
#define CTFTRACE_DECLARED_MEMBER_(as, words, ...) \
  CTFTRACE_UNUSED_ static constexpr ::ctftrace_detail::declaration< \
      sizeof(words CTFTRACE_MORE_TEXT_ as), CTFTRACE_COUNT_(, __VA_ARGS__) + 1> \
  declared() { return CTFTRACE_CONTENT_(as, words, __VA_ARGS__); }
#define CTFTRACE_LOCAL_SITE_(name, as, words, ...) \
  struct place_of_##name { CTFTRACE_DECLARED_MEMBER_(as, words, __VA_ARGS__) }; \
  ctftrace_site *const name = &::ctftrace_detail::site<place_of_##name>::pointer;
#else
#define CTFTRACE_LOCAL_SITE_ CTFTRACE_FILE_SITE_
#endif

#else

#define CTFTRACE_KEEP_(...)
#define CTFTRACE_FILE_SITE_(site, ...) enum { site };
#define CTFTRACE_LOCAL_SITE_(...)

#endif

#define CTFTRACE_SITE_HERE_(site, as, title, ...) \
  CTFTRACE_ALL_(CTFTRACE_VERDICT_, __VA_ARGS__) \
  CTFTRACE_LOCAL_SITE_(site, as, CTFTRACE_TEXT_OF_(title, __VA_ARGS__), __VA_ARGS__) \
  CTFTRACE_CHECK_TITLE_(title); \
  CTFTRACE_CHECK_LEVEL_ as; \
  CTFTRACE_CHECK_(site, CTFTRACE_FORMATS_(__VA_ARGS__))
#define CTFTRACE_CHECK_TITLE_(title) \
  CTFTRACE_ASSERT_(sizeof title <= 251, \
      "ctftrace: an event needs a name after its provider, and at most 249 bytes for both")
/* clang-format on */

#endif
