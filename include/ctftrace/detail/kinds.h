/* The table of field kinds. Each expands to (shape, codec, C type, format, count, named type):
 * shapes.h has the shapes, cursor.h the codecs, and declaration.h the rest. */
#ifndef CTFTRACE_KINDS_H
#define CTFTRACE_KINDS_H

#include <stdbool.h>
#include <stddef.h>

#include "../declaration.h"
#include "each.h"

/* clang-format off */
#define CTFTRACE_NUMBER_(type, format) \
  (CTFTRACE_VALUE, ctftrace_put_number_, type, (format), 0, NULL)
#define CTFTRACE_TEXT_(shape, format, limit) \
  (shape, ctftrace_put_string_item_, const char *, (CTFTRACE_F_STRING_ | format), limit, NULL)

#define CTFTRACE_KIND_u8 CTFTRACE_NUMBER_(uint8_t, 8)
#define CTFTRACE_KIND_u16 CTFTRACE_NUMBER_(uint16_t, 16)
#define CTFTRACE_KIND_u32 CTFTRACE_NUMBER_(uint32_t, 32)
#define CTFTRACE_KIND_u64 CTFTRACE_NUMBER_(uint64_t, 64)
#define CTFTRACE_KIND_i8 CTFTRACE_NUMBER_(int8_t, 8 | CTFTRACE_F_SIGNED_)
#define CTFTRACE_KIND_i16 CTFTRACE_NUMBER_(int16_t, 16 | CTFTRACE_F_SIGNED_)
#define CTFTRACE_KIND_i32 CTFTRACE_NUMBER_(int32_t, 32 | CTFTRACE_F_SIGNED_)
#define CTFTRACE_KIND_i64 CTFTRACE_NUMBER_(int64_t, 64 | CTFTRACE_F_SIGNED_)
#define CTFTRACE_KIND_x8 CTFTRACE_NUMBER_(uint8_t, 8 | CTFTRACE_F_HEX_)
#define CTFTRACE_KIND_x16 CTFTRACE_NUMBER_(uint16_t, 16 | CTFTRACE_F_HEX_)
#define CTFTRACE_KIND_x32 CTFTRACE_NUMBER_(uint32_t, 32 | CTFTRACE_F_HEX_)
#define CTFTRACE_KIND_x64 CTFTRACE_NUMBER_(uint64_t, 64 | CTFTRACE_F_HEX_)
#define CTFTRACE_KIND_be16 CTFTRACE_NUMBER_(uint16_t, 16 | CTFTRACE_F_BIG_)
#define CTFTRACE_KIND_be32 CTFTRACE_NUMBER_(uint32_t, 32 | CTFTRACE_F_BIG_)
#define CTFTRACE_KIND_be64 CTFTRACE_NUMBER_(uint64_t, 64 | CTFTRACE_F_BIG_)
#define CTFTRACE_KIND_le16 CTFTRACE_NUMBER_(uint16_t, 16 | CTFTRACE_F_LITTLE_)
#define CTFTRACE_KIND_le32 CTFTRACE_NUMBER_(uint32_t, 32 | CTFTRACE_F_LITTLE_)
#define CTFTRACE_KIND_le64 CTFTRACE_NUMBER_(uint64_t, 64 | CTFTRACE_F_LITTLE_)
#define CTFTRACE_KIND_f32 CTFTRACE_NUMBER_(float, 32 | CTFTRACE_F_FLOAT_)
#define CTFTRACE_KIND_f64 CTFTRACE_NUMBER_(double, 64 | CTFTRACE_F_FLOAT_)
#define CTFTRACE_KIND_boolean CTFTRACE_NUMBER_(bool, 8 | CTFTRACE_F_BOOL_)
#define CTFTRACE_KIND_ptr \
  CTFTRACE_NUMBER_(const volatile void *, 8 * __SIZEOF_POINTER__ | CTFTRACE_F_HEX_)
#define CTFTRACE_KIND_long_double (CTFTRACE_VALUE, ctftrace_put_long_double_, long double, \
  (__LDBL_MANT_DIG__ | CTFTRACE_F_LONG_DOUBLE_), 0, NULL)
#define CTFTRACE_KIND_string CTFTRACE_TEXT_(CTFTRACE_STRING, 0, 0)
#define CTFTRACE_KIND_ascii CTFTRACE_TEXT_(CTFTRACE_STRING, CTFTRACE_F_TEXT_, 0)
#define CTFTRACE_KIND_sized_string CTFTRACE_TEXT_(CTFTRACE_SIZED, CTFTRACE_F_SINGLE_, 0)
#define CTFTRACE_KIND_bytes (CTFTRACE_BYTES, ctftrace_put_number_, uint8_t, \
  (8 | CTFTRACE_F_HEX_ | CTFTRACE_F_SEQUENCE_), 0, NULL)

/* The names above, for the library's own table. */
#define CTFTRACE_SIMPLE_KINDS_(X) X(u8) X(u16) X(u32) X(u64) X(i8) X(i16) X(i32) X(i64) X(ptr) \
  X(x8) X(x16) X(x32) X(x64) X(be16) X(be32) X(be64) X(le16) X(le32) X(le64) X(f32) X(f64) \
  X(boolean) X(long_double) X(string) X(ascii) X(bytes) X(sized_string)

/* C's own names work too, and so a program may have macros named `bool` or `u32`. */
#define CTFTRACE_KIND_bool CTFTRACE_KIND_boolean
#define CTFTRACE_KIND__Bool CTFTRACE_KIND_boolean
#define CTFTRACE_KIND_uint8_t CTFTRACE_KIND_u8
#define CTFTRACE_KIND_uint16_t CTFTRACE_KIND_u16
#define CTFTRACE_KIND_uint32_t CTFTRACE_KIND_u32
#define CTFTRACE_KIND_uint64_t CTFTRACE_KIND_u64
#define CTFTRACE_KIND_int8_t CTFTRACE_KIND_i8
#define CTFTRACE_KIND_int16_t CTFTRACE_KIND_i16
#define CTFTRACE_KIND_int32_t CTFTRACE_KIND_i32
#define CTFTRACE_KIND_int64_t CTFTRACE_KIND_i64
#define CTFTRACE_KIND_float CTFTRACE_KIND_f32
#define CTFTRACE_KIND_double CTFTRACE_KIND_f64

/* So do the integer types whose size depends on the platform. */
#define CTFTRACE_INTEGER_(type) CTFTRACE_NUMBER_(type, (8 * (int)sizeof(type)) | \
  CTFTRACE_IN_RANGE_(sizeof(type), 8) | ((type)-1 < (type)1 ? CTFTRACE_F_SIGNED_ : 0))
#define CTFTRACE_KIND_char CTFTRACE_INTEGER_(char)
#define CTFTRACE_KIND_short CTFTRACE_INTEGER_(short)
#define CTFTRACE_KIND_int CTFTRACE_INTEGER_(int)
#define CTFTRACE_KIND_long CTFTRACE_INTEGER_(long)
#define CTFTRACE_KIND_signed CTFTRACE_INTEGER_(signed)
#define CTFTRACE_KIND_unsigned CTFTRACE_INTEGER_(unsigned)
#define CTFTRACE_KIND_size_t CTFTRACE_INTEGER_(size_t)
#define CTFTRACE_KIND_ssize_t CTFTRACE_INTEGER_(ssize_t)
#define CTFTRACE_KIND_ptrdiff_t CTFTRACE_INTEGER_(ptrdiff_t)
#define CTFTRACE_KIND_intptr_t CTFTRACE_INTEGER_(intptr_t)
#define CTFTRACE_KIND_uintptr_t CTFTRACE_INTEGER_(uintptr_t)
#define CTFTRACE_KIND_intmax_t CTFTRACE_INTEGER_(intmax_t)
#define CTFTRACE_KIND_uintmax_t CTFTRACE_INTEGER_(uintmax_t)
#define CTFTRACE_KIND_off_t CTFTRACE_INTEGER_(off_t)
#define CTFTRACE_KIND_pid_t CTFTRACE_INTEGER_(pid_t)
#define CTFTRACE_KIND_time_t CTFTRACE_INTEGER_(time_t)

/* The kind that `spelling` names, or ctftrace_unknown. `kind` is CTFTRACE_KIND_##spelling: so the
 * first word is looked up already, and any others, as in `unsigned long`, follow it. */
#define CTFTRACE_WHOLE_KIND_(kind, spelling) \
  CTFTRACE_IF_(CTFTRACE_IS_LIST_ kind, CTFTRACE_KNOWN_WORD_, CTFTRACE_UNKNOWN_) \
  (kind, CTFTRACE_DROP_ kind, spelling)
#define CTFTRACE_KNOWN_WORD_(kind, rest, spelling) \
  CTFTRACE_IF_(CTFTRACE_IS_LIST_ rest (), CTFTRACE_ONE_WORD_, CTFTRACE_IF_( \
      CTFTRACE_GOES_ON_##spelling, CTFTRACE_MORE_WORDS_, CTFTRACE_UNKNOWN_))(kind, rest, spelling)
#define CTFTRACE_ONE_WORD_(kind, rest, spelling) kind
#define CTFTRACE_MORE_WORDS_(kind, rest, spelling) \
  CTFTRACE_IF_(CTFTRACE_ENDS_IN_##rest, CTFTRACE_KIND_long_double, CTFTRACE_INTEGER_(spelling))
#define CTFTRACE_GOES_ON_short ~, ~
#define CTFTRACE_GOES_ON_long ~, ~
#define CTFTRACE_GOES_ON_signed ~, ~
#define CTFTRACE_GOES_ON_unsigned ~, ~
#define CTFTRACE_ENDS_IN_double ~, ~
#define CTFTRACE_UNKNOWN_(...) ctftrace_unknown

/* How each kind with arguments makes its format. Declarations at run time use these too. */
#define CTFTRACE_IN_RANGE_(n, most) ((uint64_t)(n) - 1 < (most) ? 0 : CTFTRACE_F_BAD_NUMBER_)
#define CTFTRACE_NONE_OF_(format, flags) ((format) | ((format) & (flags) ? CTFTRACE_F_BAD_MIX_ : 0))
#define CTFTRACE_FORMAT_BITS_(n) \
  (CTFTRACE_BITS_((int)(n)) | CTFTRACE_F_PACKED_ | CTFTRACE_IN_RANGE_(n, 64))
#define CTFTRACE_FORMAT_BITFIELD_(format, n) \
  ((CTFTRACE_NONE_OF_(format, ~(0x7f | CTFTRACE_F_SIGNED_ | CTFTRACE_F_BASE_)) & ~0x7f) | \
   CTFTRACE_FORMAT_BITS_(n) | CTFTRACE_IN_RANGE_(n, CTFTRACE_BITS_(format)) | CTFTRACE_F_UNIT_ | \
   CTFTRACE_NATURAL_ALIGN_(format))
#define CTFTRACE_FORMAT_BASE_(format, base) \
  ((CTFTRACE_NONE_OF_(format, CTFTRACE_F_NOT_INTEGER_) & ~CTFTRACE_F_BASE_) | (base))
#define CTFTRACE_FORMAT_ORDER_(format, order) (CTFTRACE_F_CONVERT_ | (order) | \
  CTFTRACE_NONE_OF_(format, CTFTRACE_F_NOT_NUMBER_ | CTFTRACE_F_BIG_ | CTFTRACE_F_LITTLE_))
#define CTFTRACE_FORMAT_ALIGNED_(format, n) \
  (((format) & CTFTRACE_F_PACKED_ \
        ? CTFTRACE_NONE_OF_(format, CTFTRACE_F_NOT_ELEMENT_) | CTFTRACE_F_SINGLE_ \
        : CTFTRACE_NONE_OF_(format, CTFTRACE_F_STRING_ | CTFTRACE_F_TEXT_)) | \
   ((n) == 1 || (n) == 2 || (n) == 4 || (n) == 8 ? ((int)(n) - 1) * (1 << CTFTRACE_ALIGN_SHIFT_) \
                                                 : CTFTRACE_F_BAD_NUMBER_))
#define CTFTRACE_FORMAT_ARRAY_(format, n) (CTFTRACE_NONE_OF_(format, CTFTRACE_F_NOT_ELEMENT_) | \
  CTFTRACE_F_ARRAY_ | CTFTRACE_IN_RANGE_(n, CTFTRACE_MAX_LENGTH))
#define CTFTRACE_FORMAT_SEQUENCE_(format) \
  (CTFTRACE_NONE_OF_(format, CTFTRACE_F_NOT_ELEMENT_) | CTFTRACE_F_SEQUENCE_)
#define CTFTRACE_FORMAT_CHARS_(n) (CTFTRACE_FORMAT_ARRAY_(8, n) | CTFTRACE_F_TEXT_)
#define CTFTRACE_FORMAT_BOUNDED_(n) \
  (CTFTRACE_F_STRING_ | CTFTRACE_F_SINGLE_ | CTFTRACE_IN_RANGE_(n, CTFTRACE_MAX_LENGTH))
#define CTFTRACE_FORMAT_ENUM_(format) (CTFTRACE_F_ENUM_ | CTFTRACE_NONE_OF_(format, \
  CTFTRACE_F_NOT_INTEGER_ | CTFTRACE_F_ENUM_ | CTFTRACE_F_BOOL_ | CTFTRACE_F_ARRAY_ | \
  CTFTRACE_F_SEQUENCE_ | CTFTRACE_F_OPTIONAL_))
/* `members` is the `|` of their formats, each passed through CTFTRACE_FORMAT_MEMBER_. A structure
 * that holds strings is packed: so its size does not depend on how their lengths add up. */
#define CTFTRACE_FORMAT_MEMBER_(format) \
  (((format) & CTFTRACE_F_STRING_) || \
           ((format) & (CTFTRACE_F_STRUCT_ | CTFTRACE_F_TEXT_)) > CTFTRACE_F_TEXT_ \
       ? CTFTRACE_F_STRING_ : (format) & CTFTRACE_F_ALIGN_)
#define CTFTRACE_FORMAT_STRUCT_(members) \
  (CTFTRACE_F_STRUCT_ | ((members) & CTFTRACE_F_STRING_ ? CTFTRACE_F_TEXT_ : (members)))
#define CTFTRACE_NATURAL_ALIGN_(format) ((format) & (CTFTRACE_F_NOT_NUMBER_ | CTFTRACE_F_PACKED_) \
  ? 0 : (CTFTRACE_BITS_(format) / 8 - 1) * (1 << CTFTRACE_ALIGN_SHIFT_))

#define CTFTRACE_KIND_ubits(n) CTFTRACE_NUMBER_(uint64_t, CTFTRACE_FORMAT_BITS_(n))
#define CTFTRACE_KIND_ibits(n) \
  CTFTRACE_NUMBER_(int64_t, CTFTRACE_FORMAT_BITS_(n) | CTFTRACE_F_SIGNED_)
#define CTFTRACE_KIND_bounded_string(n) \
  CTFTRACE_TEXT_(CTFTRACE_STRING, CTFTRACE_FORMAT_BOUNDED_(n), n)
#define CTFTRACE_KIND_chars(n) \
  (CTFTRACE_CHARS, ctftrace_put_number_, char, CTFTRACE_FORMAT_CHARS_(n), n, NULL)
#define CTFTRACE_KIND_enumeration(name) (CTFTRACE_VALUE, ctftrace_put_number_, \
  ctftrace_enum_type_##name, (+ctftrace_enum_format_##name), 0, ctftrace_enum_##name)
#define CTFTRACE_KIND_structure(name) (CTFTRACE_RECORD, ctftrace_put_trace_##name, \
  ctftrace_type_trace_##name, (+ctftrace_format_trace_##name), 0, &ctftrace_struct_trace_##name)

/* Kinds made from another kind. An unknown one stays unknown, and fields.h reports it. */
#define CTFTRACE_FROM_(kind, spelling, change, x) \
  CTFTRACE_FROM_WHOLE_(CTFTRACE_WHOLE_KIND_(kind, spelling), change, x)
#define CTFTRACE_FROM_WHOLE_(kind, change, x) \
  CTFTRACE_IF_(CTFTRACE_IS_LIST_ kind, CTFTRACE_APPLY_, CTFTRACE_UNKNOWN_)(change, x, \
      CTFTRACE_OPEN_ kind)
#define CTFTRACE_KIND_hex(k) \
  CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_IN_BASE_, CTFTRACE_F_HEX_)
#define CTFTRACE_KIND_octal(k) \
  CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_IN_BASE_, CTFTRACE_F_OCTAL_)
#define CTFTRACE_KIND_binary(k) \
  CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_IN_BASE_, CTFTRACE_F_BINARY_)
#define CTFTRACE_KIND_big_endian(k) \
  CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_IN_ORDER_, CTFTRACE_F_BIG_)
#define CTFTRACE_KIND_little_endian(k) \
  CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_IN_ORDER_, CTFTRACE_F_LITTLE_)
#define CTFTRACE_KIND_aligned(k, n) CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_AS_ALIGNED_, n)
#define CTFTRACE_KIND_bitfield(k, n) CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_AS_BITFIELD_, n)
#define CTFTRACE_KIND_array(k, n) CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_AS_ARRAY_, n)
#define CTFTRACE_KIND_sequence(k) CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_AS_SEQUENCE_, ~)
#define CTFTRACE_KIND_optional(k) CTFTRACE_FROM_(CTFTRACE_KIND_##k, k, CTFTRACE_AS_OPTIONAL_, ~)

#define CTFTRACE_IN_BASE_(base, shape, codec, type, format, ...) \
  (shape, codec, type, CTFTRACE_FORMAT_BASE_(format, base), __VA_ARGS__)
#define CTFTRACE_IN_ORDER_(order, shape, codec, type, format, ...) \
  (shape, codec, type, CTFTRACE_FORMAT_ORDER_(format, order), __VA_ARGS__)
#define CTFTRACE_AS_ALIGNED_(n, shape, codec, type, format, ...) \
  (shape, codec, type, CTFTRACE_FORMAT_ALIGNED_(format, n), __VA_ARGS__)
#define CTFTRACE_AS_BITFIELD_(n, shape, codec, type, format, ...) \
  (shape, codec, type, CTFTRACE_FORMAT_BITFIELD_(format, n), __VA_ARGS__)
#define CTFTRACE_AS_ARRAY_(n, shape, codec, type, format, count, named) \
  (CTFTRACE_ARRAY, codec, type, CTFTRACE_FORMAT_ARRAY_(format, n), n, named)
#define CTFTRACE_AS_SEQUENCE_(x, shape, codec, type, format, ...) \
  (CTFTRACE_SEQUENCE, codec, type, CTFTRACE_FORMAT_SEQUENCE_(format), __VA_ARGS__)
/* Only a number changes its shape: every other kind is passed by a pointer, which may be NULL. */
#define CTFTRACE_AS_OPTIONAL_(x, shape, codec, type, format, ...) \
  (CTFTRACE_IF_(shape##_IS_NUMBER_, CTFTRACE_MAYBE, shape), codec, type, \
   (format | CTFTRACE_F_OPTIONAL_), __VA_ARGS__)
#define CTFTRACE_VALUE_IS_NUMBER_ ~, ~
/* clang-format on */

#endif
