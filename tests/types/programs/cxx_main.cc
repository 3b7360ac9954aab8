/* The arguments that only C++ has. */
#include <atomic>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "cxx.h"

enum class colour : unsigned char { red, green = 7 };
struct person {
  std::string name;
  colour eyes;
};

TRACE_ENUM(colour, u8, (red, colour::red), (green, colour::green));
TRACE_C_STRUCT(person, person, (string, name), (enumeration(colour), eyes));
TRACE_EVENT(cxx, texts, (string, whole), (string, view), (bounded_string(3), cut));
TRACE_EVENT(cxx, numbers, (enumeration(colour), labelled), (u8, plain), (u32, atomic),
            (optional(i32), present), (optional(i32), absent));

int main() {
  const std::string_view view = "viewed and more";
  const std::atomic<unsigned> atomic{5};
  const person ann{"ann", colour::green};
  app::in_inline("main");
  app::box<double>{0.5}.count();
  app::box<int>{1}.count();
  from_other_file();
  TRACE(cxx, texts, std::string("temporary"), view.substr(0, 6), view.substr(0, 2));
  TRACE(cxx, texts, std::string("a\0b", 3), std::string(40, 'x'), view);
  TRACE(cxx, numbers, colour::green, colour::green, atomic, std::optional<int>(-1),
        std::optional<int>());
  [&] { TRACE_INSTANT(cxx, in_lambda, (structure(person), who, &ann)); }();
  try {
    TRACE_SCOPE(cxx, throwing);
    throw std::runtime_error("left");
  } catch (const std::exception &error) {
    TRACE_PRINTF("%s", error.what());
  }
}
