/* Tells whether rules pick an event of a run, which may depend on the run's other event.
 *
 * A reader of its own goes through the trace first, and notes the events that are picked. When
 * those become many it forgets them and starts a new part, keeping only the verdicts on runs that
 * cross from one part to another. A part that is asked about later is read again. */
#pragma once

#include "tools/input/call_picker.h"
#include "tools/input/pairs.h"

struct verdicts;

/* Takes over `reader`, which must merge by time. If it `follows` a recording, there are no parts,
 * and each verdict is forgotten once it has been given. */
struct verdicts *verdicts_new(const struct rules *rules, struct ctfread *reader, bool follows,
                              const struct symbol_flags *symbols);
void verdicts_free(struct verdicts *verdicts);

/* Reads what a recording has added. */
void verdicts_refresh(struct verdicts *verdicts);

/* For an event of any reader of the same trace, whose class has a rule on whole runs or calls. */
bool verdicts_pick(struct verdicts *verdicts, const struct run_class *class,
                   const struct ctfread_item *event);
