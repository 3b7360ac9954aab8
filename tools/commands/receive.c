/* ctftrace receive: collects the traces that `record --send` sends. */
#include "common/base/values.h"
#include "tools/commands/command.h"
#include "tools/net/receiver.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

enum { MOST_SENDERS = 10000 };

static int run(int argc, char **argv) {
  const char *output = NULL, *key_file = NULL, *size_text = "64G", *senders_text = "256";
  const char *anybody = NULL;
  const struct flag flags[] = {
      {"output", 'o', "DIR", "where the traces go; a restart goes on with those in it", &output,
       false},
      {"key-file", 0, "FILE", "accept only senders that hold this key", &key_file, false},
      {"from-anybody", 0, NULL, "listen beyond loopback without a key", &anybody, false},
      {"max-size", 0, "SIZE", "store no more than this in DIR (default 64G)", &size_text, false},
      {"max-senders", 0, "N", "the most TCP connections at once (default 256)", &senders_text,
       false},
      {0},
  };
  const struct usage usage = {
      .synopsis = "receive -o DIR [FLAGS] URL",
      .description =
          "Collects the traces that `ctftrace record --send URL` sends, until SIGTERM or\n"
          "Ctrl-C. URL is tcp://HOST:PORT or udp://HOST:PORT. Port 0 picks a free one.\n",
      .examples = "ctftrace receive -o traces tcp://127.0.0.1:5344\n"
                  "ctftrace receive -o traces --key-file key udp://0.0.0.0:5344\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = 1,
  };
  parse_flags(&usage, argc, argv);
  uint64_t max_size, max_senders;
  if (!output || !*output)
    die(EXIT_USAGE, "receive needs -o DIR, the folder for the traces");
  if (!parse_size(span_of(size_text), &max_size) || !max_size)
    die(EXIT_USAGE, "--max-size %s: not a size; try 10G", size_text);
  if (!parse_size(span_of(senders_text), &max_senders) || !max_senders ||
      max_senders > MOST_SENDERS)
    die(EXIT_USAGE, "--max-senders %s: not a number from 1 to %d", senders_text, MOST_SENDERS);
  receive_traces(
      &(struct receiver_options){argv[0], output, key_file, anybody, max_size, max_senders});
  return EXIT_GOOD;
}

const struct command command_receive = {"receive", "Collect traces that other machines send", run};
