/* ctftrace: events from C11 and C++17, written as CTF. Link with `pkg-config --libs ctftrace`, and
 * run the program under `ctftrace record` or with CTFTRACE_OUTPUT=DIR.
 *
 *   TRACE_EVENT(http, request, (u32, id), (string, path));    once, in any header
 *   TRACE(http, request, req->id, req->path);                 wherever it happens
 *
 * Arguments are type-checked, and are not evaluated while their event is off. Every macro but
 * TRACE_PRINTF is safe in a signal handler. None changes errno.
 *
 * Field kinds, and what is passed for each:
 *
 *   u8 u16 u32 u64 i8 i16 i32 i64    an integer; in C++ also an enum class
 *   int, unsigned long, size_t ...   the same, with the size and sign of that C type
 *   x8 x16 x32 x64, ptr              the same in hexadecimal; any pointer
 *   f32 f64 long_double, bool        a number
 *   ubits(N) ibits(N)                an integer of 1 to 64 bits, packed on the next bit
 *   bitfield(KIND, N)                the same, but placed as a C bitfield of that unit
 *   be16 be32 be64 le16 le32 le64    an integer that is in that byte order already, as sin_port is
 *   string, ascii                    a C string; in C++ also a std::string or std::string_view
 *   bounded_string(N)                the same, cut at N bytes
 *   chars(N)                         the same, in exactly N bytes
 *   sized_string                     a pointer to text, and its length
 *   bytes                            a pointer, and a size
 *   enumeration(NAME)                an integer; see TRACE_ENUM
 *   structure(NAME)                  a pointer; see TRACE_STRUCT and TRACE_C_STRUCT
 *   array(KIND, N)                   a pointer to N values
 *   sequence(KIND)                   a pointer, and a count
 *   optional(KIND)                   a pointer to a number; in C++ also a std::optional
 *
 * These change another kind, and take what it takes:
 *
 *   hex(KIND) octal(KIND) binary(KIND)       the base in which readers show it
 *   big_endian(KIND) little_endian(KIND)     converted to that byte order
 *   aligned(KIND, BYTES)                     on a multiple of 1, 2, 4 or 8 bytes
 *
 * In C++, a std::vector, std::array or std::span stands for a pointer and its count, a
 * std::chrono::duration for its nanoseconds, and a std::filesystem::path for its text.
 *
 * N is any constant expression. A field that is given a NULL pointer is marked as missing.
 *
 * A list of fields may start with (level, NAME): error, warning, info or debug.
 *
 * -DCTFTRACE_DISABLE compiles every macro away, and no library is needed.
 * -DCTFTRACE_OPTIONAL needs none either, and its events are on where `ctftrace record` brings one.
 * -DCTFTRACE_NO_SHORT_NAMES leaves only the names that start with CTFTRACE. A short name that is a
 * macro already stays the program's. */
#ifndef CTFTRACE_H
#define CTFTRACE_H

/* A project's own rules of style, such as -Wold-style-cast, are not for this code. And otherwise
 * gcc follows each error with a hundred lines on the macros that it came through. */
#ifndef CTFTRACE_SHOW_MACROS
#pragma GCC system_header
#endif

#include "ctftrace/control.h" /* ctftrace_start(), ctftrace_snapshot() and the like. */
#include "ctftrace/detail/declared.h"
#include "ctftrace/detail/expand.h"
#include "ctftrace/detail/log.h"
#include "ctftrace/detail/spans.h"
#include "ctftrace/detail/types.h"
#include "ctftrace/dynamic.h" /* Events that are declared at run time. */
#include "ctftrace/inline.h"

/* clang-format off */

/* TRACE_EVENT(provider, name, (kind, field)...);
 * Declares the event provider:name, with up to 32 fields, outside any function or class. */
#define CTFTRACE_EVENT(provider, ...) \
  CTFTRACE_EVENT_(, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), \
                  ctftrace_event_##provider##__##__VA_ARGS__, ())

/* TRACE(provider, name, value...);
 * Writes a declared event. */
#define CTFTRACE(provider, ...) \
  CTFTRACE_TRACE_(#provider ":" CTFTRACE_QUOTE_FIRST_(__VA_ARGS__, ~), \
                  ctftrace_event_##provider##__##__VA_ARGS__, )

/* if (TRACE_ENABLED(provider, name)) ...
 * Whether a declared event is on, for preparation that costs more than an argument can hold. */
#define CTFTRACE_ENABLED(provider, name) CTFTRACE_ENABLED_(ctftrace_event_##provider##__##name)

/* TRACE_INSTANT(provider, name, (kind, field, value)...);
 * Declares an event and writes it, in one place. */
#define CTFTRACE_INSTANT(provider, ...) \
  do { \
    CTFTRACE_HERE_(, _INSTANT, \
                   #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), _##__VA_ARGS__, ()) \
  } while (0)

/* TRACE_SCOPE(provider, name, (kind, field, value)...);
 * Writes name_begin with the fields now, and name_end with a `duration` in nanoseconds when the
 * enclosing block is left. It is a declaration. */
#define CTFTRACE_SCOPE(provider, ...) \
  CTFTRACE_SCOPE_(, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), _##__VA_ARGS__, ())

/* TRACE_SCOPE_OPEN(provider, name, (kind, field, value)...);
 * TRACE_SCOPE_CLOSE(provider, name, (kind, field, value)...);
 * A scope that may be ended before its block is, with more fields. */
#define CTFTRACE_SCOPE_OPEN(provider, ...) \
  CTFTRACE_SCOPE_OPEN_(, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), \
                       ctftrace_scope_##provider##__##__VA_ARGS__, ())
#define CTFTRACE_SCOPE_CLOSE(provider, ...) \
  CTFTRACE_SCOPE_CLOSE_(, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), \
                        ctftrace_scope_##provider##__##__VA_ARGS__, ())

/* TRACE_FUNCTION();
 * The scope function:NAME, after the enclosing function. */
#define CTFTRACE_FUNCTION() CTFTRACE_FUNCTION_()

/* TRACE_SCOPE_NAMED(provider, text);
 * A scope whose name is known only at run time: provider:named, with the text in `name`. */
#define CTFTRACE_SCOPE_NAMED(provider, ...) CTFTRACE_SCOPE_NAMED_(#provider ":_named", __VA_ARGS__)

/* TRACE_BEGIN(provider, name, (kind, field, value)...);
 * TRACE_END(provider, name, (kind, field, value)...);
 * The two events of a scope that is not a block. Both must run on one thread. */
#define CTFTRACE_BEGIN(provider, ...) \
  CTFTRACE_BEGIN_(, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), _##__VA_ARGS__, ())
#define CTFTRACE_END(provider, ...) \
  CTFTRACE_END_(, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), _##__VA_ARGS__, ())

/* TRACE_ASYNC_BEGIN(provider, name, id, (kind, field, value)...);
 * TRACE_ASYNC_END(provider, name, id, (kind, field, value)...);
 * A run that any thread or process of the recording may end. `id` is a u64. */
#define CTFTRACE_ASYNC_BEGIN(provider, ...) \
  CTFTRACE_ASYNC_(, _ASYNC_BEGIN, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~) "_begin", \
                  _##__VA_ARGS__, ())
#define CTFTRACE_ASYNC_END(provider, ...) \
  CTFTRACE_ASYNC_(, _ASYNC_END, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~) "_end", \
                  _##__VA_ARGS__, ())

/* ctftrace::span span = TRACE_ASYNC_SPAN(provider, name, id, (kind, field, value)...);
 * TRACE_ASYNC_SPAN_END(span, provider, name, (kind, field, value)...);
 * In C++, such a run as a movable object, which ends it when destroyed unless that has been done. */
#define CTFTRACE_ASYNC_SPAN(provider, ...) \
  CTFTRACE_ASYNC_SPAN_(, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), _##__VA_ARGS__, ())
#define CTFTRACE_ASYNC_SPAN_END(span, provider, ...) \
  CTFTRACE_ASYNC_SPAN_END_(, span, #provider ":" CTFTRACE_FIRST_TEXT_(_##__VA_ARGS__, ~), \
                           _##__VA_ARGS__, ())

/* TRACE_FLOW(id);
 * Links the enclosing scope to the others with this u64, and to async runs that have it. */
#define CTFTRACE_FLOW(...) CTFTRACE_FLOW_(__VA_ARGS__)

/* TRACE_COUNTER(provider, name, number);
 * Writes an event whose one field, `value`, is an i64, a u64 or an f64, by the number's type. */
#define CTFTRACE_COUNTER(provider, name, ...) CTFTRACE_COUNTER_(#provider ":_" #name, __VA_ARGS__)

/* TRACE_LOG(level, provider, "format", argument...);
 * Writes provider:log with the arguments as fields. Readers format the message, as printf would. */
#define CTFTRACE_LOG(level, provider, ...) \
  CTFTRACE_LOG_(CTFTRACE_LEVEL_WORD_(CTFTRACE_A_LEVEL_##level, CTFTRACE_LEVEL_##level), \
                #provider ":_log", __VA_ARGS__)

/* TRACE_PRINTF(format, argument...);
 * Writes ctftrace:printf, with the text in the field `message`. */
#define CTFTRACE_PRINTF(...) CTFTRACE_PRINTF_(__VA_ARGS__)

/* TRACE_ENUM(name, kind, (label), (label, value), (label, first, last)...);
 * Declares the kind enumeration(name) over an integer kind. A label is a name or a string literal.
 * One with no value follows the label before it, and the first is 0. */
#define CTFTRACE_ENUM(name, ...) \
  CTFTRACE_ENUM_(, name, CTFTRACE_FIRST_(__VA_ARGS__, ~), CTFTRACE_KIND_##__VA_ARGS__, )

/* TRACE_STRUCT(name, (kind, field)...);
 * Declares the kind structure(name), and the C type `struct trace_name` that holds its values. A
 * field that takes a pointer and a length has the members `field` and `field_length`. */
#define CTFTRACE_STRUCT(...) CTFTRACE_STRUCT_(, trace_##__VA_ARGS__, ())

/* TRACE_C_STRUCT(name, type, (kind, member)...);
 * Declares the kind structure(name) for a type that exists. With all its members listed, it is
 * recorded as it lies in memory: naturally aligned, but without the padding at its end. */
#define CTFTRACE_C_STRUCT(...) CTFTRACE_C_STRUCT_(, trace_##__VA_ARGS__, ())

/* As a struct's last member, TRACE_HEADER_END lets TRACE_HEADER_SIZEOF give that recorded size. */
#define CTFTRACE_HEADER_END char end_field
#define CTFTRACE_HEADER_SIZEOF(type) offsetof(__typeof__(type), end_field)

/* clang-format on */

#define CTFTRACE_TRACE CTFTRACE

#ifndef CTFTRACE_NO_SHORT_NAMES
#include "ctftrace/detail/short_names.h"
#endif

#endif
