/* Compresses one packet's events into what the stock tool of that scheme would open. */
#pragma once

#include "libctfread/codec/scheme.h"

struct compressor;

unsigned compression_max_level(enum compression scheme);

/* Level 0 is a quick one, with which a drain keeps up. */
struct compressor *compressor_open(enum compression scheme, unsigned level);
void compressor_close(struct compressor *compressor);

/* Takes up to EXPANDED_MAX bytes. The result lasts until the next call; NULL if the library fails.
 */
const uint8_t *compressor_run(struct compressor *compressor, const void *bytes, size_t size,
                              size_t *result_size);
