/* Lists and choices for the preprocessor.
 *
 * A parameter named `e` is always empty. Pasting it to an argument hands that argument on without
 * expanding it, which is how a field can be named `errno` or `linux`. */
#ifndef CTFTRACE_EACH_H
#define CTFTRACE_EACH_H

#define CTFTRACE_JOIN_(a, b) CTFTRACE_JOIN_NOW_(a, b)
#define CTFTRACE_JOIN_NOW_(a, b) a##b
#define CTFTRACE_OPEN_(...) __VA_ARGS__
#define CTFTRACE_DROP_(...)
#define CTFTRACE_APPLY_(macro, ...) macro(__VA_ARGS__)
#define CTFTRACE_FIRST_(first, ...) first
#define CTFTRACE_QUOTE_FIRST_(first, ...) #first
/* An event's name, to which `_` was pasted. A blank one is made too long, which is refused later:
 * an error here would be repeated at each use of the name. */
#define CTFTRACE_FIRST_TEXT_(first, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_BLANK##first, CTFTRACE_NAME_IS_MISSING_, CTFTRACE_DROP_)() #first
#define CTFTRACE_IS_BLANK_ ~, ~
#define CTFTRACE_NAME_IS_MISSING_() CTFTRACE_4_TIMES_(CTFTRACE_4_TIMES_("name is missing "))
#define CTFTRACE_4_TIMES_(text) text text text text
#define CTFTRACE_PRAGMA_(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define CTFTRACE_CLANG_ALLOWS_(warning, ...)                            \
  CTFTRACE_PRAGMA_(clang diagnostic push)                               \
  CTFTRACE_PRAGMA_(clang diagnostic ignored "-Wunknown-warning-option") \
  CTFTRACE_PRAGMA_(clang diagnostic ignored warning)                    \
  __VA_ARGS__ CTFTRACE_PRAGMA_(clang diagnostic pop)
#else
#define CTFTRACE_CLANG_ALLOWS_(warning, ...) __VA_ARGS__
#endif

/* Gives `yes` if `probe` expands to `~, ~`, and else `no`. */
#define CTFTRACE_IF_(probe, yes, no) CTFTRACE_THIRD_(probe, yes, no, ~)
#define CTFTRACE_THIRD_(a, b, c, ...) c
/* A probe for "starts with a parenthesis". */
#define CTFTRACE_IS_LIST_(...) ~, ~

/* clang-format off */
/* How many items a list has before its closing `()`. Past 32, it gives an item or that end. */
#define CTFTRACE_COUNT_(e, ...) CTFTRACE_PICK_(e##__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, \
  23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define CTFTRACE_PICK_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
  a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, count, ...) count

/* m(e, x, item) for each item of such a list. */
#define CTFTRACE_EACH_(e, m, x, ...) \
  CTFTRACE_EACH_OF_(e, CTFTRACE_COUNT_(e, e##__VA_ARGS__), m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_OF_(e, count, m, x, ...) \
  CTFTRACE_JOIN_(CTFTRACE_EACH_, CTFTRACE_IF_(CTFTRACE_IS_LIST_ count, TOO_MANY, count)) \
  (e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_TOO_MANY(e, m, x, ...) m(e, x, (ctftrace_too_many, field))
#define CTFTRACE_EACH_0(e, m, x, ...)
#define CTFTRACE_EACH_1(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_0(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_2(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_1(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_3(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_2(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_4(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_3(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_5(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_4(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_6(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_5(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_7(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_6(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_8(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_7(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_9(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_8(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_10(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_9(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_11(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_10(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_12(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_11(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_13(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_12(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_14(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_13(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_15(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_14(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_16(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_15(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_17(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_16(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_18(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_17(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_19(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_18(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_20(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_19(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_21(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_20(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_22(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_21(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_23(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_22(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_24(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_23(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_25(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_24(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_26(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_25(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_27(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_26(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_28(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_27(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_29(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_28(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_30(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_29(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_31(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_30(e, m, x, e##__VA_ARGS__)
#define CTFTRACE_EACH_32(e, m, x, a, ...) m(e, x, e##a) CTFTRACE_EACH_31(e, m, x, e##__VA_ARGS__)
/* clang-format on */

#endif
