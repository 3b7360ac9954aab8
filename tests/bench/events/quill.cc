/* Quill in the loop. Its own thread formats the lines, and drops them. */
#if __has_include(<quill/Backend.h>)

#include <quill/Backend.h>
#include <quill/Frontend.h>
#include <quill/LogMacros.h>
#include <quill/sinks/NullSink.h>

static quill::Logger *logger;

#define EVENT_LOG(number, text, real) QUILL_LOG_INFO(logger, "{} {} {}", number, text, real)
#define AFTER_BURST() logger->flush_log()
#include "loop.h"

int main(int argc, char **argv) {
  quill::Backend::start();
  logger = quill::Frontend::create_or_get_logger(
      "bench", quill::Frontend::create_or_get_sink<quill::NullSink>("null"));
  return bench_main(argc, argv, nullptr);
}

#endif
