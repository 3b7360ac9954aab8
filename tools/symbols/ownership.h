/* Tells the blocks that the C and C++ libraries keep from those that they hand to the program. */
#pragma once

#include "tools/symbols/symbols.h"

/* Whether a block that this stack allocated is one that the program cannot free. */
bool runtime_keeps(const struct stack *stack);
