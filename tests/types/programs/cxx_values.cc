/* Durations, containers and paths of the standard library as values. C++20. */
#include <array>
#include <chrono>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <ctftrace.h>

using namespace std::chrono_literals;
using thirds = std::chrono::duration<int, std::ratio<1, 3>>;
using picoseconds = std::chrono::duration<long long, std::pico>;

TRACE_EVENT(std, times, (i64, negative), (u64, hours), (i64, fraction), (i64, thirds),
            (i64, rounded), (f64, exact), (optional(i64), maybe));
TRACE_EVENT(std, fixed, (array(int, 2), array), (array(int, 2), span), (array(int, 2), absent),
            (string, path), (bounded_string(4), cut));
TRACE_EVENT(std, mixed, (sequence(u16), first), (int, between), (bytes, second),
            (sized_string, third), (string, last));

int main() {
  const std::array<int, 2> two{1, -2};
  const std::vector<uint16_t> three{0x0101, 0x0202, 0x0303};
  const std::filesystem::path path = "/etc/passwd";
  TRACE(std, times, -5ms, 24h, std::chrono::duration<float>(0.25F), thirds(2000000000),
        picoseconds(1500), picoseconds(1500), std::optional(3us));
  TRACE_COUNTER(std, latency, 7us);
  TRACE(std, fixed, two, std::span(two), nullptr, path.parent_path() / "hosts", path);
  TRACE(std, mixed, three, 1, std::span(three).first(1), std::string_view("abc", 2), path);
  TRACE(std, mixed, three.data(), 1, 2, std::vector<char>(1, 9), "abc", 1, "text");
  TRACE_INSTANT(std, here, (sequence(u16), vector, three), (sequence(int), array, two),
                (bytes, raw, std::span(three).first(1)), (sequence(u16), pair, three.data(), 1),
                (sequence(int), temporary, (std::vector{7, 8})),
                (sequence(int), empty, std::vector<int>()),
                (sized_string, view, std::string_view()));
}
