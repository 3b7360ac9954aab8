/* The front end for CTF 1.6 and 1.8: parses the text, then joins what may come in any order. */
#include <inttypes.h>

#include "libctfread/tsdl/parser.h"

static void attach_event(struct parser *p, const struct declared_event *event) {
  const char *name = event->event_class->name;
  p->builder->line = event->event_class->line;
  if (!event->has_stream && p->model->stream_count > 1)
    build_flaw(p->builder, "event `%s` needs a `stream_id`, as there are several streams", name);
  struct stream_class *stream = event->has_stream || p->model->stream_count > 1
                                    ? build_find_stream(p->builder, event->stream_id)
                                    : p->model->streams;
  if (!stream)
    build_fail(p->builder, "event `%s` is in stream %" PRIu64 ", which is not declared", name,
               event->stream_id);
  build_add_class(stream, event->event_class);
}

static void join_declarations(struct parser *p) {
  struct builder *builder = p->builder;
  if (!p->has_trace)
    build_fail(builder, "the metadata ends without a `trace` block");
  builder->line = p->unnumbered_stream_line;
  if (p->unnumbered_stream_line && p->model->stream_count > 1)
    build_flaw(builder, "a stream needs an `id`, as there are several");
  if (!p->model->stream_count)
    build_add_stream(builder, 0);
  for (size_t i = 0; i < p->event_count; i++)
    attach_event(p, &p->events[i]);
  builder->line = 0;
  for (size_t i = 0; i < p->named_clock_count; i++) {
    struct clock_class *clock = p->named_clocks[i];
    if (!build_find_clock(builder, clock->name)) {
      build_flaw(builder, "clock `%s` is used, but not declared", clock->name);
      build_add_clock(builder, clock);
    }
  }
}

void parse_tsdl(struct builder *builder, const char *text, size_t size) {
  struct parser parser = {.builder = builder, .model = builder->model}, *p = &parser;
  p->proposal = p->model->version == CTF_1_6;
  lexer_start(&p->lexer, builder, text, size);
  enter_scope(p, NULL);
  if (p->proposal)
    proposal_begin(p);
  while (p->lexer.token.kind != TOKEN_END)
    parse_top_level(p);
  join_declarations(p);
  assign_roles(p);
  build_finish(builder);
  for (const struct reference *reference = p->unplaced; reference; reference = reference->next) {
    builder->line = reference->line;
    if (!reference->used)
      build_flaw(builder, "`%s` names no field", reference->text);
  }
}
