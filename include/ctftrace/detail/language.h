/* What differs between C and C++: the types of arguments, and where a site is kept. */
#ifndef CTFTRACE_LANGUAGE_H
#define CTFTRACE_LANGUAGE_H

#include "each.h"
#include "text.h"

#ifdef __cplusplus

extern "C++" {
namespace ctftrace_detail {

template <bool> struct only_if {};
template <> struct only_if<true> { typedef int type; };
template <class T> T &made_up();
template <class T> T copy_of(T);
template <class T> int accepts(T);
template <class A, class B> constexpr bool same = false;
template <class T> constexpr bool same<T, T> = true;
template <class From, class To, class = int> constexpr bool converts = false;
template <class From, class To>
constexpr bool converts<From, To, decltype(accepts<To>(made_up<const From>()))> = true;

constexpr intmax_t common_divisor(intmax_t a, intmax_t b) {
  return b ? common_divisor(b, a % b) : a;
}

/* A std::chrono::duration in nanoseconds. */
template <class T, class Duration> constexpr T nanoseconds(const Duration &given) {
  static_assert(sizeof(T) >= 8 || same<T, float>,
                "ctftrace: a duration is written in nanoseconds, so its kind needs 64 bits");
  constexpr intmax_t common = common_divisor(1000000000, Duration::period::den);
  constexpr intmax_t times = Duration::period::num * (1000000000 / common);
  constexpr intmax_t parts = Duration::period::den / common;
  if constexpr (static_cast<T>(0.5) > 0)
    return static_cast<T>(static_cast<double>(given.count()) * times / parts);
  else if constexpr (static_cast<typename Duration::rep>(0.5) > 0)
    return static_cast<T>(static_cast<int64_t>(static_cast<double>(given.count()) * times / parts));
  else /* In two steps, so that only a result that is too large overflows. */
    return static_cast<T>(given.count() / parts * times + given.count() % parts * times / parts);
}

/* A number, which may also be given as an `enum class` or a duration. */
template <class T> struct number {
  T value;
  number() = default;
  number(T given) : value(given) {}
  template <class From, typename only_if<__is_enum(From)>::type = 0>
  number(From given) : value(static_cast<T>(given)) {}
  template <class From, typename only_if<__is_class(From)>::type = 0,
            class = decltype(accepts<T>(made_up<const From>()))>
  number(const From &given) : value(given) {}
  template <class From, typename only_if<(From::period::num > 0)>::type = 0,
            class = decltype(made_up<const From>().count()), class = void,
            typename only_if<!converts<From, T>>::type = 0>
  number(const From &given) : value(nanoseconds<T>(given)) {}
};

/* A C string; anything with data() and size(), such as std::string and std::string_view; or a
 * std::filesystem::path. */
struct string {
  const char *text;
  size_t length;
  string() = default;
  string(const char *given) : text(given), length(CTFTRACE_TO_NUL_) {}
  template <class From, class = decltype(accepts<const char *>(made_up<const From>().data()))>
  string(const From &given)
      : text(given.size() ? given.data() : ""), length(static_cast<size_t>(given.size())) {}
  template <class From, class = decltype(&From::preferred_separator), class = void>
  string(const From &given) : string(given.native()) {}
};

/* A pointer that may be null, or a std::optional. */
template <class T> struct optional {
  T value;
  bool present;
  optional() = default;
  optional(const T *given) : value(given ? *given : T()), present(given) {}
  template <class From, class = decltype(made_up<const From>().has_value())>
  optional(const From &given)
      : value(given.has_value() ? number<T>(*given).value : T()), present(given.has_value()) {}
  operator const T *() const {
    return present ? &value : nullptr;
  }
};

/* A pointer to `count` items, or a std::array or std::span of that many. */
template <class T, size_t count> struct array {
  const T *items;
  array() = default;
  array(const T *given) : items(given) {}
  template <class From, typename only_if<__is_class(From) && converts<From, const T *>>::type = 0>
  array(const From &given) : items(given) {}
  template <template <class, size_t> class From, class Item, size_t size,
            class = decltype(accepts<const T *>(made_up<const From<Item, size>>().data())),
            typename only_if<!converts<From<Item, size>, const T *>>::type = 0>
  array(const From<Item, size> &given) : items(given.data()) {
    static_assert(size == count, "ctftrace: array(KIND, N) takes exactly N items; "
                                 "for any other number, use sequence(KIND)");
    static_assert(sizeof(Item) == sizeof(T), "ctftrace: the items have another type");
  }
  operator const T *() const {
    return items;
  }
};

/* The pointer and the length of anything with data() and size(). For `bytes` it is in bytes. */
template <class Pointer> struct range {
  Pointer items;
  size_t length;
  template <class From, class = decltype(accepts<Pointer>(made_up<const From>().data()))>
  range(const From &given) : items(given.data()), length(static_cast<size_t>(given.size())) {
    if constexpr (same<Pointer, const void *>) {
      static_assert(__is_trivially_copyable(decltype(copy_of(*given.data()))),
                    "ctftrace: the items of `bytes` must be plain data");
      length *= sizeof *given.data();
    } else {
      static_assert(sizeof *given.data() == sizeof *items, "ctftrace: the items have another type");
    }
    if constexpr (same<Pointer, const char *>)
      items = length ? items : ""; /* An empty view is not a missing one. */
  }
};

/* A value that holds a comma may be two values, or one such as `std::pair<int, int>()`. */
template <class T, class... More> constexpr T &&only(T &&value, More &&...) {
  static_assert(!sizeof...(More), "ctftrace: this kind takes one value");
  return static_cast<T &&>(value);
}

__attribute__((always_inline, no_instrument_function)) inline uint64_t
id_of(number<uint64_t> given) {
  return given.value;
}

/* The type in which a counter is recorded. */
int64_t counter_of(int64_t);
template <class T, typename only_if<__is_enum(T) && !converts<T, int64_t>>::type = 0>
auto counter_of(const T &) -> decltype(made_up<__underlying_type(T)>() + int64_t());
template <class T, class = typename T::period, typename only_if<!converts<T, int64_t>>::type = 0>
int64_t counter_of(const T &);
template <class T> auto counter_of(const T &given) -> decltype(given + int64_t());
template <class T> struct counter { typedef double type; };
template <> struct counter<long> { typedef int64_t type; };
template <> struct counter<long long> { typedef int64_t type; };
template <> struct counter<unsigned long> { typedef uint64_t type; };
template <> struct counter<unsigned long long> { typedef uint64_t type; };

template <size_t text_size, size_t count> struct declaration {
  ctftrace_head head;
  char text[text_size];
  ctftrace_field fields[count];
};

/* A static variable in an inline function would be a unique symbol, which keeps a plugin from ever
 * being unloaded. These are hidden, and so are not. */
template <class Place> struct __attribute__((visibility("hidden"))) site {
  static inline const auto declared = Place::declared();
  static inline ctftrace_site pointer = CTFTRACE_NEW_SITE_(&declared);
};

} // namespace ctftrace_detail
}

/* clang-format off */
#define CTFTRACE_ASSERT_ static_assert
#define CTFTRACE_ZERO_ {}
/* Outside a function of a module, clang takes `struct name` for a new type. */
#define CTFTRACE_STRUCT_TYPE_(name) ::name
#define CTFTRACE_NUMBER_TYPE_(type) ::ctftrace_detail::number<type>
#define CTFTRACE_OPTIONAL_TYPE_(type) ::ctftrace_detail::optional<type>
#define CTFTRACE_ARRAY_TYPE_(type, count) decltype(::ctftrace_detail::array<type, (count)>())
#define CTFTRACE_STRING_TYPE_ ::ctftrace_detail::string
#define CTFTRACE_STRING_TEXT_(given) given.text
#define CTFTRACE_STRING_LENGTH_(given) given.length
#define CTFTRACE_MEMBER_SIZE_(member) sizeof(::ctftrace_detail::copy_of(member))
#define CTFTRACE_COUNTER_TYPE_(given) \
  typename ::ctftrace_detail::counter<decltype(::ctftrace_detail::counter_of(given))>::type
#define CTFTRACE_COUNTER_FORMAT_(type) \
  (type(0.5) > 0 ? CTFTRACE_F_FLOAT_ : type(-1) < type(1) ? CTFTRACE_F_SIGNED_ : 0)
#define CTFTRACE_STRICT_(...) __VA_ARGS__

#else

#define CTFTRACE_ASSERT_ _Static_assert
#define CTFTRACE_ZERO_ 0
#define CTFTRACE_STRUCT_TYPE_(name) struct name
#define CTFTRACE_NUMBER_TYPE_(type) type
#define CTFTRACE_OPTIONAL_TYPE_(type) type const *
#define CTFTRACE_ARRAY_TYPE_(type, count) type const *
#define CTFTRACE_STRING_TYPE_ const char *
#define CTFTRACE_STRING_TEXT_(given) given
#define CTFTRACE_STRING_LENGTH_(given) CTFTRACE_TO_NUL_
#define CTFTRACE_MEMBER_SIZE_(member) sizeof(__typeof__((void)0, member))
#define CTFTRACE_COUNTER_TYPE_(given) __typeof__(_Generic((given) + (int64_t)0, \
  float: 0.0, double: 0.0, long double: 0.0, \
  unsigned long: (uint64_t)0, unsigned long long: (uint64_t)0, default: (int64_t)0))
#define CTFTRACE_COUNTER_FORMAT_(type) \
  _Generic((type)0, double : CTFTRACE_F_FLOAT_, int64_t : CTFTRACE_F_SIGNED_, default : 0)
/* C only warns of an argument of the wrong type, and the trace would hold nonsense. */
#define CTFTRACE_STRICT_(...)                                           \
  CTFTRACE_PRAGMA_(GCC diagnostic push)                                 \
  CTFTRACE_PRAGMA_(GCC diagnostic error "-Wint-conversion")             \
  CTFTRACE_PRAGMA_(GCC diagnostic error "-Wincompatible-pointer-types") \
  __VA_ARGS__ CTFTRACE_PRAGMA_(GCC diagnostic pop)
/* clang-format on */

#endif

#endif
