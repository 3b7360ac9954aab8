/* From the bytes of a metadata file to a model. */
#pragma once

#include "libctfread/model/builder.h"

/* Returns NULL and fills `fault` where the metadata is unusable. */
struct model *model_load(const uint8_t *bytes, size_t size, char fault[FAULT_SIZE]);
/* For packetized metadata whose end is cut off or zeros: the model of as many whole packets as make
 * one, and in `*size` their bytes. Otherwise NULL. */
struct model *model_load_whole_part(const uint8_t *bytes, size_t *size);
void model_free(struct model *model);
