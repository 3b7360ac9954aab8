/* The parts of a report's page. Each adds its members to the data. */
#pragma once

#include "tools/analysis/sections.h"
#include "tools/page/owners.h"
#include "tools/page/writer.h"

void put_tracks(struct page *page, const struct owners *owners);     /* tracks.c */
void put_bars(struct page *page, const struct owners *owners);       /* bars.c */
void put_graphs(struct page *page, const struct timeline *timeline); /* graphs.c */
void put_sections(struct page *page, const struct owners *owners,
                  struct report *report);                        /* tables.c */
void put_flames(struct page *page, const struct owners *owners); /* flames.c */
