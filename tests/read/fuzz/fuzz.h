/* What libFuzzer calls. */
#ifndef TESTS_READ_FUZZ_FUZZ_H
#define TESTS_READ_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
