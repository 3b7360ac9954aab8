/* Takes keys and signals in one poll(), so that no handler has to touch the terminal. */
#include "tools/util/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "tools/util/files.h"
#include "tools/util/message.h"
#include "tools/util/now.h"

/* The alternate screen, with no cursor, and with lines that are cut and do not wrap. */
static const char ENTER[] = "\33[?1049h\33[?25l\33[?7l", LEAVE[] = "\33[?7h\33[?25h\33[?1049l";

static struct {
  struct output *out;
  struct termios modes;
  bool is_entered, has_keys;
  int signals;
} screen;

bool screen_is_possible(void) {
  const char *terminal = getenv("TERM");
  return isatty(STDOUT_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

static void enter(void) {
  screen.has_keys = !tcgetattr(STDIN_FILENO, &screen.modes);
  struct termios modes = screen.modes;
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  if (screen.has_keys)
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  screen.is_entered = true;
  out_text(screen.out, ENTER);
  out_flush(screen.out);
}

void screen_close(void) {
  if (!screen.is_entered)
    return;
  screen.is_entered = false;
  write_all(STDOUT_FILENO, LEAVE, strlen(LEAVE));
  if (screen.has_keys)
    tcsetattr(STDIN_FILENO, TCSANOW, &screen.modes);
}

void screen_open(struct output *out) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int *each = (const int[]){SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH, 0};
       *each; each++)
    sigaddset(&signals, *each);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  screen.signals = signalfd(-1, &signals, SFD_CLOEXEC);
  if (screen.signals < 0)
    die(EXIT_FAILED, "cannot wait for signals: %m");
  screen.out = out;
  atexit(screen_close);
  enter();
}

void screen_size(size_t *columns, size_t *lines) {
  struct winsize window = {0};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  *columns = window.ws_col ?: 80;
  *lines = window.ws_row ?: 24;
}

/* No newline follows the last line, which would scroll the first away. */
void screen_draw(const struct output *text) {
  size_t columns, lines;
  screen_size(&columns, &lines);
  out_text(screen.out, "\33[H");
  const char *at = text->buffer;
  for (size_t line = 0; line < lines; line++) {
    const char *end = memchr(at, '\n', text->at - at) ?: text->at;
    out_text(screen.out, line ? "\r\n\33[K" : "\33[K");
    out_bytes(screen.out, at, end - at);
    at = end + (end < text->at);
  }
  out_flush(screen.out);
}

/* Lets a signal do what it would have, with the terminal as it was. */
static void pass_on(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  screen_close();
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
  sigprocmask(SIG_BLOCK, &only, NULL);
  enter();
}

enum screen_event screen_wait(uint64_t due_ms) {
  for (;;) {
    struct pollfd sources[] = {{screen.signals, POLLIN, 0},
                               {screen.has_keys ? STDIN_FILENO : -1, POLLIN, 0}};
    uint64_t now = now_ms();
    poll(sources, 2, due_ms > now ? (int)(due_ms - now) : 0);
    struct signalfd_siginfo signal;
    if (sources[0].revents && read(screen.signals, &signal, sizeof signal) > 0) {
      if (signal.ssi_signo == SIGINT)
        return SCREEN_QUIT;
      if (signal.ssi_signo != SIGWINCH)
        pass_on((int)signal.ssi_signo);
      return SCREEN_REDRAW;
    }
    char key;
    if (sources[1].revents && (read(STDIN_FILENO, &key, 1) <= 0 || key == 'q'))
      return SCREEN_QUIT;
    if (now_ms() >= due_ms)
      return SCREEN_DUE;
  }
}
