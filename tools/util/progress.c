/* The progress bar. */
#include "tools/util/progress.h"
#include "tools/util/now.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { DELAY_MS = 500, REDRAW_MS = 100, BAR_WIDTH = 30 };

static uint64_t began_ms, next_ms;
static bool is_shown;

void progress_show(uint64_t done, uint64_t total) {
  uint64_t now = now_ms();
  if (!next_ms) {
    began_ms = now;
    next_ms = isatty(STDERR_FILENO) ? now + DELAY_MS : UINT64_MAX;
  }
  if (now < next_ms || !done || done > total)
    return;
  next_ms = now + REDRAW_MS;
  double share = (double)done / (double)total;
  char bar[BAR_WIDTH + 1] = "";
  for (int i = 0; i < BAR_WIDTH; i++)
    bar[i] = i < share * BAR_WIDTH ? '#' : '.';
  fprintf(stderr, "\r[%s] %3.0f%%, %.0f s left\33[K", bar, 100 * share,
          (double)(now - began_ms) / 1000 * (1 - share) / share);
  is_shown = true;
}

void progress_clear(void) {
  if (is_shown)
    fputs("\r\33[K", stderr);
  is_shown = false;
}
