// Begins and ends runs as its input says, one line at a time: THREAD VERB NUMBER VALUE TEXT.
// Its threads are named t0 to t2. A text of "-" is missing, and "long" has 2,000 bytes.
#include <ctftrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <coroutine>
#include <iostream>
#include <map>
#include <semaphore>
#include <string>
#include <thread>

TRACE_ENUM(colour, u8, (red), (green), (blue, 2, 3), (dark, 3, 4));
TRACE_STRUCT(point, (i16, x), (enumeration(colour), shade));
TRACE_EVENT(app, txn_begin, (u32, n), (string, url), (enumeration(colour), colour), (bool, odd),
            (f32, half), (optional(i32), status), (structure(point), at), (chars(3), code),
            (bytes, data));

namespace {

struct Line {
  int thread;
  std::string verb;
  uint32_t n;
  int value;
  std::string text;
} line;

const char *text() {
  static const std::string long_text = "/" + std::string(1999, 'x');
  return line.text == "-" ? nullptr : line.text == "long" ? long_text.c_str() : line.text.c_str();
}

struct Run {
  struct promise_type {
    Run get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_never initial_suspend() {
      return {};
    }
    std::suspend_never final_suspend() noexcept {
      return {};
    }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

// With a negative value, the end has no fields.
Run get() {
  TRACE_SCOPE_OPEN(app, get, (u32, n, line.n), (string, url, text()));
  co_await std::suspend_always{};
  if (line.value >= 0)
    TRACE_SCOPE_CLOSE(app, get, (u32, last, line.n), (i32, status, line.value),
                      (string, body, text()));
}

Run put() {
  TRACE_SCOPE(app, put, (u32, n, line.n), (string, url, text()));
  co_await std::suspend_always{};
}

Run named() {
  TRACE_SCOPE_NAMED(job, text());
  co_await std::suspend_always{};
}

void recurse(int depth) {
  TRACE_FUNCTION();
  if (depth)
    recurse(depth - 1);
}

void write_undeclared(const char *name, const char *fields) {
  ctftrace_event *event;
  ctftrace_value values[2] = {};
  values[0].u = line.n;
  values[1].i = line.value;
  if (ctftrace_declare(&event, name, fields) || ctftrace_write(event, values, 2))
    abort();
  ctftrace_undeclare(event);
}

void write_instant() {
  const trace_point at = {int16_t(-line.value), uint8_t(line.n % 6)};
  TRACE(app, txn_begin, line.n, text(), line.value, line.n % 2, line.value / 2.0F,
        line.n % 3 ? &line.value : nullptr, line.n % 4 ? &at : nullptr, text(), "abcdef",
        line.n % 5);
}

void obey() {
  static std::map<uint32_t, Run> open;
  const std::string &verb = line.verb;
  if (verb == "get" || verb == "put" || verb == "named") {
    open[line.n] = verb == "get" ? get() : verb == "put" ? put() : named();
  } else if (verb == "end") {
    open.extract(line.n).mapped().handle.resume();
  } else if (verb == "call") {
    TRACE_ASYNC_BEGIN(app, call, line.value, (u32, n, line.n), (string, url, text()));
  } else if (verb == "reply") {
    TRACE_ASYNC_END(app, call, line.n, (i32, status, line.value), (string, body, text()));
  } else if (verb == "reply_elsewhere") {
    if (!fork()) {
      TRACE_ASYNC_END(app, call, line.n, (i32, status, line.value), (string, body, text()));
      _exit(0);
    }
    wait(nullptr);
  } else if (verb == "push") {
    write_undeclared("app:old_begin", "(u32, n), (i32, size)");
  } else if (verb == "pop") {
    write_undeclared("app:old_end", "(u32, last), (i32, status)");
  } else if (verb == "instant") {
    write_instant();
  } else if (verb == "flow") {
    TRACE_FLOW(line.n);
  } else if (verb == "recurse") {
    recurse(line.value);
  } else if (verb == "sleep") {
    usleep(1000 * line.value);
  } else if (verb == "rules") {
    if (ctftrace_enable(text()))
      abort();
  } else {
    abort();
  }
}

std::binary_semaphore turns[] = {std::binary_semaphore(0), std::binary_semaphore(0),
                                 std::binary_semaphore(0)};

} // namespace

/* A script may leave coroutines suspended. */
extern "C" const char *__asan_default_options() {
  return "detect_leaks=0";
}

int main() {
  pthread_setname_np(pthread_self(), "t0");
  for (int i = 1; i < 3; i++)
    std::thread([i] {
      pthread_setname_np(pthread_self(), i == 1 ? "t1" : "t2");
      for (;; turns[0].release()) {
        turns[i].acquire();
        obey();
      }
    }).detach();
  std::ios::sync_with_stdio(false);
  while (std::cin >> line.thread >> line.verb >> line.n >> line.value >> line.text) {
    if (line.thread) {
      turns[line.thread].release();
      turns[0].acquire();
    } else {
      obey();
    }
  }
}
