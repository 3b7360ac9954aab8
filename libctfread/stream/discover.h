/* Finds traces and their files, and joins the files into streams. */
#pragma once

#include "libctfread/stream/reader.h"

/* discover.c: finds the traces and files that are new, and the sizes of all. */
void discover(struct ctfread *reader);
/* Makes it pass over a trace. */
void leave_out(struct ctfread *reader, const char *path);
/* A path to any file of a trace means its folder. */
const char *folder_meant(struct ctfread *reader, const char *path);

/* trace.c: reads the metadata if it has changed. */
void trace_load(struct ctfread *reader, struct ctfread_trace *trace);

/* chain.c: makes new files part of a stream. */
void place_files(struct ctfread *reader);

/* copies.c: sets `is_copy`. The files must have their first packet, and end up in another order. */
void mark_copies(struct ctfread *reader, struct stream_file **files, size_t count);

/* runs.c: sets `earlier_runs`, and each trace's `is_earlier`. */
void find_earlier_runs(struct ctfread *reader);

/* scout.c: reads the descriptions of processes in what is new of the files. */
void scout(struct ctfread *reader);
