/* Figures, call sites and waiters as people read them, for the terminal and the page. */
#pragma once

#include "tools/analysis/sections.h"

void out_count(struct output *out, uint64_t count); /* 1,234,567 */
void out_size(struct output *out, uint64_t bytes);  /* 1.18 MiB */
void out_duration(struct output *out, uint64_t ns); /* 1.23 ms */

/* A C++ name without its parameters and template arguments. */
void out_short_name(struct output *out, const char *function);

/* Its call site and a few callers: "parse (json.c:12) < load < main". */
void out_stack(struct output *out, struct analysis *analysis, const struct stack *stack);

/* Any cell in one line, safe for a terminal. */
void out_cell(struct output *out, struct analysis *analysis, const struct column *column,
              const struct cell *cell);

/* A row of a run's `parts`, without its time: "in usleep, holding cache_lock". */
void out_part(struct output *out, const struct cell *part, bool is_brief);
void out_open_scopes(struct output *out, const struct table *scopes);
