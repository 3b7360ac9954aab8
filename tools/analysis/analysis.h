/* Sums up the items of a trace. The caller reads them, and makes tables of the sums afterwards:
 *
 *   analysis_start(&analysis, reader, symbols, &options);
 *   analysis_observe(&analysis, observer);   (any number of them)
 *   ctfread_survey(reader);
 *   while ((item = ctfread_next(reader)))
 *     analysis_survey(&analysis, item);
 *   analysis_end_survey(&analysis);
 *   ctfread_seek(reader, INT64_MIN, INT64_MAX);
 *   while ((item = ctfread_next(reader)))
 *     analysis_take(&analysis, item);
 *   analysis_finish(&analysis);
 *   report_build(&report, &analysis, 0, NULL);
 *
 * Nothing in this folder opens a trace, prints or exits, except that must_have() ends the program
 * when memory runs out. */
#pragma once

#include "tools/analysis/observer.h"

#define ANALYSIS_READER_FLAGS (CTFREAD_WITH_STATE | CTFREAD_WITH_PACKETS | CTFREAD_WITH_GAPS)

/* `reader` needs those flags. It and `symbols` must last as long as the analysis. */
void analysis_start(struct analysis *analysis, struct ctfread *reader, struct symbols *symbols,
                    const struct analysis_options *options);
void analysis_observe(struct analysis *analysis, struct observer *observer);
/* A first, quick reading tells where the gaps are. */
void analysis_survey(struct analysis *analysis, const struct ctfread_item *item);
void analysis_end_survey(struct analysis *analysis);
void analysis_take(struct analysis *analysis, const struct ctfread_item *item);
/* For an event that the user has left out. It does not count, but others may need it. */
void analysis_take_unpicked(struct analysis *analysis, const struct ctfread_item *event);
/* False if options.processes names no process of the trace. */
bool analysis_finish(struct analysis *analysis);
void analysis_free(struct analysis *analysis);
