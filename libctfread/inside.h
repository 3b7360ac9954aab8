/* What code that rewrites or repairs traces may know of a reader beyond ctfread.h. */
#pragma once

#include "libctfread/model/model.h"

/* The packet of an event or of a CTFREAD_PACKET item. */
const struct packet *item_packet(const struct ctfread_item *item);

/* Its ORIGIN_FIELDS, or zeros; and an event's index in its ring. */
const uint64_t *item_origin(const struct ctfread_item *item);
uint64_t event_index(const struct ctfread_item *event);

const struct model *trace_model(const struct ctfread_trace *trace);

/* The trace that it is a part of, or else itself. */
const struct ctfread_trace *trace_whole(const struct ctfread_trace *trace);

/* The file of readings by which its clock is corrected, or NULL. */
const char *trace_correction_path(const struct ctfread_trace *trace);
