/* Writes a page: the files of web/, with the data as JSON in their midst. Every list has a limit,
 * and every text and stack is a number in one list of them, so the size is bounded. */
#pragma once

#include "tools/analysis/sums.h"
#include "tools/util/json.h"

struct page {
  struct json json;
  struct output data, scratch;
  struct dict texts, stacks;
  size_t text_room; /* In bytes. */
  uint64_t texts_cut, texts_left_out;
};

/* Opens the data's object, for the caller to add members to. */
void page_open(struct page *page);
/* Writes the stacks that put_stack() has been given. */
void page_end_stacks(struct page *page);
void page_close(struct page *page, struct output *out);

/* Each part of the page has its own room for texts, so that none can use up another's. */
void page_begin_part(struct page *page);

/* NULL is null. */
void put_text(struct page *page, const char *key, const char *text);
void put_stack(struct page *page, const char *key, const struct stack *stack);
/* Writes the text in page->scratch, and empties that. */
void put_scratch(struct page *page, const char *key);
/* Ends an array, and its line. */
void end_list(struct page *page);

/* Numbers the `most` largest values above 0 from 1, in their order, and gives the rest 0. Of equal
 * values the first win. The result is to be freed. */
uint32_t *number_largest(const double *values, size_t count, size_t most);
