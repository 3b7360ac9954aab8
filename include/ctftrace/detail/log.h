/* What TRACE_LOG expands to. Each argument becomes a row of the shape LOGGED, whose type the
 * compiler works out. The format is kept in the declaration, and is read here only to learn what
 * may be done with a pointer to characters, and whether errno is wanted. */
#ifndef CTFTRACE_LOG_H
#define CTFTRACE_LOG_H

#include <errno.h>

#include "expand.h"
#include "format.h"

/* The formats of pointers that may be text. The library puts the field's true format in their
 * place. The alignment makes the serializer measure a wide text before it writes it. */
#define CTFTRACE_NARROW_ (CTFTRACE_F_STRING_ | 8)
#define CTFTRACE_WIDE_ (CTFTRACE_F_STRING_ | 32 | 1 << CTFTRACE_ALIGN_SHIFT_)
#define CTFTRACE_ADDRESS_ (8 * __SIZEOF_POINTER__ | CTFTRACE_F_HEX_)

#define CTFTRACE_NOT_TEXT_ (CTFTRACE_TO_NUL_ - 1) /* In place of a length. */

/* An argument is written as the bytes of its value, or as text. */
struct ctftrace_logged {
  const char *text;
  size_t length;
};

CTFTRACE_FOLDED_ struct ctftrace_logged ctftrace_logged_(const void *value, size_t size,
                                                         uint32_t format) {
  struct ctftrace_logged logged = {NULL, CTFTRACE_NOT_TEXT_};
  if (format & CTFTRACE_F_STRING_) {
    __builtin_memcpy(&logged.text, value, size < sizeof logged.text ? size : sizeof logged.text);
    logged.length = CTFTRACE_TO_NUL_;
  }
  return logged;
}

/* An argument as the number of a `*`. */
CTFTRACE_FOLDED_ int ctftrace_star_(const void *value, size_t size) {
  int number = 0;
  if (size >= sizeof number)
    __builtin_memcpy(&number,
                     (const char *)value + (CTFTRACE_NATIVE_BIG_ ? size - sizeof number : 0),
                     sizeof number);
  return number;
}

/* Goes over as many wide characters as take `most` bytes in UTF-8, and returns their size. `to` may
 * be NULL. */
static CTFTRACE_SHARED_ size_t ctftrace_narrow_(unsigned char *to, const void *wide, size_t most) {
  const volatile wchar_t *at = (const volatile wchar_t *)wide;
  size_t done = 0;
  for (wchar_t code; done < most && (code = *at++);) {
    unsigned char bytes[4];
    const unsigned size = ctftrace_encode_utf8_(bytes, (uint32_t)code);
    if (size > most - done)
      break;
    if (to)
      __builtin_memcpy(to + done, bytes, size);
    done += size;
  }
  return done;
}

static CTFTRACE_SHARED_ size_t ctftrace_length_within_(const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length])
    length++;
  return length;
}

/* Applies the format's use of an argument. `stars` has each argument's number, from index 1. */
CTFTRACE_FOLDED_ struct ctftrace_logged ctftrace_as_used_(struct ctftrace_logged logged,
                                                          uint32_t format, struct ctftrace_use use,
                                                          const int *stars, unsigned count) {
  size_t most = use.how == CTFTRACE_USE_WHOLE_ ? SIZE_MAX : use.how - CTFTRACE_USE_BOUNDED_;
  for (uint32_t left = use.stars & ((2U << count) - 1); left; left &= left - 1) {
    const int star = stars[__builtin_ctz(left)];
    most = star < 0 ? SIZE_MAX : (size_t)star > most ? (size_t)star : most;
  }
  if (use.how == CTFTRACE_USE_ADDRESS_)
    logged.length = CTFTRACE_NOT_TEXT_;
  else if (format == CTFTRACE_WIDE_)
    logged.length = logged.text ? ctftrace_narrow_(NULL, logged.text, most) : 0;
  else if (use.how != CTFTRACE_USE_WHOLE_)
    logged.length = logged.text ? ctftrace_length_within_(logged.text, most) : 0;
  if (!most)
    logged.text = "";
  return logged;
}

CTFTRACE_FOLDED_ void ctftrace_put_logged_(struct ctftrace_cursor *cursor,
                                           struct ctftrace_logged logged, const void *value,
                                           size_t size, uint32_t format) {
  if (format & CTFTRACE_F_LONG_DOUBLE_) {
    ctftrace_put_long_double_(cursor, value, size, format);
  } else if (logged.length == CTFTRACE_NOT_TEXT_) {
    ctftrace_put_bytes_(cursor, value, size);
  } else if (format != CTFTRACE_WIDE_) {
    ctftrace_put_string_(cursor, logged.text, logged.length, 0);
  } else {
    if (cursor->writing) { /* Another thread may have made it shorter. */
      unsigned char *to = cursor->payload + cursor->at;
      const size_t done = ctftrace_narrow_(to, logged.text, logged.length);
      __builtin_memset(to + done, CTFTRACE_SUBSTITUTE, logged.length - done);
      to[logged.length] = 0;
    }
    ctftrace_pass_string_(cursor, logged.length);
  }
}

#ifdef __cplusplus
extern "C++" {
namespace ctftrace_detail {

/* An argument as `...` would take it. */
struct not_logged {};
#define CTFTRACE_LOGGED_AS_(from, to)                                                   \
  __attribute__((always_inline, no_instrument_function)) inline to logged(from given) { \
    return static_cast<to>(given);                                                      \
  }
CTFTRACE_LOGGED_AS_(int, int)
CTFTRACE_LOGGED_AS_(unsigned, unsigned)
CTFTRACE_LOGGED_AS_(long, long)
CTFTRACE_LOGGED_AS_(unsigned long, unsigned long)
CTFTRACE_LOGGED_AS_(long long, long long)
CTFTRACE_LOGGED_AS_(unsigned long long, unsigned long long)
CTFTRACE_LOGGED_AS_(double, double)
CTFTRACE_LOGGED_AS_(long double, long double)
CTFTRACE_LOGGED_AS_(const char *, const char *)
CTFTRACE_LOGGED_AS_(const signed char *, const signed char *)
CTFTRACE_LOGGED_AS_(const unsigned char *, const unsigned char *)
CTFTRACE_LOGGED_AS_(const wchar_t *, const wchar_t *)
CTFTRACE_LOGGED_AS_(const volatile void *, const volatile void *)
CTFTRACE_LOGGED_AS_(decltype(nullptr), const char *)
template <class T, typename only_if<__is_enum(T)>::type = 0>
__attribute__((always_inline, no_instrument_function)) inline auto logged(T given) {
  return logged(+static_cast<__underlying_type(T)>(given));
}
template <class T, typename only_if<same<T, char> || same<T, signed char> ||
                                    same<T, unsigned char> || same<T, wchar_t>>::type = 0>
__attribute__((always_inline, no_instrument_function)) inline const T *
logged(const volatile T *given) {
  return const_cast<const T *>(given);
}
template <class Result, class... Parameters>
__attribute__((always_inline, no_instrument_function)) inline const volatile void *
logged(Result (*given)(Parameters...)) {
  return __extension__ reinterpret_cast<const volatile void *>(given);
}
template <class T, typename only_if<__is_class(T) || __is_union(T)>::type = 0, class = void>
not_logged logged(const T &) {
  return {};
}

template <class T>
inline constexpr uint32_t log_format = same<T, not_logged> ? 0
                                       : same<T, long double>
                                           ? __LDBL_MANT_DIG__ | CTFTRACE_F_LONG_DOUBLE_
                                       : same<T, double> ? 64 | CTFTRACE_F_FLOAT_
                                       : same<T, int> || same<T, long> || same<T, long long>
                                           ? 8 * sizeof(T) | CTFTRACE_F_SIGNED_
                                           : 8 * sizeof(T);
template <class T> inline constexpr uint32_t log_format<const T *> = CTFTRACE_NARROW_;
template <> inline constexpr uint32_t log_format<const wchar_t *> = CTFTRACE_WIDE_;
template <> inline constexpr uint32_t log_format<const volatile void *> = CTFTRACE_ADDRESS_;

/* Names a type with no decltype, which may not hold a lambda. */
template <class T> struct type_of { typedef T type; };
template <class T> const type_of<T> *tag_of(T) {
  return nullptr;
}
template <class T> T untagged(const type_of<T> *);

} // namespace ctftrace_detail
}

/* clang-format off */
#define CTFTRACE_LOG_TYPE_(n, given) \
  const auto *const ctftrace_tag_##n CTFTRACE_UNUSED_ = \
      false ? ::ctftrace_detail::tag_of(::ctftrace_detail::logged(given)) : nullptr; \
  typedef decltype(::ctftrace_detail::untagged(ctftrace_tag_##n)) ctftrace_type_##n; \
  constexpr uint32_t ctftrace_format_##n = ::ctftrace_detail::log_format<ctftrace_type_##n>;

/* The compiler reads the format. */
#define CTFTRACE_LOG_USES_(...) if (true)
#define CTFTRACE_LOG_USE_(format, n, is_wanted, is_wide) \
  constexpr ctftrace_use ctftrace_used = \
      is_wanted ? ctftrace_use_of_(format, n, is_wide) : ctftrace_use{0, 0};
#define CTFTRACE_LOG_LEARNED_(is_plain)

#define CTFTRACE_LOG_PARAMETER_(n, given) ctftrace_type_##n given_ctft_arg##n CTFTRACE_UNUSED_,
#define CTFTRACE_LOG_ARGUMENT_(n, given) ::ctftrace_detail::logged(given),
#define CTFTRACE_LOG_WRITE_(format, ...) \
  struct ctftrace_serializer { \
    static CTFTRACE_OUT_OF_LINE_ void write(CTFTRACE_LOG_EACH_(CTFTRACE_LOG_PARAMETER_, __VA_ARGS__) \
                                            ctftrace_site *ctftrace_here) { \
      CTFTRACE_LOG_BODY_(ctftrace_here, __builtin_return_address(0), format, __VA_ARGS__) \
    } \
  }; \
  ctftrace_serializer::write(CTFTRACE_LOG_EACH_(CTFTRACE_LOG_ARGUMENT_, __VA_ARGS__) ctftrace_local);

#else

/* `? :` promotes as `...` does, and turns an array into a pointer. */
#define CTFTRACE_LOG_TYPE_(n, given) \
  typedef __typeof__(1 ? (given) : (given)) ctftrace_given_##n; /* NOLINT(bugprone-branch-clone) */ \
  typedef __typeof__(_Generic(*(ctftrace_given_##n *)0, \
      int: 0, unsigned: 0U, long: 0L, unsigned long: 0UL, unsigned long long: 0ULL, \
      float: 0.0, double: 0.0, long double: 0.0L, \
      CTFTRACE_POINTERS_TO_(char, const char), CTFTRACE_POINTERS_TO_(signed char, const char), \
      CTFTRACE_POINTERS_TO_(unsigned char, const char), \
      CTFTRACE_POINTERS_TO_(__WCHAR_TYPE__, const __WCHAR_TYPE__), \
      default: __builtin_choose_expr(CTFTRACE_CLASS_IS_(n, (void *)0), (const volatile void *)0, \
          __builtin_choose_expr(CTFTRACE_CLASS_IS_(n, 0) && sizeof(ctftrace_given_##n) <= 8, 0LL, \
              *(ctftrace_given_##n *)0)))) ctftrace_type_##n; \
  enum { ctftrace_format_##n = _Generic(*(ctftrace_type_##n *)0, \
      int: 32 | CTFTRACE_F_SIGNED_, unsigned: 32, \
      long: 8 * __SIZEOF_LONG__ | CTFTRACE_F_SIGNED_, unsigned long: 8 * __SIZEOF_LONG__, \
      long long: 64 | CTFTRACE_F_SIGNED_, unsigned long long: 64, \
      double: 64 | CTFTRACE_F_FLOAT_, long double: __LDBL_MANT_DIG__ | CTFTRACE_F_LONG_DOUBLE_, \
      const char *: CTFTRACE_NARROW_, const __WCHAR_TYPE__ *: CTFTRACE_WIDE_, \
      const volatile void *: CTFTRACE_ADDRESS_, default: 0) };
#define CTFTRACE_POINTERS_TO_(type, as) type *: (as *)0, const type *: (as *)0, \
  volatile type *: (as *)0, const volatile type *: (as *)0
#define CTFTRACE_CLASS_IS_(n, example) \
  (__builtin_classify_type(*(ctftrace_given_##n *)0) == __builtin_classify_type(example))

/* C cannot read the format while it compiles, so the first event does. Any number of threads and
 * signal handlers may do so at once, as all store the same. */
static CTFTRACE_SHARED_ struct ctftrace_use ctftrace_learn_use_(struct ctftrace_use *known,
    const char *format, uint32_t argument, int is_wide) {
  /* Pairs with the release below: `stars` is there. */
  struct ctftrace_use use = {__atomic_load_n(&known->how, __ATOMIC_ACQUIRE), 0};
  use.stars = __atomic_load_n(&known->stars, __ATOMIC_RELAXED);
  if (!use.how) {
    use = ctftrace_use_of_(format, argument, is_wide);
    __atomic_store_n(&known->stars, use.stars, __ATOMIC_RELAXED);
    __atomic_store_n(&known->how, use.how, __ATOMIC_RELEASE);
  }
  return use;
}

/* A plain format shows each pointer to characters as a whole text, and has no %m. The optimizer
 * can prove that of most, and then drops the code for the others. This passes one conversion, and
 * tells whether it is plain and takes just the next argument. `*at` has no branch on its way, or gcc
 * would give up after four. */
CTFTRACE_FOLDED_ int ctftrace_pass_plain_(const char **at, uint32_t format) {
  const char *next = __builtin_strchr(*at, '%') + 1;
  *at = next;
  next += __builtin_strspn(next, "-+ #0");
  next += __builtin_strspn(next, "0123456789");
  if (format & CTFTRACE_F_STRING_)
    return format == CTFTRACE_NARROW_ && *next == 's';
  next += *next == '.';
  next += __builtin_strspn(next, "0123456789");
  next += __builtin_strspn(next, "hlLjzt");
  return __builtin_strspn(next, "diouxXeEfFgGaAcp") != 0;
}
#ifdef __OPTIMIZE__
#define CTFTRACE_SPARE_PERCENTS_ "%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%" /* One for each search. */
#define CTFTRACE_LOG_PASS_(n, given) \
  ctftrace_proven &= ctftrace_pass_plain_(&ctftrace_rest, ctftrace_format_##n);
#define CTFTRACE_LOG_IS_PROVEN_(format, ...) \
  (__builtin_strlen(format) == sizeof(format) - 1 && __extension__({ \
    const char *ctftrace_rest = format CTFTRACE_SPARE_PERCENTS_; \
    int ctftrace_proven = 1; \
    CTFTRACE_LOG_EACH_(CTFTRACE_LOG_PASS_, __VA_ARGS__) \
    ctftrace_proven &= __builtin_strlen(__builtin_strchr(ctftrace_rest, '%')) == \
                       sizeof CTFTRACE_SPARE_PERCENTS_ - 1; \
    __builtin_constant_p(ctftrace_proven) && ctftrace_proven; \
  }))
#else
#define CTFTRACE_LOG_IS_PROVEN_(...) 0
#endif
#define CTFTRACE_LOG_USES_(count, ...) \
  static struct ctftrace_use ctftrace_uses[count + 1]; \
  static char ctftrace_is_plain; \
  if (!CTFTRACE_LOG_IS_PROVEN_(__VA_ARGS__) && \
      CTFTRACE_UNLIKELY_(!__atomic_load_n(&ctftrace_is_plain, __ATOMIC_RELAXED)))
#define CTFTRACE_LOG_USE_(format, n, is_wanted, is_wide) \
  const struct ctftrace_use ctftrace_used = ctftrace_learn_use_(&ctftrace_uses[n], format, n, is_wide);
#define CTFTRACE_LOG_LEARNED_(is_plain) \
  if (is_plain) __atomic_store_n(&ctftrace_is_plain, 1, __ATOMIC_RELAXED);

/* One expression, so that an array in a structure that a call returns lasts until it is written. */
#define CTFTRACE_LOG_VARIABLE_(n, given) ctftrace_given_##n ctftrace_taken_##n;
#define CTFTRACE_LOG_TAKE_(n, given) ctftrace_taken_##n = (given),
#define CTFTRACE_LOG_CONVERT_(n, given) \
  const ctftrace_type_##n given_ctft_arg##n = (ctftrace_type_##n)ctftrace_taken_##n;
#define CTFTRACE_LOG_WRITE_(format, ...) \
  CTFTRACE_LOG_EACH_(CTFTRACE_LOG_VARIABLE_, __VA_ARGS__) \
  CTFTRACE_LOG_EACH_(CTFTRACE_LOG_TAKE_, __VA_ARGS__) __extension__({ \
    CTFTRACE_LOG_EACH_(CTFTRACE_LOG_CONVERT_, __VA_ARGS__) \
    CTFTRACE_LOG_BODY_(ctftrace_local, NULL, format, __VA_ARGS__) \
    (void)0; \
  });

#endif

/* The shapes of an argument, and of errno. */
#ifdef CTFTRACE_STRING_IS_STREAMED_
#define CTFTRACE_LOGGED_IS_STREAMED_ ~, ~
#endif
#define CTFTRACE_LOGGED_TEXT_(v) v.text
#define CTFTRACE_LOGGED_LENGTH_(v) v.length
#define CTFTRACE_LOGGED_IF_TEXT_(v, yes, no) (CTFTRACE_LOGGED_IS_TEXT_(v) ? yes : no)
#define CTFTRACE_LOGGED_IS_TEXT_(v) (v.length != CTFTRACE_NOT_TEXT_)
#define CTFTRACE_LOGGED_ABSENT_(v) (CTFTRACE_LOGGED_IS_TEXT_(v) && !v.text)
#define CTFTRACE_LOGGED_PUT_(codec, type, format, count, v) \
  ctftrace_put_logged_(ctftrace_to, v, &given_##v, sizeof given_##v, format);
#define CTFTRACE_ERRNO_IS_NUMBER_ ~, ~
#define CTFTRACE_ERRNO_PUT_(codec, type, format, count, v) \
  if (ctftrace_has_errno) ctftrace_put_bytes_(ctftrace_to, &v, sizeof v);

#define CTFTRACE_LOG_ROW_(n, given) \
  (_FINE, ctft_arg##n, CTFTRACE_LOGGED, ~, ctftrace_type_##n, (+ctftrace_format_##n), 0, NULL, ~),
#define CTFTRACE_LOG_ROWS_(...) CTFTRACE_LOG_EACH_(CTFTRACE_LOG_ROW_, __VA_ARGS__) \
  (_FINE, ctft_errno, CTFTRACE_ERRNO, ~, int, (32 | CTFTRACE_F_SIGNED_), 0, NULL, ~), ()

#define CTFTRACE_LOG_START_(n, given) struct ctftrace_logged ctft_arg##n = \
  ctftrace_logged_(&given_ctft_arg##n, sizeof given_ctft_arg##n, ctftrace_format_##n);
#define CTFTRACE_LOG_STAR_(n, given) ctftrace_star_(&given_ctft_arg##n, sizeof given_ctft_arg##n),
#define CTFTRACE_LOG_APPLY_(n, given) \
  if (ctftrace_format_##n & CTFTRACE_F_STRING_) { \
    CTFTRACE_LOG_USE_(ctftrace_words, n, ctftrace_format_##n & CTFTRACE_F_STRING_, \
                      ctftrace_format_##n == CTFTRACE_WIDE_) \
    ctft_arg##n = ctftrace_as_used_(ctft_arg##n, ctftrace_format_##n, ctftrace_used, ctftrace_stars, \
                                    ctftrace_count); \
    ctftrace_plain &= ctft_arg##n.length == CTFTRACE_TO_NUL_; \
  }
#define CTFTRACE_LOG_ONE_(n, given) + 1

#define CTFTRACE_LOG_BODY_(site, caller, format, ...) \
  enum { ctftrace_count = 0 CTFTRACE_LOG_EACH_(CTFTRACE_LOG_ONE_, __VA_ARGS__) }; \
  int ctftrace_has_errno = 0, ctft_errno = 0; \
  CTFTRACE_LOG_EACH_(CTFTRACE_LOG_START_, __VA_ARGS__) \
  CTFTRACE_LOG_USES_(ctftrace_count, format, __VA_ARGS__) { \
    CTFTRACE_LOG_CONSTANT_ char *ctftrace_words = format; \
    const int ctftrace_stars[] CTFTRACE_UNUSED_ = \
        {0, CTFTRACE_LOG_EACH_(CTFTRACE_LOG_STAR_, __VA_ARGS__)}; \
    int ctftrace_plain CTFTRACE_UNUSED_ = 1; \
    CTFTRACE_LOG_EACH_(CTFTRACE_LOG_APPLY_, __VA_ARGS__) \
    CTFTRACE_LOG_USE_(ctftrace_words, 0, 1, 0) \
    if ((ctftrace_has_errno = ctftrace_used.how == CTFTRACE_USE_WHOLE_)) \
      ctft_errno = errno; \
    CTFTRACE_LOG_LEARNED_(ctftrace_plain && !ctftrace_has_errno) \
  } \
  CTFTRACE_APPLY_(CTFTRACE_SERIALIZE_, site, caller, CTFTRACE_LOG_ROWS_(__VA_ARGS__))
#ifdef __cplusplus
#define CTFTRACE_LOG_CONSTANT_ constexpr const
#else
#define CTFTRACE_LOG_CONSTANT_ const
#endif

/* m(n, argument) for each of a numbered list. */
#define CTFTRACE_LOG_EACH_(m, ...) CTFTRACE_EACH_(, CTFTRACE_LOG_ITEM_, m, __VA_ARGS__)
#define CTFTRACE_LOG_ITEM_(e, m, item) m item

/* Turns `a, b, ()` into `(1, a), (2, b), ()`. */
#define CTFTRACE_NUMBERED_(...) \
  CTFTRACE_NUMBER_SLOTS_(CTFTRACE_EACH_(, CTFTRACE_FULL_SLOT_, ~, __VA_ARGS__) \
      CTFTRACE_NO_SLOTS_, CTFTRACE_NO_SLOTS_, CTFTRACE_NO_SLOTS_, CTFTRACE_NO_SLOTS_) ()
#define CTFTRACE_FULL_SLOT_(e, x, given) (CTFTRACE_PAIR_, given),
#define CTFTRACE_NO_SLOTS_ (CTFTRACE_DROP_, ), (CTFTRACE_DROP_, ), (CTFTRACE_DROP_, ), \
  (CTFTRACE_DROP_, ), (CTFTRACE_DROP_, ), (CTFTRACE_DROP_, ), (CTFTRACE_DROP_, ), (CTFTRACE_DROP_, )
#define CTFTRACE_NUMBER_SLOTS_(...) CTFTRACE_NUMBER_31_(CTFTRACE_SLOT_, __VA_ARGS__)
#define CTFTRACE_NUMBER_31_(s, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, t, u, v, w, x, \
    y, z, A, B, C, D, E, F, ...) \
  s(1, a) s(2, b) s(3, c) s(4, d) s(5, e) s(6, f) s(7, g) s(8, h) s(9, i) s(10, j) s(11, k) s(12, l) \
  s(13, m) s(14, n) s(15, o) s(16, p) s(17, q) s(18, r) s(19, t) s(20, u) s(21, v) s(22, w) \
  s(23, x) s(24, y) s(25, z) s(26, A) s(27, B) s(28, C) s(29, D) s(30, E) s(31, F)
#define CTFTRACE_SLOT_(n, slot) CTFTRACE_SLOT_OPEN_(n, CTFTRACE_OPEN_ slot)
#define CTFTRACE_SLOT_OPEN_(n, ...) CTFTRACE_SLOT_NOW_(n, __VA_ARGS__)
#define CTFTRACE_SLOT_NOW_(n, m, given) m(n, given)
#define CTFTRACE_PAIR_(n, given) (n, given),

/* A probe for at most 31 arguments after the format. */
#define CTFTRACE_FEW_ENOUGH_(...) CTFTRACE_PICK_OF_(~, __VA_ARGS__, CTFTRACE_8_PROBES_, \
  CTFTRACE_8_PROBES_, CTFTRACE_8_PROBES_, CTFTRACE_8_PROBES_, ~)()
#define CTFTRACE_PICK_OF_(...) CTFTRACE_PICK_(__VA_ARGS__)
#define CTFTRACE_8_PROBES_ CTFTRACE_IS_LIST_, CTFTRACE_IS_LIST_, CTFTRACE_IS_LIST_, \
  CTFTRACE_IS_LIST_, CTFTRACE_IS_LIST_, CTFTRACE_IS_LIST_, CTFTRACE_IS_LIST_, CTFTRACE_IS_LIST_

#define CTFTRACE_LOG_(level, title, ...) \
  do { \
    (void)(0 ? ctftrace_check_format_(__VA_ARGS__) : 0); \
    CTFTRACE_IF_(CTFTRACE_FEW_ENOUGH_(__VA_ARGS__), CTFTRACE_LOG_LINE_, CTFTRACE_LOG_TOO_LONG_)( \
        level, title, __VA_ARGS__, ()) \
  } while (0)
#define CTFTRACE_LOG_TOO_LONG_(...) \
  CTFTRACE_ERROR_(ctftrace: a log line takes at most 31 arguments)
#define CTFTRACE_LOG_LINE_(level, title, format, ...) \
  CTFTRACE_LOG_HERE_(level, title, "" format "", CTFTRACE_NUMBERED_(__VA_ARGS__))
#define CTFTRACE_LOG_CHECK_(n, given) CTFTRACE_ASSERT_(ctftrace_format_##n != 0, \
  "ctftrace: argument " #n " is no number, pointer or C string, which is all that a log line takes");
#define CTFTRACE_LOG_HERE_(level, title, format, ...) \
  CTFTRACE_ASSERT_(sizeof(format) != 0, ""); /* Only a string literal gets past this. */ \
  CTFTRACE_LOG_EACH_(CTFTRACE_LOG_TYPE_, __VA_ARGS__) \
  CTFTRACE_LOG_EACH_(CTFTRACE_LOG_CHECK_, __VA_ARGS__) \
  CTFTRACE_SITE_HERE_(ctftrace_local, \
      (CTFTRACE_CLASS_LOG, level, __LINE__, NULL, "\0" __FILE__ "\0" format), title, \
      CTFTRACE_LOG_ROWS_(__VA_ARGS__)); \
  CTFTRACE_KEEP_(if (CTFTRACE_ON_(ctftrace_local)) { \
    CTFTRACE_LOG_WRITE_(format, __VA_ARGS__) \
    CTFTRACE_NO_TAIL_CALL_; \
  })
/* clang-format on */

#endif
