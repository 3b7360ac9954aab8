/* The reserve: a trace never takes the last of a file system. */
#pragma once

#include <stdint.h>

/* How much may still be written to the file system that holds `fd`, so that the smaller of 1 GiB
 * and a tenth of it stays free. */
uint64_t disk_allowance(int fd);
