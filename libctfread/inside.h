/* What code that rewrites or repairs traces may know of a reader beyond ctfread.h. */
#pragma once

#include "libctfread/model/model.h"

/* The packet of an event or of a CTFREAD_PACKET item. */
const struct packet *item_packet(const struct ctfread_item *item);

const struct model *trace_model(const struct ctfread_trace *trace);

/* Its environment; that of one process, if it is part of a merged trace. */
const struct env_entry *trace_env(const struct ctfread_trace *trace);

/* The file of readings by which its clock is corrected, or NULL. */
const char *trace_correction_path(const struct ctfread_trace *trace);
