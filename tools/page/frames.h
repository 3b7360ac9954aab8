/* The tree of frames that all flame graphs of a page share. It keeps the nodes that have the
 * largest share of any weight. Below each of those, one node stands for all that are left out
 * there. */
#pragma once

#include "tools/analysis/flame.h"
#include "tools/page/writer.h"

/* Returns, for each of `nodes`, the number of the page's node that has its weight; to be freed. The
 * root is 0, and the others follow up to `*count`. */
uint32_t *put_frames(struct page *page, const struct dict *nodes, size_t *count);
