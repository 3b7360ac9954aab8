/* The flag --top, which `report` and `diff` share. */
#pragma once

#include <stddef.h>

/* 0 if the user did not say, and SIZE_MAX for all. Exits after a wrong value. */
size_t parse_rows(const char *typed);
