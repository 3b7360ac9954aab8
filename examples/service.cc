// A service of two processes. In the front one, each request is a coroutine that is parsed on one
// pool of threads and waits for the back one on another.
//
//   g++ -std=c++20 service.cc $(pkg-config --cflags --libs ctftrace) -o service
//   ctftrace record -o trace -e 'http:*, db:*, ctftrace:flow' -- ./service 20
//   ctftrace export --to chrome -o trace.json trace
#include <ctftrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <coroutine>
#include <cstdlib>
#include <deque>
#include <latch>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

// `co_await pool` carries on in one of the pool's threads.
class Pool {
public:
  Pool(const char *name, int size) {
    while (size--)
      threads_.emplace_back([this, name](const std::stop_token &stop) {
        pthread_setname_np(pthread_self(), name);
        while (std::coroutine_handle<> task = next(stop))
          task.resume();
      });
  }

  auto operator co_await() {
    struct Move : std::suspend_always {
      Pool *pool;
      void await_suspend(std::coroutine_handle<> task) const {
        Pool &to = *pool;
        std::lock_guard lock(to.mutex_);
        to.tasks_.push_back(task);
        to.ready_.notify_one();
      }
    };
    return Move{{}, this};
  }

private:
  std::coroutine_handle<> next(const std::stop_token &stop) {
    std::unique_lock lock(mutex_);
    if (!ready_.wait(lock, stop, [this] { return !tasks_.empty(); }))
      return nullptr;
    std::coroutine_handle<> task = tasks_.front();
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable_any ready_;
  std::deque<std::coroutine_handle<>> tasks_;
  std::vector<std::jthread> threads_;
};

// A coroutine that nobody waits for.
struct Detached {
  struct promise_type {
    Detached get_return_object() {
      return {};
    }
    std::suspend_never initial_suspend() {
      return {};
    }
    std::suspend_never final_suspend() noexcept {
      return {};
    }
    void return_void() {}
    void unhandled_exception() {
      std::abort();
    }
  };
};

// The back process. The id that comes over the socket joins its work to the request's flow.
void serve_queries(int socket) {
  for (uint64_t id; read(socket, &id, sizeof id) == sizeof id;) {
    TRACE_SCOPE_OPEN(db, query);
    TRACE_FLOW(id);
    usleep(200);
    const uint64_t rows = id % 4;
    TRACE_SCOPE_CLOSE(db, query, (u64, rows, rows));
    if (write(socket, &rows, sizeof rows) != sizeof rows)
      break;
  }
}

class Front {
public:
  Front(int socket, int requests) : socket_(socket), pending_(requests) {}

  Detached handle(uint64_t id, std::string url) {
    auto request = TRACE_ASYNC_SPAN(http, request, id, (string, url, url));
    co_await parsers_;
    parse(id);
    co_await callers_;
    const uint64_t rows = ask(id);
    co_await parsers_;
    TRACE_ASYNC_SPAN_END(request, http, request, (i32, status, rows ? 200 : 404));
    pending_.count_down();
  }

  void wait() {
    pending_.wait();
  }

private:
  static void parse(uint64_t id) {
    TRACE_SCOPE(http, parse);
    TRACE_FLOW(id);
    usleep(100);
  }

  uint64_t ask(uint64_t id) {
    std::lock_guard lock(asking_);
    TRACE_SCOPE(db, call);
    TRACE_FLOW(id);
    uint64_t rows;
    if (write(socket_, &id, sizeof id) != sizeof id ||
        read(socket_, &rows, sizeof rows) != sizeof rows)
      std::abort();
    return rows;
  }

  int socket_;
  std::mutex asking_;
  std::latch pending_;
  Pool parsers_{"parser", 2}, callers_{"caller", 2};
};

} // namespace

int main(int argc, char **argv) {
  const int requests = argc > 1 ? std::atoi(argv[1]) : 20;
  int sockets[2];
  if (requests < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0)
    return 1;
  const pid_t back = fork();
  if (back < 0)
    return 1;
  close(sockets[back == 0 ? 0 : 1]);
  if (back == 0) {
    serve_queries(sockets[1]);
    return 0;
  }
  Front front(sockets[0], requests);
  for (int id = 1; id <= requests; id++)
    front.handle(id, "/items/" + std::to_string(id));
  front.wait();
  close(sockets[0]);
  return waitpid(back, nullptr, 0) == back ? 0 : 1;
}
