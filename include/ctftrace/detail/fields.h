/* Turns a list of fields, as a user writes it, into rows; and rows into pieces of code.
 *
 *   (u32, id), (string, path)
 *
 * has its names tagged first, before anything can expand them:
 *
 *   (u32, ctft_id), (string, ctft_path)
 *
 * Then each field is checked, and its kind is looked up in kinds.h:
 *
 *   (_FINE, ctft_id, CTFTRACE_VALUE, ctftrace_put_number_, uint32_t, (32), 0, NULL, values...)
 *    verdict  name   shape           codec                 type    format count named
 *
 * A wrong field becomes a harmless one with another verdict, so that it causes just one error. */
#ifndef CTFTRACE_FIELDS_H
#define CTFTRACE_FIELDS_H

#include "kinds.h"
#include "level.h"
#include "shapes.h"

/* clang-format off */
/* The rows of a list that ends in `()`, with the same end. `use` is CTFTRACE_DECLARED for fields
 * without values, _GIVEN for those with values, and _MEMBER or _NATURAL for structures. */
#define CTFTRACE_ROWS_(e, use, ...) \
  CTFTRACE_ROWS_OF_(use, CTFTRACE_EACH_(e, CTFTRACE_TAG_, use##_TAG_, e##__VA_ARGS__) ())
#define CTFTRACE_ROWS_OF_(use, ...) CTFTRACE_AFTER_LEVEL_(CTFTRACE_ROWS_NOW_, use, __VA_ARGS__)
#define CTFTRACE_ROWS_NOW_(use, ...) CTFTRACE_EACH_(, CTFTRACE_ROW_, use, __VA_ARGS__) ()
#define CTFTRACE_TAG_(e, tag, field) tag e##field,
#define CTFTRACE_DECLARED_TAG_(kind, ...) (kind, ctft_##__VA_ARGS__)
#define CTFTRACE_GIVEN_TAG_ CTFTRACE_DECLARED_TAG_
/* A member keeps its plain name too, as its value: that one is C's to expand. */
#define CTFTRACE_MEMBER_TAG_(kind, ...) (kind, ctft_##__VA_ARGS__, __VA_ARGS__)
#define CTFTRACE_NATURAL_TAG_ CTFTRACE_MEMBER_TAG_

#define CTFTRACE_ROW_(e, use, field) \
  CTFTRACE_IF_(CTFTRACE_IS_LIST_ field, CTFTRACE_ROW_ALONE_, CTFTRACE_NOT_A_FIELD_) \
  (use, CTFTRACE_DROP_ field, CTFTRACE_OPEN_ field),
#define CTFTRACE_ROW_ALONE_(use, rest, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_LIST_ rest, CTFTRACE_NOT_A_FIELD_, CTFTRACE_ROW_NAMED_)(use, __VA_ARGS__)
#define CTFTRACE_ROW_NAMED_(use, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_NAMELESS_(__VA_ARGS__, , ), CTFTRACE_NOT_A_FIELD_, CTFTRACE_ROW_KIND_) \
  (use, CTFTRACE_KIND_OF_(__VA_ARGS__, ~), __VA_ARGS__)
#define CTFTRACE_IS_NAMELESS_(kind, name, ...) CTFTRACE_NO_NAME_##name
#define CTFTRACE_NO_NAME_ ~, ~
#define CTFTRACE_NO_NAME_ctft_ ~, ~
#define CTFTRACE_KIND_OF_(kind, ...) CTFTRACE_WHOLE_KIND_(CTFTRACE_KIND_##kind, kind)
#define CTFTRACE_ROW_KIND_(use, kind, spelling, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_LIST_ kind, use##_ROW_, CTFTRACE_NOT_A_KIND_)(spelling, kind, \
      __VA_ARGS__)

/* Probes for "at most one argument" and "at most two". */
#define CTFTRACE_IS_ONE_(...) CTFTRACE_THIRD_(~, __VA_ARGS__, CTFTRACE_YES_, ~)
#define CTFTRACE_IS_TWO_(...) CTFTRACE_THIRD_(__VA_ARGS__, CTFTRACE_YES_, CTFTRACE_YES_, ~)
#define CTFTRACE_YES_ ~, ~

#define CTFTRACE_DECLARED_ROW_(spelling, kind, ...) CTFTRACE_IF_(CTFTRACE_IS_ONE_(__VA_ARGS__), \
  (_FINE, __VA_ARGS__, CTFTRACE_OPEN_ kind, ~), CTFTRACE_WRONG_ROW_(_NOT_A_FIELD, ~))
#define CTFTRACE_GIVEN_ROW_(spelling, kind, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_TWO_(__VA_ARGS__), CTFTRACE_IF_(CTFTRACE_IS_ONE_(__VA_ARGS__), \
  CTFTRACE_NO_VALUE_, CTFTRACE_ONE_VALUE_), CTFTRACE_FINE_ROW_)(kind, __VA_ARGS__)
#define CTFTRACE_ONE_VALUE_(kind, ...) CTFTRACE_FINE_ROW_(CTFTRACE_AS_WHOLE_ kind, __VA_ARGS__)
#define CTFTRACE_AS_WHOLE_(shape, ...) \
  (CTFTRACE_IF_(shape##_HAS_WHOLE_, shape##_WHOLE, shape), __VA_ARGS__)
/* A field that came out of the user's own macro was not tagged: its name is its member. */
#define CTFTRACE_MEMBER_ROW_(spelling, kind, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_TWO_(__VA_ARGS__), CTFTRACE_IF_(CTFTRACE_IS_ONE_(__VA_ARGS__), \
  CTFTRACE_UNTAGGED_ROW_, CTFTRACE_FINE_ROW_), CTFTRACE_NOT_A_FIELD_)(kind, __VA_ARGS__)
#define CTFTRACE_UNTAGGED_ROW_(kind, name) CTFTRACE_FINE_ROW_(kind, ctft_##name, name)
#define CTFTRACE_NATURAL_ROW_(spelling, kind, ...) \
  CTFTRACE_MEMBER_ROW_(spelling, CTFTRACE_AS_NATURAL_ kind, __VA_ARGS__)
#define CTFTRACE_AS_NATURAL_(shape, codec, type, format, ...) \
  (shape, codec, type, (format | CTFTRACE_NATURAL_ALIGN_(format)), __VA_ARGS__)
#define CTFTRACE_FINE_ROW_(kind, name, ...) (_FINE, name, CTFTRACE_OPEN_ kind, __VA_ARGS__)

#define CTFTRACE_WRONG_ROW_(verdict, spelling) \
  (verdict, wrong, CTFTRACE_WRONG, ~, ~, 8, 0, NULL, spelling)
#define CTFTRACE_NOT_A_FIELD_(...) CTFTRACE_WRONG_ROW_(_NOT_A_FIELD, ~)
#define CTFTRACE_NO_VALUE_(...) CTFTRACE_WRONG_ROW_(_NO_VALUE, ~)
#define CTFTRACE_NOT_A_KIND_(spelling, ...) \
  CTFTRACE_WRONG_ROW_(CTFTRACE_IF_(CTFTRACE_IS_##spelling, _TOO_MANY, \
      CTFTRACE_IF_(CTFTRACE_THE_WORD_##spelling, _LATE_LEVEL, _NOT_A_KIND)), spelling)
#define CTFTRACE_IS_ctftrace_too_many ~, ~

/* m(row) for each row. */
#define CTFTRACE_ALL_(m, ...) CTFTRACE_EACH_(, CTFTRACE_ONE_ROW_, m, __VA_ARGS__)
#define CTFTRACE_ONE_ROW_(e, m, row) m row

/* The pragma's error points at the user's line, with no list of macros below it. */
#define CTFTRACE_ERROR_(...) CTFTRACE_PRAGMA_(GCC error #__VA_ARGS__)
/* Refuses a list of arguments that is empty. */
#define CTFTRACE_NEEDS_(words, ...) \
  CTFTRACE_ASSERT_(__extension__ sizeof #__VA_ARGS__ > 1, "ctftrace: " words)
#define CTFTRACE_VERDICT_(verdict, v, shape, codec, type, format, count, named, ...) \
  CTFTRACE_VERDICT##verdict##_(__VA_ARGS__)
#define CTFTRACE_VERDICT_FINE_(...)
#define CTFTRACE_VERDICT_NOT_A_FIELD_(...) \
  CTFTRACE_ERROR_(ctftrace: a field is (kind, name), with one comma between two fields)
#define CTFTRACE_VERDICT_NO_VALUE_(...) \
  CTFTRACE_ERROR_(ctftrace: here a field needs its value: (kind, name, value))
#define CTFTRACE_VERDICT_NOT_A_KIND_(...) \
  CTFTRACE_ERROR_(ctftrace: __VA_ARGS__ is not a field kind; ctftrace.h lists them)
#define CTFTRACE_VERDICT_LATE_LEVEL_(...) \
  CTFTRACE_ERROR_(ctftrace: (level, NAME) stands before the fields of an event)
#define CTFTRACE_VERDICT_TOO_MANY_(...) \
  CTFTRACE_ERROR_(ctftrace: more than 32 fields; group some with TRACE_STRUCT)

/* Pieces of the declaration. */
#define CTFTRACE_NAME_(verdict, v, ...) " " #v
#define CTFTRACE_FIELD_(verdict, v, shape, codec, type, format, count, named, ...) \
  {(uint32_t)format, (uint32_t)(count), named},
#define CTFTRACE_OR_FORMAT_(verdict, v, shape, codec, type, format, ...) | format
#define CTFTRACE_OR_MEMBER_(verdict, v, shape, codec, type, format, ...) \
  | CTFTRACE_FORMAT_MEMBER_(format)

/* Three ways to get the values into variables: as parameters, from the values that were given with
 * the fields, and from a structure. */
#define CTFTRACE_PARAMETER_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_BY_ARGUMENT_(CTFTRACE_PARAMETER, shape, type, count, v)
#define CTFTRACE_PARAMETER_NONE_(type, v)
#define CTFTRACE_PARAMETER_ONE_(type, v) type v __attribute__((unused)),
#define CTFTRACE_PARAMETER_PAIR_(type, v) \
  CTFTRACE_PARAMETER_ONE_(type, v) CTFTRACE_PARAMETER_ONE_(size_t, length_##v)
#define CTFTRACE_ARGUMENT_(verdict, v, shape, codec, type, format, count, named, ...) \
  CTFTRACE_BY_ARGUMENT_(CTFTRACE_ARGUMENT, shape, type, count, __VA_ARGS__)
#define CTFTRACE_ARGUMENT_NONE_(...)
#define CTFTRACE_ARGUMENT_ONE_(type, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_ONE_(__VA_ARGS__), CTFTRACE_OPEN_, ::ctftrace_detail::only)(__VA_ARGS__),
#define CTFTRACE_ARGUMENT_PAIR_(type, ...) __VA_ARGS__,

#define CTFTRACE_LOCAL_(verdict, v, shape, codec, type, format, count, named, ...) \
  CTFTRACE_BY_ARGUMENT_(CTFTRACE_LOCAL, shape, type, count, v, __VA_ARGS__)
#define CTFTRACE_LOCAL_NONE_(...)
/* The commas may be those of a compound literal, so the compiler has to count the values. */
#define CTFTRACE_LOCAL_ONE_(type, v, ...) \
  type given_##v[] = {__VA_ARGS__}; \
  CTFTRACE_ASSERT_(sizeof given_##v == sizeof(type), "ctftrace: this kind takes one value"); \
  type v __attribute__((unused)) = given_##v[0];
#define CTFTRACE_LOCAL_PAIR_(type, v, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_ONE_(__VA_ARGS__), CTFTRACE_NOT_A_PAIR_, CTFTRACE_IF_( \
      CTFTRACE_IS_TWO_(__VA_ARGS__), CTFTRACE_LOCAL_BOTH_, CTFTRACE_NOT_A_PAIR_))(type, v, __VA_ARGS__)
#define CTFTRACE_LOCAL_BOTH_(type, v, pointer, length) \
  type v __attribute__((unused)) = (pointer); size_t length_##v __attribute__((unused)) = (length);
#define CTFTRACE_NOT_A_PAIR_(type, v, ...) \
  CTFTRACE_ERROR_(ctftrace: this kind takes two values: a pointer and a length) \
  CTFTRACE_LOCAL_BOTH_(type, v, NULL, 0)

#define CTFTRACE_MEMBER_(verdict, v, shape, codec, type, format, count, named, m) \
  shape##_MEMBER_(type, count, m)
#define CTFTRACE_PUT_MEMBER_(verdict, v, shape, codec, type, format, count, named, m) \
  CTFTRACE_BY_ARGUMENT_(CTFTRACE_ZEROED, shape, type, count, v) \
  if (ctftrace_from) { shape##_FETCH_(format, type, count, v, m) } \
  shape##_PUT_(codec, type, format, count, v)
#define CTFTRACE_ZEROED_NONE_(type, v)
#define CTFTRACE_ZEROED_ONE_(type, v) type v = CTFTRACE_ZERO_;
#define CTFTRACE_ZEROED_PAIR_(type, v) type v = NULL; size_t length_##v = 0;

/* The two passes of a serializer. */
#define CTFTRACE_MEASURE_(verdict, v, shape, codec, type, format, count, ...) \
  shape##_PUT_(codec, type, format, count, v) \
  CTFTRACE_IF_(shape##_IS_NUMBER_, CTFTRACE_DROP_, CTFTRACE_KEEP_TALLY_)(shape, v) \
  ctftrace_bit <<= 1;
#define CTFTRACE_KEEP_TALLY_(shape, v) \
  const struct ctftrace_tally tally_##v = ctftrace_take_tally_(ctftrace_to); \
  ctftrace_missing |= shape##_ABSENT_(v) ? ctftrace_bit : 0;
#define CTFTRACE_WRITE_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_IF_(shape##_IS_NUMBER_, , ctftrace_to->tally = tally_##v;) \
  shape##_PUT_(codec, type, format, count, v)
/* clang-format on */

#endif
