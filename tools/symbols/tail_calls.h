/* Finds jumps between the functions of a binary. One that ends in a jump is on no stack. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

/* The start of the function around an address, by the unwind tables; 0 if they do not tell. */
uint64_t function_start(Elf *elf, uint64_t address);

/* Whether the code from `start` to `end` has a jump to `target`. It knows x86, aarch64 and s390. */
bool jumps_to(Elf *elf, uint64_t start, uint64_t end, uint64_t target);
