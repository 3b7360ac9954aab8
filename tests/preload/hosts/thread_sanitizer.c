/* The same program under ThreadSanitizer, which must find no race, and no thread at the fork. */
#include "address_sanitizer.c" // NOLINT(bugprone-suspicious-include)
