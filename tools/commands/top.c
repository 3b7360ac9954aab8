/* ctftrace top: what each thread of a running recording is doing now. */
#include <errno.h>

#include "common/base/clock.h"
#include "common/base/sys.h"
#include "tools/commands/command.h"
#include "tools/output/top.h"
#include "tools/util/message.h"
#include "tools/util/now.h"
#include "tools/util/screen.h"

/* CPU use is the difference between two looks, in the kernel's steps of 10 ms. */
enum { FIRST_MS = 500, REFRESH_MS = 1000 };

static void print_once(struct output *out, struct live *live, bool as_json) {
  live_look(live);
  if (live->processes.count || live->pid) {
    sleep_ns(FIRST_MS * MILLISECOND);
    live_look(live);
  }
  struct top top;
  top_build(&top, live);
  size_t columns = SIZE_MAX, lines;
  if (screen_is_possible())
    screen_size(&columns, &lines);
  if (as_json)
    write_top_json(out, &top);
  else
    write_top_text(out, &top, columns, SIZE_MAX);
  top_free(&top);
}

static void draw(struct top *top, bool colour) {
  struct output text;
  size_t columns, lines;
  screen_size(&columns, &lines);
  out_open_memory(&text);
  text.colour = colour;
  write_top_text(&text, top, columns, lines);
  screen_draw(&text);
  out_close(&text);
}

/* A process has no buffer in the middle of an exec, so only its end ends this. */
static void refresh(struct output *out, struct live *live) {
  screen_open(out);
  enum screen_event event = SCREEN_DUE;
  for (int pause_ms = FIRST_MS; event == SCREEN_DUE && live_look(live) != -ESRCH;
       pause_ms = REFRESH_MS) {
    struct top top;
    top_build(&top, live);
    uint64_t due_ms = now_ms() + pause_ms;
    do
      draw(&top, out->colour);
    while ((event = screen_wait(due_ms)) == SCREEN_REDRAW);
    top_free(&top);
  }
  screen_close();
  if (event != SCREEN_QUIT)
    out_format(out, "Process %d has ended.\n", live->pid);
}

static int run(int argc, char **argv) {
  const char *once = NULL, *json = NULL;
  struct symbol_flags symbol_flags = {0};
  const struct usage usage = {
      .synopsis = "top [FLAGS] [PID]",
      .description =
          "Shows each thread of a running recording: its CPU use, the call that it is in,\n"
          "for how long, on which file, peer or lock, and from which line. Deadlocks come\n"
          "first. The pid of a `ctftrace record` stands for all that it traces, and none\n"
          "for all of your recordings. On a terminal it refreshes each second; q quits.\n",
      .examples = "ctftrace top\n"
                  "ctftrace top --once $(pidof server)\n",
      .flags = (const struct flag[]){{"once", 0, NULL, "print all threads once, even on a terminal",
                                      &once, false},
                                     {"json", 0, NULL, "write JSON, once", &json, false},
                                     SYMBOL_FLAGS(symbol_flags),
                                     {0}},
      .max_operands = 1,
  };
  const char *pid = parse_flags(&usage, argc, argv) ? argv[0] : NULL;
  struct live live;
  live_start(&live, symbols_new(&symbol_flags, false), pid);
  struct output out;
  out_open(&out, NULL);
  if (once || json || !screen_is_possible())
    print_once(&out, &live, json);
  else
    refresh(&out, &live);
  out_close(&out);
  live_free(&live);
  symbols_free(live.symbols);
  return EXIT_GOOD;
}

const struct command command_top = {"top", "Show what each thread is doing now, and deadlocks",
                                    run};
