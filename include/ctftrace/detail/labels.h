/* Turns an enumeration's labels into a run with no commas, which may have any length:
 *
 *   (closed), (reserved, 12, 255)
 *   ("closed", 0, 0, 0) ("reserved, 12, 255", 2, 12, 255)
 *
 * Two macros, _A and _B, go over a run by each leaving the other's name behind. */
#ifndef CTFTRACE_LABELS_H
#define CTFTRACE_LABELS_H

#include "each.h"

/* clang-format off */
#define CTFTRACE_RUN_(...) CTFTRACE_RUN_AGAIN_(__VA_ARGS__)
#define CTFTRACE_RUN_AGAIN_(...) CTFTRACE_RUN_END_(__VA_ARGS__)
#define CTFTRACE_RUN_END_(...) __VA_ARGS__##_END

#define CTFTRACE_LABEL_A(...) CTFTRACE_LABEL_(#__VA_ARGS__, __VA_ARGS__) CTFTRACE_LABEL_B
#define CTFTRACE_LABEL_B(...) CTFTRACE_LABEL_(#__VA_ARGS__, __VA_ARGS__) CTFTRACE_LABEL_A
#define CTFTRACE_LABEL_A_END
#define CTFTRACE_LABEL_B_END
#define CTFTRACE_LABEL_(text, ...) \
  CTFTRACE_JOIN_(CTFTRACE_LABEL_OF_, CTFTRACE_COUNT_(, __VA_ARGS__, ()))(text, __VA_ARGS__)
#define CTFTRACE_LABEL_OF_1(text, name) (text, 0, 0, 0)
#define CTFTRACE_LABEL_OF_2(text, name, value) (text, 1, value, value)
#define CTFTRACE_LABEL_OF_3(text, name, low, high) (text, 2, low, high)

#define CTFTRACE_ENTRY_A(...) CTFTRACE_ENTRY_(__VA_ARGS__) CTFTRACE_ENTRY_B
#define CTFTRACE_ENTRY_B(...) CTFTRACE_ENTRY_(__VA_ARGS__) CTFTRACE_ENTRY_A
#define CTFTRACE_ENTRY_A_END
#define CTFTRACE_ENTRY_B_END
#define CTFTRACE_ENTRY_(text, values, low, high) {text, values, (uint64_t)(low), (uint64_t)(high)},

/* Once biased, a signed value has the range and the order of an unsigned one. */
#define CTFTRACE_FITS_A(...) CTFTRACE_FITS_(__VA_ARGS__) CTFTRACE_FITS_B
#define CTFTRACE_FITS_B(...) CTFTRACE_FITS_(__VA_ARGS__) CTFTRACE_FITS_A
#define CTFTRACE_FITS_A_END
#define CTFTRACE_FITS_B_END
#define CTFTRACE_BIASED_(value) ((uint64_t)(value) + ((uint64_t)ctftrace_signed << ctftrace_top))
#define CTFTRACE_FITS_(text, values, low, high) \
  && !(CTFTRACE_BIASED_(high) >> ctftrace_top >> 1) \
  && CTFTRACE_RANK_(low) <= CTFTRACE_RANK_(high)
/* Signed again, as comparing an unsigned number with 0 draws a warning. */
#define CTFTRACE_RANK_(value) (int64_t)(CTFTRACE_BIASED_(value) ^ (uint64_t)1 << 63)

/* Only a macro with a parameter for each label can drop the commas and leave the names alone. */
#define CTFTRACE_LABELS_(e, ...) CTFTRACE_LABELS_1_(e, e##__VA_ARGS__ \
  ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,, \
  ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,, \
  ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,)
#define CTFTRACE_LABELS_1_(e, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, \
  a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, \
  a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, \
  a53, a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, ...) CTFTRACE_RUN_(CTFTRACE_LABEL_A e##a0 \
  e##a1 e##a2 e##a3 e##a4 e##a5 e##a6 e##a7 e##a8 e##a9 e##a10 e##a11 e##a12 e##a13 e##a14 e##a15 \
  e##a16 e##a17 e##a18 e##a19 e##a20 e##a21 e##a22 e##a23 e##a24 e##a25 e##a26 e##a27 e##a28 \
  e##a29 e##a30 e##a31 e##a32 e##a33 e##a34 e##a35 e##a36 e##a37 e##a38 e##a39 e##a40 e##a41 \
  e##a42 e##a43 e##a44 e##a45 e##a46 e##a47 e##a48 e##a49 e##a50 e##a51 e##a52 e##a53 e##a54 \
  e##a55 e##a56 e##a57 e##a58 e##a59 e##a60 e##a61 e##a62 e##a63) CTFTRACE_LABELS_2_(e, \
  e##__VA_ARGS__)
#define CTFTRACE_LABELS_2_(e, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, \
  a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, \
  a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, \
  a53, a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, ...) CTFTRACE_RUN_(CTFTRACE_LABEL_A e##a0 \
  e##a1 e##a2 e##a3 e##a4 e##a5 e##a6 e##a7 e##a8 e##a9 e##a10 e##a11 e##a12 e##a13 e##a14 e##a15 \
  e##a16 e##a17 e##a18 e##a19 e##a20 e##a21 e##a22 e##a23 e##a24 e##a25 e##a26 e##a27 e##a28 \
  e##a29 e##a30 e##a31 e##a32 e##a33 e##a34 e##a35 e##a36 e##a37 e##a38 e##a39 e##a40 e##a41 \
  e##a42 e##a43 e##a44 e##a45 e##a46 e##a47 e##a48 e##a49 e##a50 e##a51 e##a52 e##a53 e##a54 \
  e##a55 e##a56 e##a57 e##a58 e##a59 e##a60 e##a61 e##a62 e##a63) CTFTRACE_LABELS_3_(e, \
  e##__VA_ARGS__)
#define CTFTRACE_LABELS_3_(e, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, \
  a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, \
  a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, \
  a53, a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, ...) CTFTRACE_RUN_(CTFTRACE_LABEL_A e##a0 \
  e##a1 e##a2 e##a3 e##a4 e##a5 e##a6 e##a7 e##a8 e##a9 e##a10 e##a11 e##a12 e##a13 e##a14 e##a15 \
  e##a16 e##a17 e##a18 e##a19 e##a20 e##a21 e##a22 e##a23 e##a24 e##a25 e##a26 e##a27 e##a28 \
  e##a29 e##a30 e##a31 e##a32 e##a33 e##a34 e##a35 e##a36 e##a37 e##a38 e##a39 e##a40 e##a41 \
  e##a42 e##a43 e##a44 e##a45 e##a46 e##a47 e##a48 e##a49 e##a50 e##a51 e##a52 e##a53 e##a54 \
  e##a55 e##a56 e##a57 e##a58 e##a59 e##a60 e##a61 e##a62 e##a63) CTFTRACE_LABELS_4_(e, \
  e##__VA_ARGS__)
#define CTFTRACE_LABELS_4_(e, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, \
  a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, \
  a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, \
  a53, a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, ...) CTFTRACE_RUN_(CTFTRACE_LABEL_A e##a0 \
  e##a1 e##a2 e##a3 e##a4 e##a5 e##a6 e##a7 e##a8 e##a9 e##a10 e##a11 e##a12 e##a13 e##a14 e##a15 \
  e##a16 e##a17 e##a18 e##a19 e##a20 e##a21 e##a22 e##a23 e##a24 e##a25 e##a26 e##a27 e##a28 \
  e##a29 e##a30 e##a31 e##a32 e##a33 e##a34 e##a35 e##a36 e##a37 e##a38 e##a39 e##a40 e##a41 \
  e##a42 e##a43 e##a44 e##a45 e##a46 e##a47 e##a48 e##a49 e##a50 e##a51 e##a52 e##a53 e##a54 \
  e##a55 e##a56 e##a57 e##a58 e##a59 e##a60 e##a61 e##a62 e##a63) CTFTRACE_LABELS_5_(e, \
  e##__VA_ARGS__)
#define CTFTRACE_LABELS_5_(e, more, ...) CTFTRACE_IF_(CTFTRACE_IS_LIST_ more, \
  ("", 1, ctftrace_past_256_labels_leave_out_the_commas, 0), )
/* clang-format on */

#endif
