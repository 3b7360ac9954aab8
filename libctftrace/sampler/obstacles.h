/* Finds what would make sampling unsafe for the host. */
#pragma once

#include <stdbool.h>

#include "libctftrace/session/cpu_request.h"

struct sock_filter;

enum cpu_obstacle obstacle_find(void);

/* Whether a filter that the host is about to install keeps the handler from working. If it forbids
 * any call of the sampler, the programs that inherit it are told, since they cannot read it. */
bool obstacle_in_filter(const struct sock_filter *code, unsigned length);
