/* Judges the calls of instrumented functions for verdicts.c, as the tracer would have. */
#pragma once

#include "common/rules/rules_calls.h"
#include "tools/input/calls.h"

/* Tells an event from any other, in every reader of its trace. */
uint64_t call_event_key(const struct ctfread_item *event);

/* Told of an event's verdict, and of the part in which its call's other event was taken. */
typedef void call_verdict_taker(void *taker, uint64_t key, bool is_picked, size_t other_part);

struct call_picker;
/* NULL where no condition bears on calls. */
struct call_picker *call_picker_new(const struct rules *rules, const struct symbol_flags *typed,
                                    call_verdict_taker *note, void *taker);
void call_picker_free(struct call_picker *picker);

/* Takes every item, in time order. */
void call_picker_take(struct call_picker *picker, const struct ctfread_item *item, size_t part);
/* Before a seek. */
void call_picker_forget(struct call_picker *picker);
/* Warns of names in the rules that no function so far has had. */
void call_picker_warn(const struct call_picker *picker);
