/* From a trace's values to those of rows, and from those to JSON. */
#include "tools/query/datum.h"

#include "common/format/environment.h"
#include "tools/output/value.h"
#include "tools/util/trace_values.h"

enum datum_type datum_type_of(const struct ctfread_type *type) {
  switch (ctfread_type_kind(type)) {
  case CTFREAD_NULL:
    return ctfread_type_element(type) ? datum_type_of(ctfread_type_element(type)) : DATUM_MIXED;
  case CTFREAD_UNSIGNED:
    return ctfread_type_bits(type) % 64 ? DATUM_SIGNED : DATUM_UNSIGNED;
  case CTFREAD_SIGNED:
  case CTFREAD_BOOL:
    return DATUM_SIGNED;
  case CTFREAD_FLOAT:
    return DATUM_REAL;
  case CTFREAD_STRING:
  case CTFREAD_WIDE:
    return DATUM_TEXT;
  default:
    return DATUM_JSON;
  }
}

struct datum datum_of(const struct ctfread_value *value, struct output *scratch) {
  switch (value ? value->kind : CTFREAD_NULL) {
  case CTFREAD_NULL:
    return NO_DATUM;
  case CTFREAD_UNSIGNED:
  case CTFREAD_BOOL:
    return unsigned_datum(value->u);
  case CTFREAD_SIGNED:
    return signed_datum(value->i);
  case CTFREAD_FLOAT:
    return (struct datum){DATUM_REAL, .real = value->f};
  case CTFREAD_STRING:
    return (struct datum){DATUM_TEXT, value->count, .text = value->count ? value->text : ""};
  case CTFREAD_WIDE:
    out_text_value(scratch, value);
    return written_datum(DATUM_TEXT, scratch);
  default:
    out_json_value(scratch, value);
    return written_datum(DATUM_JSON, scratch);
  }
}

void out_json_datum(struct output *out, struct datum datum) {
  if (datum.type == DATUM_NULL)
    out_text(out, "null");
  else if (datum.type == DATUM_SIGNED)
    out_signed(out, datum.i);
  else if (datum.type == DATUM_UNSIGNED)
    out_unsigned(out, datum.u);
  else if (datum.type == DATUM_REAL)
    out_json_double(out, datum.real);
  else
    out_json(out, datum.text, datum.length);
}

static const char *text_in(const struct ctfread_trace *trace, const char *entry) {
  const struct ctfread_value *value = ctfread_trace_env(trace, entry);
  return is_string(value) ? value->text : NULL;
}

const char *host_of(const struct ctfread_trace *trace) {
  return text_in(trace, ENV_HOST);
}

const char *recording_of(const struct ctfread_trace *trace) {
  return text_in(trace, ENV_RECORDING_ID) ?: ctfread_trace_path(trace);
}
