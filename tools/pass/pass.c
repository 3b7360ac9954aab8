/* Joins a source of events to the analysis. */
#include "tools/pass/pass.h"

#include "tools/input/filter.h"
#include "tools/util/message.h"
#include "tools/util/selection.h"

void pass_survey(struct analysis *analysis, struct ctfread *reader) {
  ctfread_survey(reader);
  for (const struct ctfread_item *item; (item = ctfread_next(reader));)
    analysis_survey(analysis, item);
  analysis_end_survey(analysis);
  ctfread_seek(reader, INT64_MIN, INT64_MAX);
}

void pass_open(struct pass *pass, const char *path, const struct pass_flags *typed) {
  struct symbols *symbols = symbols_new(&typed->symbols, false);
  struct source *source = &pass->source;
  struct source_flags source_flags = typed->source;
  source_flags.symbols = &typed->symbols;
  source_open(source, path, &source_flags,
              ANALYSIS_READER_FLAGS | (typed->all ? 0 : CTFREAD_NEWEST_RUN));
  const struct analysis_options options = {source->begin_ns, source->end_ns, typed->processes,
                                           typed->skip, typed->source.events};
  analysis_start(&pass->analysis, source->reader, symbols, &options);
  pass_survey(&pass->analysis, source->reader);
  source->gives_damage = true;
}

const struct ctfread_item *pass_next(struct pass *pass) {
  struct filter *filter = pass->source.filter;
  const struct ctfread_item *item;
  pass->source.filter = NULL;
  while ((item = source_next(&pass->source)) && filter && item->kind == CTFREAD_EVENT &&
         !filter_accepts(filter, item))
    analysis_take_unpicked(&pass->analysis, item);
  pass->source.filter = filter;
  if (item)
    analysis_take(&pass->analysis, item);
  return item;
}

void pass_run(struct pass *pass) {
  for (const struct ctfread_item *item;
       !pass->source.filter && (item = source_next(&pass->source));)
    analysis_take(&pass->analysis, item);
  while (pass_next(pass)) {
  }
  if (analysis_finish(&pass->analysis))
    return;
  if (ctfread_earlier_runs(pass->source.reader))
    warning("only the newest run was read; --all adds the earlier ones");
  no_such_process(pass->analysis.options.processes);
}

int pass_close(struct pass *pass) {
  analysis_free(&pass->analysis);
  symbols_free(pass->analysis.symbols);
  return source_close(&pass->source);
}
