/* The page's frame, its texts and its stacks; see writer.h. */
#include "tools/page/writer.h"

#include <stdlib.h>

#include "tools/util/message.h"
#include "tools/util/order.h"

/* Made from web/ at build time: what goes before the data, and what after. */
extern const char page_head[], page_tail[];

enum {
  TEXT_MAX = 4000,
  PART_TEXTS_MAX = 3 << 19,
  FRAMES_MAX = 100,        /* Of one stack. */
  ALL_FRAMES_MAX = 200000, /* After so many, a stack has only its first few. */
  FEW_FRAMES = 3,
};

#define CUT " [...] "
#define LEFT_OUT "(left out to keep the page small)"

void page_open(struct page *page) {
  *page = (struct page){.json.out = &page->data};
  out_open_memory(&page->data);
  out_open_memory(&page->scratch);
  dict_string(&page->texts, LEFT_OUT); /* It is text 0. */
  page_begin_part(page);
  json_object(&page->json, NULL);
}

void page_begin_part(struct page *page) {
  page->text_room = PART_TEXTS_MAX;
}

static bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

/* Long commands and paths differ at either end, so the middle goes. Returns the new length. */
static size_t cut_middle(char *cut, const char *text, size_t length) {
  size_t head = TEXT_MAX / 2, tail = head;
  while (head && continues_character(text[head]))
    head--;
  while (tail && continues_character(text[length - tail]))
    tail--;
  char *at = stpcpy(mempcpy(cut, text, head), CUT);
  return (char *)mempcpy(at, text + length - tail, tail) - cut;
}

static void put_bytes(struct page *page, const char *key, const char *text, size_t length) {
  char cut[TEXT_MAX + sizeof CUT];
  bool is_long = length > TEXT_MAX;
  if (is_long) {
    length = cut_middle(cut, text, length);
    text = cut;
  }
  const void *kept = dict_find(&page->texts, text, length);
  if (!kept && length <= page->text_room) {
    kept = dict_get(&page->texts, text, length, 0, NULL);
    page->text_room -= length;
    page->texts_cut += is_long;
  }
  page->texts_left_out += !kept;
  json_unsigned(&page->json, key, kept ? dict_index(kept) : 0);
}

void put_text(struct page *page, const char *key, const char *text) {
  if (text)
    put_bytes(page, key, text, strlen(text));
  else
    json_null(&page->json, key);
}

void put_scratch(struct page *page, const char *key) {
  put_bytes(page, key, page->scratch.buffer, page->scratch.at - page->scratch.buffer);
  page->scratch.at = page->scratch.buffer;
}

void put_stack(struct page *page, const char *key, const struct stack *stack) {
  if (stack)
    json_unsigned(&page->json, key,
                  dict_index(dict_get(&page->stacks, &stack, sizeof(void *), 0, NULL)));
  else
    json_null(&page->json, key);
}

void end_list(struct page *page) {
  json_end_array(&page->json);
  page->json.gap = "\n";
}

/* Its frames from the innermost, and then how many more it has. Returns how many it wrote. */
static size_t put_frames_of(struct page *page, const struct stack *stack, size_t most) {
  size_t count = 0;
  json_array(&page->json, NULL);
  STACK_EACH(frame, stack)
    if (count++ < most) {
      out_frame(&page->scratch, frame);
      put_scratch(page, NULL);
    }
  size_t written = count < most ? count : most;
  json_unsigned(&page->json, NULL, count - written);
  json_end_array(&page->json);
  return written;
}

void page_end_stacks(struct page *page) {
  size_t written = 0;
  page_begin_part(page);
  json_array(&page->json, "stacks");
  DICT_EACH(const void, record, page->stacks)
    written += put_frames_of(page, *(const struct stack *const *)dict_key(record),
                             written < ALL_FRAMES_MAX ? FRAMES_MAX : FEW_FRAMES);
  end_list(page);
}

/* Inside a script element only `<` can end the data, and JSON has it only in strings. */
static void out_without_markup(struct output *out, const char *at, const char *end) {
  for (const char *bracket; (bracket = memchr(at, '<', end - at)); at = bracket + 1) {
    out_bytes(out, at, bracket - at);
    out_text(out, "\\u003c");
  }
  out_bytes(out, at, end - at);
}

void page_close(struct page *page, struct output *out) {
  struct json *json = &page->json;
  json_unsigned(json, "textsCut", page->texts_cut);
  json_unsigned(json, "textsLeftOut", page->texts_left_out);
  json_array(json, "texts");
  DICT_EACH(const void, text, page->texts)
    json_text(json, NULL, dict_key(text));
  json_end_array(json);
  json_end_object(json);

  out_text(out, page_head);
  out_without_markup(out, page->data.buffer, page->data.at);
  out_text(out, page_tail);
  out_close(&page->data);
  out_close(&page->scratch);
  dict_free(&page->texts);
  dict_free(&page->stacks);
}

static int by_value(const void *left, const void *right, void *values) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  const double *value = values;
  return ORDER(value[b], value[a]) ?: ORDER(a, b);
}

uint32_t *number_largest(const double *values, size_t count, size_t most) {
  uint32_t *numbers = must_have(calloc(2 * count + 1, sizeof *numbers)), *ranks = numbers + count;
  for (size_t i = 0; i < count; i++)
    ranks[i] = i;
  qsort_r(ranks, count, sizeof *ranks, by_value, (void *)values);
  for (size_t i = 0; i < count && i < most; i++)
    numbers[ranks[i]] = values[ranks[i]] > 0;
  for (size_t i = 0, last = 0; i < count; i++)
    numbers[i] = numbers[i] ? ++last : 0;
  return numbers;
}
