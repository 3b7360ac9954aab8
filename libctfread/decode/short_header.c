/* Recognizes the event headers that nearly all tracers use: an id and a timestamp at fixed places,
 * perhaps as the first option of a variant. These need no plan to be run. */
#include "libctfread/decode/plan.h"
#include "libctfread/model/builder.h"

enum { MOST_IDS = 1 << 16 };

static bool take_field(struct short_header *shape, const struct step *step) {
  unsigned roles = step->value.type->roles;
  struct header_field *field = roles == ROLE_BIT(ROLE_EVENT_CLASS) ? &shape->id
                               : roles == ROLE_BIT(ROLE_TIME)      ? &shape->time
                                                                   : NULL;
  if (!field || field->mask || step->sign)
    return false;
  *field = (struct header_field){step->mask, shape->bits / 8, shape->bits % 8, step->slot};
  shape->bits += step->bits;
  return true;
}

/* Only the option that the ids from 0 up choose is followed. */
static bool take_variant(struct short_header *shape, const struct step *step) {
  const struct operand *tag = step->operand;
  if (!shape->id.mask || tag->frame != FRAME_EVENT_HEADER || tag->slot != shape->id.slot ||
      !step->bits || step->branches[0].range.low)
    return false;
  if (step->branches[0].range.high < shape->id_count)
    shape->id_count = step->branches[0].range.high + 1;
  return true;
}

static bool follow_plan(struct short_header *shape, const struct step *steps) {
  shape->padding = steps[0].padding;
  for (const struct step *step = steps; shape->padding >= 7;) {
    if (step->code == STEP_END)
      return shape->id.mask && shape->time.mask;
    if (step->code == STEP_JUMP || step->code == STEP_ROLES) {
      step = step->code == STEP_JUMP ? steps + step->after : step + 1;
      continue;
    }
    if (step->padding > shape->padding)
      return false;
    shape->bits = (shape->bits + step->padding) & ~(uint64_t)step->padding;
    if (step->code == STEP_VARIANT && take_variant(shape, step))
      step = steps + step->branches[0].first_step;
    else if (step->code == STEP_STRUCT || (step->code == STEP_LITTLE && take_field(shape, step)))
      step++;
    else
      return false;
  }
  return false;
}

const struct short_header *find_short_header(struct builder *builder,
                                             const struct stream_class *stream) {
  struct short_header shape = {.id_count = MOST_IDS};
  if (!stream->class_count || !follow_plan(&shape, stream->header_plan->steps))
    return NULL;
  if (stream->extended_header && shape.id.mask < shape.id_count)
    shape.id_count = shape.id.mask;
  uint64_t highest = stream->classes[stream->class_count - 1]->id;
  if (highest < shape.id_count)
    shape.id_count = highest + 1;
  shape.classes = build_take(builder, shape.id_count * sizeof(void *));
  for (size_t i = 0; i < stream->class_count && stream->classes[i]->id < shape.id_count; i++)
    shape.classes[stream->classes[i]->id] = stream->classes[i];
  return build_copy(builder, &shape, sizeof shape);
}
