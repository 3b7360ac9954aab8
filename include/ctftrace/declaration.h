/* What a declaration looks like in a program's data. Like inline.h, this is compiled into programs:
 * another layout needs another version byte in CTFTRACE_MAGIC_. */
#ifndef CTFTRACE_DECLARATION_H
#define CTFTRACE_DECLARATION_H

#include <stdint.h>

/* A field's format is one number. Its low bits are the size of a value in bits. */
#define CTFTRACE_BITS_(format) (0x7f & (format))
/* The alignment in bytes, less one. So the alignment of several fields is their `|`. */
#define CTFTRACE_ALIGN_SHIFT_ 7
#define CTFTRACE_F_ALIGN_ 0x380
#define CTFTRACE_ALIGN_(format) ((CTFTRACE_F_ALIGN_ & (format)) >> CTFTRACE_ALIGN_SHIFT_)

/* The class of a value. One with none of these is an integer. */
#define CTFTRACE_F_FLOAT_ 0x400
#define CTFTRACE_F_LONG_DOUBLE_ 0x800 /* Its size is LDBL_MANT_DIG. */
#define CTFTRACE_F_STRING_ 0x1000
#define CTFTRACE_F_STRUCT_ 0x2000
#define CTFTRACE_F_NOT_NUMBER_ 0x3800
#define CTFTRACE_F_NOT_INTEGER_ 0x3c00

/* Its layout. */
#define CTFTRACE_F_BIG_ 0x4000
#define CTFTRACE_F_LITTLE_ 0x8000
#define CTFTRACE_F_CONVERT_ 0x10000 /* The program holds it in native order. */
#define CTFTRACE_F_PACKED_ 0x20000  /* It follows on the next bit... */
#define CTFTRACE_F_UNIT_ 0x40000    /* ...unless it would cross a multiple of its alignment. */

/* Its meaning. */
#define CTFTRACE_F_SIGNED_ 0x80000
#define CTFTRACE_F_HEX_ 0x100000
#define CTFTRACE_F_OCTAL_ 0x200000
#define CTFTRACE_F_BINARY_ 0x300000
#define CTFTRACE_F_BASE_ 0x300000
#define CTFTRACE_F_ENUM_ 0x400000
#define CTFTRACE_F_BOOL_ 0x800000
/* A string is ASCII; an array of bytes is text; a structure holds strings. */
#define CTFTRACE_F_TEXT_ 0x1000000

/* How many values there are. */
#define CTFTRACE_F_ARRAY_ 0x2000000
#define CTFTRACE_F_SEQUENCE_ 0x4000000
#define CTFTRACE_F_OPTIONAL_ 0x8000000
/* A string has a limit or a given length; a packed integer is aligned. No array holds these. */
#define CTFTRACE_F_SINGLE_ 0x10000000
#define CTFTRACE_F_NOT_ELEMENT_ (0x1e000000 | CTFTRACE_F_UNIT_)

/* Mistakes, which the macros turn into errors. */
#define CTFTRACE_F_BAD_NUMBER_ 0x20000000
#define CTFTRACE_F_BAD_MIX_ 0x40000000

#define CTFTRACE_MAX_FIELDS 32
#define CTFTRACE_MAX_LENGTH 0x1000000 /* Of an array, or of a bounded string. */

struct __attribute__((aligned(8))) ctftrace_field {
  uint32_t format;
  uint32_t count;    /* An array's length, or a string's limit. */
  const void *named; /* A structure's declaration, or an enumeration's labels. */
};

/* An enumeration's labels end with one whose text is NULL. */
struct ctftrace_label {
  const char *text; /* As in the source: a name or a string literal, then perhaps ", values". */
  uint64_t values;  /* How many were given: 0, 1 or 2. */
  uint64_t low, high;
};

/* What an event stands for. Readers go by this, and by a name's suffix only where it is 0. */
enum ctftrace_class_kind {
  CTFTRACE_CLASS_UNDECLARED,
  CTFTRACE_CLASS_INSTANT,
  CTFTRACE_CLASS_COUNTER,
  CTFTRACE_CLASS_LOG,
  CTFTRACE_CLASS_FLOW,
  CTFTRACE_CLASS_BEGIN,
  CTFTRACE_CLASS_END,
  CTFTRACE_CLASS_NAMED_BEGIN,
  CTFTRACE_CLASS_ASYNC_BEGIN,
  CTFTRACE_CLASS_ASYNC_END
};

/* The levels, by the words that the macros take, with CTF's numbers. */
#define CTFTRACE_LEVEL_error 3
#define CTFTRACE_LEVEL_warning 4
#define CTFTRACE_LEVEL_info 6
#define CTFTRACE_LEVEL_debug 14

/* The start of an event's declaration. `ctftrace list` scans for the magic. */
#define CTFTRACE_MAGIC_ "ctftrace\2"
struct __attribute__((aligned(8))) ctftrace_head {
  uint8_t state; /* CTFTRACE_STATE_NEW */
  uint8_t size;  /* Of this structure, to which a later version may add. */
  char magic[sizeof CTFTRACE_MAGIC_];
  uint16_t kind;      /* enum ctftrace_class_kind */
  uint16_t level;     /* 0 for none. */
  uint32_t text_size; /* With its last NUL. */
  uint32_t line;      /* Of a log line. */
  /* With the title "function:_begin" or "function:_end": the __PRETTY_FUNCTION__ that names it. */
  const char *function;
};

/* A declaration is a text and, on the next multiple of 8 bytes, one ctftrace_field for each name:
 *
 *   an event       HEAD "http:_request ctft_id ctft_path"
 *   a log line     HEAD "net:_log ctft_arg1" "\0" FILE "\0" FORMAT
 *   a structure    " ctft_addr ctft_port"
 *
 * The prefixes keep the preprocessor from expanding a name such as `errno`. */
#define CTFTRACE_NAME_PREFIX_ "ctft_"

#endif
