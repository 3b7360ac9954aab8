/* Finds the `(level, warning)` that may start a list of fields. */
#ifndef CTFTRACE_LEVEL_H
#define CTFTRACE_LEVEL_H

#include "../declaration.h"
#include "each.h"

/* clang-format off */
/* The number of a level's name. CTFTRACE_CHECK_LEVEL_ reports a wrong one. */
#define CTFTRACE_LEVEL_NAMED_(word, ...) \
  CTFTRACE_LEVEL_WORD_(CTFTRACE_A_LEVEL_##word, CTFTRACE_LEVEL_##word)
#define CTFTRACE_LEVEL_WORD_(probe, number) \
  (CTFTRACE_THIRD_(probe, number, CTFTRACE_WRONG_LEVEL_, ~))
#define CTFTRACE_A_LEVEL_error ~, ~
#define CTFTRACE_A_LEVEL_warning ~, ~
#define CTFTRACE_A_LEVEL_info ~, ~
#define CTFTRACE_A_LEVEL_debug ~, ~
#define CTFTRACE_WRONG_LEVEL_ 255
#define CTFTRACE_CHECK_LEVEL_(kind, level, ...) \
  CTFTRACE_ASSERT_(level != CTFTRACE_WRONG_LEVEL_, \
      "ctftrace: a level is error, warning, info or debug")

/* The level of a list that ends in `()`, or 0. The list may be a macro, hence the second step. */
#define CTFTRACE_LEVEL_IN_(e, ...) CTFTRACE_LEVEL_AT_(e, e##__VA_ARGS__, ~)
#define CTFTRACE_LEVEL_AT_(e, first, ...) CTFTRACE_LEVEL_FOUND_(CTFTRACE_LEVEL_ITEM_ e##first)
#define CTFTRACE_LEVEL_FOUND_(...) CTFTRACE_LEVEL_OR_NONE_(__VA_ARGS__, ~)
#define CTFTRACE_LEVEL_OR_NONE_(found, ...) CTFTRACE_IF_(CTFTRACE_IS_LIST_ found, found, 0)
#define CTFTRACE_LEVEL_ITEM_(...) CTFTRACE_LEVEL_IF_(, CTFTRACE_THE_WORD_##__VA_ARGS__, none)
#define CTFTRACE_LEVEL_IF_(e, probe, ...) \
  CTFTRACE_THIRD_(probe, CTFTRACE_LEVEL_NAMED_, CTFTRACE_NO_LEVEL_, ~)(e##__VA_ARGS__, ~)
#define CTFTRACE_THE_WORD_level ~, ~
#define CTFTRACE_NO_LEVEL_(...) ~

/* m(use, field...) for such a list, without its level. Structures have none. */
#define CTFTRACE_AFTER_LEVEL_(m, use, ...) \
  CTFTRACE_IF_(use##_HAS_LEVEL_, CTFTRACE_IF_(CTFTRACE_STARTS_WITH_LEVEL_(__VA_ARGS__, ~), \
      CTFTRACE_SKIP_ONE_, CTFTRACE_SKIP_NONE_), CTFTRACE_SKIP_NONE_)(m, use, __VA_ARGS__)
#define CTFTRACE_DECLARED_HAS_LEVEL_ ~, ~
#define CTFTRACE_GIVEN_HAS_LEVEL_ ~, ~
#define CTFTRACE_STARTS_WITH_LEVEL_(first, ...) CTFTRACE_KIND_IS_LEVEL_ first
#define CTFTRACE_KIND_IS_LEVEL_(...) CTFTRACE_FIRST_(CTFTRACE_THE_WORD_##__VA_ARGS__, ~)
#define CTFTRACE_SKIP_ONE_(m, use, level, ...) m(use, __VA_ARGS__)
#define CTFTRACE_SKIP_NONE_(m, use, ...) m(use, __VA_ARGS__)
/* clang-format on */

#endif
