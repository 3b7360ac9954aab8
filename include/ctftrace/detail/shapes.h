/* A shape is the way in which a kind's values are passed and gone over. Each has five macros:
 *
 *   _ARGUMENT_  the type of its argument, and whether a length follows that (PAIR) or not (ONE)
 *   _ABSENT_    whether the field is missing (a plain number never is)
 *   _PUT_       measures or writes the value `v` through the cursor `ctftrace_to`
 *   _MEMBER_    declares it in a structure
 *   _FETCH_     reads it from a structure's member `m` as if it were an argument */
#ifndef CTFTRACE_SHAPES_H
#define CTFTRACE_SHAPES_H

#include "language.h"

/* NULL where the items are missing. */
CTFTRACE_FOLDED_ const void *ctftrace_item_(const void *items, size_t i, size_t size) {
  return items ? (const char *)items + i * size : (const char *)NULL;
}

/* clang-format off */
#define CTFTRACE_IS_NULL_(v) !v
#define CTFTRACE_IS_NULL_PAIR_(v) (!v && length_##v)
#define CTFTRACE_FETCH_ONE_(format, type, count, v, m) v = ctftrace_from->m;
#define CTFTRACE_FETCH_PAIR_(format, type, count, v, m) \
  v = ctftrace_from->m, length_##v = ctftrace_from->m##_length;
#define CTFTRACE_FETCH_FIXED_(format, type, count, v, m) \
  CTFTRACE_ASSERT_(sizeof ctftrace_from->m == (count) * sizeof(type), \
                   "ctftrace: the array " #m " has another size than its kind"); \
  v = ctftrace_from->m;
#define CTFTRACE_PUT_ITEMS_(codec, type, format, items, count) \
  if (CTFTRACE_IS_PLAIN_(format)) \
    ctftrace_put_bytes_(ctftrace_to, (const void *)items, (count) * sizeof(type)); \
  else \
    for (size_t ctftrace_i = 0; ctftrace_i < (count); ctftrace_i++) \
      codec(ctftrace_to, ctftrace_item_(items, ctftrace_i, sizeof(type)), sizeof(type), format);

#define CTFTRACE_VALUE_ARGUMENT_(type, count) _ONE, CTFTRACE_NUMBER_TYPE_(type)
#define CTFTRACE_VALUE_PUT_(codec, type, format, count, v) \
  CTFTRACE_IS_PLAIN_(format) ? ctftrace_put_bytes_(ctftrace_to, &v, sizeof(type)) \
                             : codec(ctftrace_to, &v, sizeof(type), format);
#define CTFTRACE_VALUE_MEMBER_(type, count, m) type m;
#define CTFTRACE_VALUE_FETCH_(format, type, count, v, m) \
  CTFTRACE_ASSERT_(((format) & (CTFTRACE_F_PACKED_ | CTFTRACE_F_BOOL_)) || \
                   CTFTRACE_MEMBER_SIZE_(ctftrace_from->m) == sizeof(type), \
                   "ctftrace: the member " #m " has another size than its kind"); \
  v = ctftrace_from->m;

#define CTFTRACE_MAYBE_ARGUMENT_(type, count) _ONE, CTFTRACE_OPTIONAL_TYPE_(type)
#define CTFTRACE_MAYBE_ABSENT_ CTFTRACE_IS_NULL_
#define CTFTRACE_MAYBE_PUT_(codec, type, format, count, v) \
  codec(ctftrace_to, (type const *)v, sizeof(type), format);
#define CTFTRACE_MAYBE_MEMBER_(type, count, m) type const *m;
#define CTFTRACE_MAYBE_FETCH_ CTFTRACE_FETCH_ONE_

#define CTFTRACE_RECORD_ARGUMENT_(type, count) _ONE, type const *
#define CTFTRACE_RECORD_ABSENT_ CTFTRACE_IS_NULL_
#define CTFTRACE_RECORD_PUT_ CTFTRACE_MAYBE_PUT_
#define CTFTRACE_RECORD_MEMBER_ CTFTRACE_VALUE_MEMBER_
#define CTFTRACE_RECORD_FETCH_(format, type, count, v, m) v = &ctftrace_from->m;

#define CTFTRACE_ARRAY_ARGUMENT_(type, count) _ONE, CTFTRACE_ARRAY_TYPE_(type, count)
#define CTFTRACE_ARRAY_ABSENT_ CTFTRACE_IS_NULL_
#define CTFTRACE_ARRAY_PUT_(codec, type, format, count, v) \
  CTFTRACE_PUT_ITEMS_(codec, type, format, v, (size_t)(count))
#define CTFTRACE_ARRAY_MEMBER_(type, count, m) type m[count];
#define CTFTRACE_ARRAY_FETCH_ CTFTRACE_FETCH_FIXED_

#define CTFTRACE_SEQUENCE_ARGUMENT_(type, count) _PAIR, type const *
#define CTFTRACE_SEQUENCE_ABSENT_ CTFTRACE_IS_NULL_PAIR_
#define CTFTRACE_SEQUENCE_PUT_(codec, type, format, count, v) { \
    size_t ctftrace_count = \
        ctftrace_begin_sequence_(ctftrace_to, v ? length_##v : 0, sizeof(type), format); \
    CTFTRACE_PUT_ITEMS_(codec, type, format, v, ctftrace_count) \
    ctftrace_end_sequence_(ctftrace_to, format); \
  }
#define CTFTRACE_SEQUENCE_MEMBER_(type, count, m) type const *m; size_t m##_length;
#define CTFTRACE_SEQUENCE_FETCH_ CTFTRACE_FETCH_PAIR_

#define CTFTRACE_BYTES_ARGUMENT_(type, count) _PAIR, const void *
#define CTFTRACE_BYTES_ABSENT_ CTFTRACE_IS_NULL_PAIR_
#define CTFTRACE_BYTES_PUT_ CTFTRACE_SEQUENCE_PUT_
#define CTFTRACE_BYTES_MEMBER_(type, count, m) CTFTRACE_SEQUENCE_MEMBER_(void, count, m)
#define CTFTRACE_BYTES_FETCH_ CTFTRACE_FETCH_PAIR_

#define CTFTRACE_STRING_ARGUMENT_(type, count) _ONE, CTFTRACE_STRING_TYPE_
#define CTFTRACE_STRING_ABSENT_(v) !CTFTRACE_STRING_TEXT_(v)
#define CTFTRACE_STRING_PUT_(codec, type, format, count, v) \
  ctftrace_put_string_(ctftrace_to, CTFTRACE_STRING_TEXT_(v), CTFTRACE_STRING_LENGTH_(v), count);
#define CTFTRACE_STRING_MEMBER_ CTFTRACE_VALUE_MEMBER_
#define CTFTRACE_STRING_FETCH_ CTFTRACE_FETCH_ONE_

#define CTFTRACE_SIZED_ARGUMENT_(type, count) _PAIR, const char *
#define CTFTRACE_SIZED_ABSENT_ CTFTRACE_IS_NULL_
#define CTFTRACE_SIZED_PUT_(codec, type, format, count, v) \
  ctftrace_put_sized_string_(ctftrace_to, v, length_##v);
#define CTFTRACE_SIZED_MEMBER_(type, count, m) CTFTRACE_SEQUENCE_MEMBER_(char, count, m)
#define CTFTRACE_SIZED_FETCH_ CTFTRACE_FETCH_PAIR_

#define CTFTRACE_CHARS_ARGUMENT_ CTFTRACE_STRING_ARGUMENT_
#define CTFTRACE_CHARS_ABSENT_ CTFTRACE_STRING_ABSENT_
#define CTFTRACE_CHARS_PUT_(codec, type, format, count, v) \
  ctftrace_put_chars_(ctftrace_to, CTFTRACE_STRING_TEXT_(v), CTFTRACE_STRING_LENGTH_(v), count);
#define CTFTRACE_CHARS_MEMBER_ CTFTRACE_ARRAY_MEMBER_
#define CTFTRACE_CHARS_FETCH_ CTFTRACE_FETCH_FIXED_

/* In C++, a field that takes a pointer and a length and is given one value, such as a std::vector,
 * has the shape SHAPE_WHOLE in place of SHAPE. */
#ifdef __cplusplus
#define CTFTRACE_SEQUENCE_HAS_WHOLE_ ~, ~
#define CTFTRACE_BYTES_HAS_WHOLE_ ~, ~
#define CTFTRACE_SIZED_HAS_WHOLE_ ~, ~
#endif
#define CTFTRACE_PUT_WHOLE_(put, codec, type, format, count, v) { \
    const auto ctftrace_items = v.items; \
    const size_t length_ctftrace_items = v.length; \
    put(codec, type, format, count, ctftrace_items) \
  }
#define CTFTRACE_SEQUENCE_WHOLE_ARGUMENT_(type, count) _ONE, ::ctftrace_detail::range<type const *>
#define CTFTRACE_SEQUENCE_WHOLE_ABSENT_(v) (!v.items && v.length)
#define CTFTRACE_SEQUENCE_WHOLE_PUT_(...) CTFTRACE_PUT_WHOLE_(CTFTRACE_SEQUENCE_PUT_, __VA_ARGS__)
#define CTFTRACE_BYTES_WHOLE_ARGUMENT_(type, count) _ONE, ::ctftrace_detail::range<const void *>
#define CTFTRACE_BYTES_WHOLE_ABSENT_ CTFTRACE_SEQUENCE_WHOLE_ABSENT_
#define CTFTRACE_BYTES_WHOLE_PUT_ CTFTRACE_SEQUENCE_WHOLE_PUT_
#define CTFTRACE_SIZED_WHOLE_ARGUMENT_(type, count) _ONE, ::ctftrace_detail::range<const char *>
#define CTFTRACE_SIZED_WHOLE_ABSENT_(v) !v.items
#define CTFTRACE_SIZED_WHOLE_PUT_(...) CTFTRACE_PUT_WHOLE_(CTFTRACE_SIZED_PUT_, __VA_ARGS__)

/* The shape of a field with a mistake in it gives no code. */
#define CTFTRACE_WRONG_IS_WRONG_ ~, ~
#define CTFTRACE_WRONG_IS_NUMBER_ ~, ~
#define CTFTRACE_WRONG_ARGUMENT_(type, count) _NONE, ~
#define CTFTRACE_WRONG_PUT_ CTFTRACE_DROP_
#define CTFTRACE_WRONG_MEMBER_ CTFTRACE_DROP_
#define CTFTRACE_WRONG_FETCH_ CTFTRACE_DROP_

/* m##_ONE_(type, ...) or m##_PAIR_(type, ...), as the shape's argument asks. */
#define CTFTRACE_BY_ARGUMENT_(m, shape, type, count, ...) \
  CTFTRACE_BY_ARITY_(m, shape##_ARGUMENT_(type, count), __VA_ARGS__)
#define CTFTRACE_BY_ARITY_(...) CTFTRACE_BY_ARITY_NOW_(__VA_ARGS__)
#define CTFTRACE_BY_ARITY_NOW_(m, arity, ...) m##arity##_(__VA_ARGS__)
/* clang-format on */

#endif
