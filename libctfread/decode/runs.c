/* Turns a plan of integers, strings and structures into runs. */
#include "libctfread/decode/runs.h"

#include "libctfread/model/builder.h"

enum { BYTE_PADDING = 7, WIDEST_PADDING = 511 };

/* The number of its steps, or 0 if it does not qualify. A run must start on a byte. */
static size_t count_plain_steps(const struct plan *plan) {
  const struct step *step = plan->steps;
  for (; step->code != STEP_END; step++) {
    bool is_string = step->code == STEP_STRING && step->value.type->encoding == TEXT_UTF8;
    if ((!is_string && step->code != STEP_STRUCT && step->code != STEP_LITTLE) ||
        step->padding > WIDEST_PADDING)
      return 0;
  }
  return plan->steps[0].padding >= BYTE_PADDING ? step - plan->steps : 0;
}

/* Each run goes on while the alignment of its start settles where the next field lies. */
static size_t lay_runs(const struct step *step, struct ctfread_value *values, struct run *runs,
                       struct run_field *field) {
  struct run *run = NULL;
  for (; step->code != STEP_END; step++) {
    if (!run || run->string || step->padding > run->padding) {
      run = run ? run + 1 : runs;
      *run = (struct run){.padding = step->padding | BYTE_PADDING};
    }
    run->bits = (run->bits + step->padding) & ~(uint64_t)step->padding;
    struct ctfread_value *value = &values[step->slot];
    *value = step->value;
    if (step->code == STEP_STRUCT) {
      value->members = &values[step->inner];
    } else if (step->code == STEP_STRING) {
      run->string = value;
    } else {
      *field++ =
          (struct run_field){step->mask, step->sign, run->bits / 8, run->bits % 8, &value->u};
      run->bits += step->bits;
    }
    run->fields_end = field;
  }
  return run ? run + 1 - runs : 0;
}

static const struct run_plan *find_runs(struct builder *builder, const struct plan *plan) {
  size_t steps = count_plain_steps(plan);
  if (!steps && plan->slots)
    return NULL;
  struct run_plan *result = build_take(builder, sizeof *result);
  struct ctfread_value *values = build_take(builder, plan->slots * sizeof *values);
  struct run_field *fields = build_take(builder, steps * sizeof *fields);
  struct run *runs = build_scratch(builder, steps * sizeof *runs);
  size_t count = lay_runs(plan->steps, values, runs, fields);
  result->fields = fields;
  result->runs = build_copy(builder, runs, count * sizeof *runs);
  result->runs_end = result->runs + count;
  result->is_fixed = count == 1 && !runs->string;
  for (int scope = CTFREAD_STREAM_CONTEXT; scope < CTFREAD_SCOPES; scope++)
    if (plan->root[scope] >= 0)
      result->roots[scope - CTFREAD_STREAM_CONTEXT] = &values[plan->root[scope]];
  return result;
}

void compile_runs(struct builder *builder) {
  for (struct stream_class *stream = builder->model->streams; stream; stream = stream->next)
    for (size_t i = 0; i < stream->class_count; i++) {
      struct ctfread_class *each = stream->classes[i];
      builder->line = each->line;
      each->runs = each->missing_member < 0 ? find_runs(builder, each->plan) : NULL;
    }
}
