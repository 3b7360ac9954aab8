/* Lasting texts, and which frame of a stack is its call site. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/base/values.h"
#include "tools/analysis/sums.h"
#include "tools/util/trace_values.h"

const char *analysis_text(struct analysis *analysis, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = dict_vformat(&analysis->texts, format, arguments);
  va_end(arguments);
  return text;
}

const char *lasting_text(struct analysis *analysis, const struct ctfread_value *value) {
  return dict_value(&analysis->texts, value);
}

const char *frame_label(struct analysis *analysis, const struct frame *frame) {
  if (frame->function)
    return frame->function;
  return analysis_text(analysis, "%s%s0x%" PRIx64, frame->module ? basename(frame->module) : "",
                       frame->module ? "+" : "", frame->offset);
}

/* A stream's buffer and the loader's tables are the C library's own: no caller can free them. */
static bool keeps_for_itself(const struct frame *frame) {
  return (frame->function && !strcmp(frame->function, "_IO_file_doallocate")) ||
         (frame->module && !strncmp(basename(frame->module), "ld-linux", 8));
}

/* A C++ name matches with or without its parameters. */
static bool matches(struct span pattern, const char *name) {
  char glob[256];
  snprintf(glob, sizeof glob, "%.*s?(\\(*)", (int)pattern.length, pattern.at);
  return name && !fnmatch(glob, name, FNM_EXTMATCH);
}

/* Wrappers of malloc that many programs share, from gnulib, libiberty, GLib and OpenSSL. */
static bool is_common_wrapper(const char *function) {
  static const char *const wrappers[] = {
      "xmalloc",       "xcalloc",  "xrealloc",  "xzalloc",       "xnmalloc",      "xnrealloc",
      "xreallocarray", "xstrdup",  "xstrndup",  "xmemdup",       "g_malloc",      "g_malloc0",
      "g_realloc",     "g_strdup", "g_strndup", "CRYPTO_malloc", "CRYPTO_zalloc", "CRYPTO_realloc"};
  for (size_t i = 0; function && i < sizeof wrappers / sizeof *wrappers; i++)
    if (!strcmp(function, wrappers[i]))
      return true;
  return false;
}

static bool is_skipped(const char *patterns, const struct frame *frame) {
  for (struct span list = span_of(patterns ?: ""), pattern; span_next_item(&list, &pattern);)
    if (matches(pattern, frame->function) ||
        (frame->module && matches(pattern, basename(frame->module))))
      return true;
  return is_common_wrapper(frame->function);
}

const struct frame *stack_site(const struct analysis *analysis, const struct stack *stack,
                               size_t *place) {
  for (*place = 0; *place < stack->depth; ++*place)
    for (const struct frame *frame = place_frame(stack->places[*place]); frame;
         frame = frame->outer)
      if (frame->standard ? keeps_for_itself(frame) : !is_skipped(analysis->options.skip, frame))
        return frame;
  *place = 0;
  return place_frame(stack->places[0]);
}

/* One line of source is one site, however often it was inlined. */
struct site_key site_key(struct analysis *analysis, const struct stack *stack) {
  if (!stack)
    return (struct site_key){0};
  size_t place;
  const struct frame *frame = stack_site(analysis, stack, &place);
  const char *file = frame->file;
  return (struct site_key){(uintptr_t)stack->program, (uintptr_t)frame->function,
                           (uintptr_t)(file ? dict_string(&analysis->texts, file) : frame->module),
                           file ? frame->line : frame->offset};
}
