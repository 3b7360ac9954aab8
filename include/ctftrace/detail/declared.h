/* What TRACE_EVENT, TRACE and TRACE_ENABLED expand to. With the details folded away,
 *
 *   TRACE_EVENT(http, request, (u32, id), (string, path));
 *   TRACE(http, request, 7, "/");
 *
 * becomes this in C, where `id` stands for ctftrace_event_http__request:
 *
 *   static const struct {...} declared_id = {HEAD, "http:_request ctft_id ctft_path", {formats}};
 *   static ctftrace_site site_id = {&declared_id};
 *   static noinline void id(uint32_t ctft_id, const char *ctft_path, ctftrace_site *site) {...}
 *
 *   if (ctftrace_on_(&site_id))
 *     id(7, "/", &site_id);
 *
 * In C++ the three are members of one class. Both languages find out whether an event is declared
 * from the parameter `int (name)`: that is a function if `name` is a type, and else an int. */
#ifndef CTFTRACE_DECLARED_H
#define CTFTRACE_DECLARED_H

#include "expand.h"

#ifdef __cplusplus
extern "C++" {
namespace ctftrace_detail {

/* A unity build may declare an event again. The first declaration is copy 0, which TRACE uses. */
template <class First, int unique, class = void> constexpr int copy_number = 0;
template <class First, int unique>
constexpr int copy_number<First, unique, decltype(void(sizeof(First)))> = unique + 1;

template <class First, class Copy> constexpr bool declare_alike() {
  if constexpr (same<First, Copy>) {
    return true;
  } else if constexpr (!same<decltype(First::declared()), decltype(Copy::declared())>) {
    return false;
  } else {
    constexpr auto a = First::declared(), b = Copy::declared();
    bool alike = a.head.level == b.head.level;
    for (size_t i = 0; i < sizeof a.text; i++)
      alike &= a.text[i] == b.text[i];
    for (size_t i = 0; i < sizeof a.fields / sizeof *a.fields; i++)
      alike &= a.fields[i].format == b.fields[i].format && a.fields[i].count == b.fields[i].count &&
               a.fields[i].named == b.fields[i].named;
    return alike;
  }
}

constexpr bool has_no_bracket(const char *text) {
  while (*text && *text != '{' && *text != '[' && *text != '<' && *text != '?')
    text++;
  return !*text;
}

/* Stands in for an event after a mistake, so that no second error follows. */
struct no_event {
  static constexpr int least = -1, most = -1;
  static constexpr bool declared() {
    return false;
  }
  template <class... Values> static void write(const Values &...);
};
template <class Probe> struct find_event { typedef no_event type; };
template <class Event> struct find_event<void(int(Event))> { typedef Event type; };

/* For each field, the `range` that one value may stand for, or void; and void for the site. */
template <class... Ranges> struct ranges {};

/* Calls Event::write() with a pointer and a length for each container. Each step moves the first
 * value to the end, until all are in order again. */
template <class Event, class Ranges> struct spread;
template <class Event> struct spread<Event, ranges<>> {
  template <class... Values>
  __attribute__((always_inline, no_instrument_function)) static void
  write(const Values &...values) {
    constexpr bool is_right = sizeof...(Values) == Event::most + 1;
    static_assert(is_right, "ctftrace: each field takes one container, or a pointer and a length");
    if constexpr (is_right)
      Event::write(values...);
  }
};
template <class Event, class Range, class... Rest> struct spread<Event, ranges<Range, Rest...>> {
  template <class First, class... Values>
  __attribute__((always_inline, no_instrument_function)) static void
  write(const First &first, const Values &...values) {
    if constexpr (same<Range, void>) {
      spread<Event, ranges<Rest...>>::write(values..., first);
    } else if constexpr (converts<First, Range>) {
      const Range whole = first;
      spread<Event, ranges<Rest...>>::write(values..., whole.items, whole.length);
    } else {
      spread<Event, ranges<void, Rest...>>::write(values..., first);
    }
  }
};

template <class Event, bool is_right, bool has_containers> struct writer { typedef no_event type; };
template <class Event> struct writer<Event, true, false> { typedef Event type; };
template <class Event> struct writer<Event, true, true> {
  typedef spread<Event, typename Event::ranges> type;
};

} // namespace ctftrace_detail
}
#endif

/* clang-format off */
#define CTFTRACE_EVENT_(e, title, id, ...) \
  CTFTRACE_EVENT_OF_(CTFTRACE_AS_LISTED_(e, _INSTANT, e##__VA_ARGS__), title, id, \
      CTFTRACE_ROWS_(e, CTFTRACE_DECLARED, e##__VA_ARGS__))
#define CTFTRACE_EVENT_OF_(as, title, id, ...) \
  CTFTRACE_ALL_(CTFTRACE_VERDICT_, __VA_ARGS__) \
  CTFTRACE_DEFINE_EVENT_(as, CTFTRACE_TEXT_OF_(title, __VA_ARGS__), id, __COUNTER__, __VA_ARGS__); \
  CTFTRACE_CHECK_LEVEL_ as; \
  CTFTRACE_CHECK_TITLE_(title)

/* How many values the fields take, with two for a pointer and its length. */
#define CTFTRACE_VALUES_OF_(...) (0 CTFTRACE_ALL_(CTFTRACE_ADD_VALUES_, __VA_ARGS__))
#define CTFTRACE_ADD_VALUES_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_BY_ARGUMENT_(CTFTRACE_ADD, shape, type, count, ~)
#define CTFTRACE_ADD_NONE_(...)
#define CTFTRACE_ADD_ONE_(...) + 1
#define CTFTRACE_ADD_PAIR_(...) + 2

/* How many commas there are, or CTFTRACE_UNCOUNTED_ past 32. A value may have commas of its own, as
 * in `(int[]){1, 2}`, so there are too many values only if none can. */
#define CTFTRACE_UNCOUNTED_ 99
#define CTFTRACE_COMMAS_(...) CTFTRACE_APPLY_(CTFTRACE_COMMAS_OF_, CTFTRACE_PICK_(__VA_ARGS__, \
  (,,32), (,,31), (,,30), (,,29), (,,28), (,,27), (,,26), (,,25), (,,24), (,,23), (,,22), (,,21), \
  (,,20), (,,19), (,,18), (,,17), (,,16), (,,15), (,,14), (,,13), (,,12), (,,11), (,,10), (,,9), \
  (,,8), (,,7), (,,6), (,,5), (,,4), (,,3), (,,2), (,,1), (,,0), ~))
#define CTFTRACE_COMMAS_OF_(picked) CTFTRACE_THIRD_OF_(CTFTRACE_OPEN_ picked, CTFTRACE_UNCOUNTED_, \
  CTFTRACE_UNCOUNTED_, ~)
#define CTFTRACE_THIRD_OF_(...) CTFTRACE_THIRD_(__VA_ARGS__)
#define CTFTRACE_COUNT_VALUES_(text, ...) \
  enum { \
    ctftrace_count = CTFTRACE_COMMAS_(__VA_ARGS__), \
    ctftrace_surely = ctftrace_count != CTFTRACE_UNCOUNTED_ && CTFTRACE_HAS_NO_BRACKET_(text) \
  }
/* With CTFTRACE_ASSERT_, gcc would first list each header that leads to its definition. */
#define CTFTRACE_CHECK_USE_(keyword, name) \
  keyword(!!ctftrace_known, "ctftrace: no TRACE_EVENT declares " name); \
  keyword(!ctftrace_few, "ctftrace: too few values for the fields of " name); \
  keyword(!ctftrace_many, "ctftrace: too many values for the fields of " name)

/* The values end with a comma. */
#define CTFTRACE_TRACE_(name, id, ...) \
  do { \
    CTFTRACE_USE_EVENT_(name, id, __VA_ARGS__) \
  } while (0)

#ifdef __cplusplus

/* `copy_of_id` counts the declarations, and `class_of_id` picks one's class. No template here is
 * private to the file, which gcc 12 would refuse in a module. */
#define CTFTRACE_DEFINE_EVENT_(as, words, id, unique, ...) \
  CTFTRACE_DEFINE_COPY_(as, words, id, CTFTRACE_JOIN_(id##_, unique), \
      copy_of_##id<(::ctftrace_detail::copy_number<copy_of_##id<0>, unique>)>, __VA_ARGS__)
#define CTFTRACE_DEFINE_COPY_(as, words, id, own, copy, ...) \
  extern "C++" { \
  namespace { struct own { \
    CTFTRACE_IF_(CTFTRACE_KEEP_(CTFTRACE_YES_), CTFTRACE_DECLARED_MEMBER_, CTFTRACE_BLANK_MEMBER_) \
    (as, words, __VA_ARGS__) \
    CTFTRACE_UNUSED_ static constexpr int least = CTFTRACE_COUNT_(, __VA_ARGS__), \
                                          most = CTFTRACE_VALUES_OF_(__VA_ARGS__); \
    typedef ::ctftrace_detail::ranges<CTFTRACE_ALL_(CTFTRACE_RANGE_OF_, __VA_ARGS__) void> ranges; \
    __attribute__((always_inline, no_instrument_function, unused)) static int is_on() { \
      return CTFTRACE_ON_(CTFTRACE_SITE_OF_EVENT_(own)); \
    } \
    CTFTRACE_SERIALIZER_(write, __VA_ARGS__) \
    CTFTRACE_CHECK_(fields, CTFTRACE_FORMATS_(__VA_ARGS__)); \
  }; } \
  template <int> struct copy_of_##id; \
  template <> struct copy {}; \
  namespace { \
  CTFTRACE_UNUSED_ inline own class_of_##id(copy) { return {}; } \
  typedef decltype(class_of_##id(copy_of_##id<0>())) id CTFTRACE_UNUSED_; \
  } \
  } \
  static_assert(::ctftrace_detail::declare_alike<id, own>(), \
      "ctftrace: this file has declared the event before, with other fields")
#define CTFTRACE_BLANK_MEMBER_(...) \
  CTFTRACE_UNUSED_ static constexpr ::ctftrace_detail::declaration<1, 1> declared() { return {}; }
#define CTFTRACE_RANGE_OF_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_BY_ARGUMENT_(CTFTRACE_RANGE, shape, type, count, ~)
#define CTFTRACE_RANGE_NONE_(...)
#define CTFTRACE_RANGE_ONE_(...) void,
#define CTFTRACE_RANGE_PAIR_(pointer, unused) ::ctftrace_detail::range<pointer>,

#define CTFTRACE_HAS_NO_BRACKET_(text) ::ctftrace_detail::has_no_bracket(text)
#define CTFTRACE_SITE_OF_EVENT_(event) (&::ctftrace_detail::site<event>::pointer)
#define CTFTRACE_USE_EVENT_(name, id, ...) \
  typedef ::ctftrace_detail::find_event<void(int(id))>::type ctftrace_used; \
  CTFTRACE_COUNT_VALUES_(#__VA_ARGS__, __VA_ARGS__); \
  enum { \
    ctftrace_known = ctftrace_used::most >= 0, \
    ctftrace_few = ctftrace_count < ctftrace_used::least, \
    ctftrace_many = ctftrace_known && ctftrace_surely && ctftrace_count > ctftrace_used::most \
  }; \
  CTFTRACE_CHECK_USE_(static_assert, name); \
  if (CTFTRACE_ON_(CTFTRACE_SITE_OF_EVENT_(ctftrace_used))) { \
    ::ctftrace_detail::writer<ctftrace_used, ctftrace_known && !ctftrace_few && !ctftrace_many, \
        (ctftrace_count < ctftrace_used::most)>::type::write( \
        __VA_ARGS__ CTFTRACE_SITE_OF_(CTFTRACE_SITE_OF_EVENT_(ctftrace_used))); \
    CTFTRACE_NO_TAIL_CALL_; \
  }
#define CTFTRACE_ENABLED_(id) (id::is_on())

#else

/* Called in place of the event after a mistake, so that no second error follows. */
#if __STDC_VERSION__ > 201710L && (__GNUC__ >= 15 || (defined(__clang__) && __clang_major__ >= 17))
typedef void (*ctftrace_any_function_)(...);
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
typedef void (*ctftrace_any_function_)();
#pragma GCC diagnostic pop
#endif

/* The size of `count_of_id` holds the number of values, and is more than an int's. */
#define CTFTRACE_DEFINE_EVENT_(as, words, id, unique, ...) \
  CTFTRACE_CLANG_ALLOWS_("-Wredundant-parens", \
      _Static_assert(CTFTRACE_HOLDS_(id, CTFTRACE_WANTED_(id) < 0), \
          "ctftrace: this file has declared the event before; in C, share it through a header");) \
  typedef char count_of_##id[8 + CTFTRACE_VALUES_OF_(__VA_ARGS__)] CTFTRACE_UNUSED_; \
  CTFTRACE_FILE_SITE_(site_of_##id, as, words, __VA_ARGS__) \
  CTFTRACE_SERIALIZER_(id, __VA_ARGS__) \
  CTFTRACE_CHECK_(id, CTFTRACE_FORMATS_(__VA_ARGS__))

/* Evaluates `test`, in which CTFTRACE_WANTED_ is less than 0 if the event is not declared. */
#define CTFTRACE_HOLDS_(id, test) __builtin_types_compatible_p( \
  void(int (count_of_##id), char (*)[1 + (test)]), void(int (count_of_##id), char (*)[2]))
#define CTFTRACE_WANTED_(id) ((int)sizeof(count_of_##id) - 8)

#define CTFTRACE_HAS_NO_BRACKET_(text) __extension__( \
  __builtin_constant_p(CTFTRACE_LACKS_(text, '{')) \
      ? CTFTRACE_LACKS_(text, '{') && CTFTRACE_LACKS_(text, '[') && CTFTRACE_LACKS_(text, '?') : 0)
#define CTFTRACE_LACKS_(text, letter) !__builtin_strchr(text, letter)

#define CTFTRACE_USE_EVENT_(name, id, ...) \
  CTFTRACE_COUNT_VALUES_(#__VA_ARGS__, __VA_ARGS__); \
  enum { \
    ctftrace_known = CTFTRACE_HOLDS_(id, CTFTRACE_WANTED_(id) >= 0), \
    ctftrace_few = CTFTRACE_HOLDS_(id, ctftrace_count < CTFTRACE_WANTED_(id)), \
    ctftrace_many = ctftrace_known && ctftrace_surely && \
        CTFTRACE_HOLDS_(id, ctftrace_count > CTFTRACE_WANTED_(id)) \
  }; \
  CTFTRACE_CHECK_USE_(_Static_assert, name); \
  __attribute__((unused)) ctftrace_site *const ctftrace_used = CTFTRACE_SITE_OF_(site_of_##id); \
  if (CTFTRACE_ON_(ctftrace_used)) { \
    CTFTRACE_STRICT_(__builtin_choose_expr(ctftrace_few || ctftrace_many, (ctftrace_any_function_)0, id)( \
        __VA_ARGS__ ctftrace_used);) \
    CTFTRACE_NO_TAIL_CALL_; \
  }
#define CTFTRACE_ENABLED_(id) ((void)site_of_##id, CTFTRACE_ON_(site_of_##id))

#endif
/* clang-format on */

#endif
