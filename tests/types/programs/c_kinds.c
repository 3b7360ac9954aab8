/* C's own names of types as kinds, each with its least or its greatest value. */
#include <limits.h>
#include <sys/types.h>
#include <time.h>

#include <ctftrace.h>

TRACE_ENUM(sign, long long, (least, LLONG_MIN));
TRACE_C_STRUCT(timespec, struct timespec, (time_t, tv_sec), (long, tv_nsec));
TRACE_EVENT(c, signs, (signed char, a), (short, b), (int, c), (signed, d), (long, e),
            (long long int, f), (ssize_t, g), (ptrdiff_t, h), (intptr_t, i), (intmax_t, j),
            (off_t, k), (pid_t, l));
TRACE_EVENT(c, no_signs, (char, a), (unsigned char, b), (unsigned short, c), (unsigned, d),
            (unsigned int, e), (long unsigned, f), (unsigned long long, g), (size_t, h),
            (uintptr_t, i), (uintmax_t, j));

int main(void) {
  const unsigned long long wide[] = {1, ULLONG_MAX};
  const struct timespec time = {-1, 2};
  TRACE(c, signs, SCHAR_MIN, SHRT_MIN, INT_MIN, INT_MIN, LONG_MIN, LLONG_MIN, -1, -2, -3,
        INTMAX_MIN, -4, -5);
  TRACE(c, no_signs, 'a', UCHAR_MAX, USHRT_MAX, UINT_MAX, UINT_MAX, ULONG_MAX, ULLONG_MAX, SIZE_MAX,
        UINTPTR_MAX, UINTMAX_MAX);
  TRACE_INSTANT(c, inside, (sequence(hex(unsigned long long)), wide, wide, 2),
                (enumeration(sign), sign, LLONG_MIN), (structure(timespec), time, &time),
                (double, real, 0.5), (long double, longer, 1.5L));
  return 0;
}
