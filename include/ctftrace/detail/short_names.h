/* TRACE_EVENT for CTFTRACE_EVENT, and so on. A name that is a macro already stays the program's.
 * The others take arguments, so that the bare word, as in `Level::TRACE`, is left alone.
 *
 * Each takes two steps, in which `##` keeps an argument such as `errno` from being expanded. They
 * cannot share the second step, as one may stand in the arguments of another. */
#ifndef CTFTRACE_SHORT_NAMES_H
#define CTFTRACE_SHORT_NAMES_H

#pragma GCC system_header /* `, ##` is an extension. */

#ifndef TRACE_EVENT
#define TRACE_EVENT(...) CTFTRACE_TO_TRACE_EVENT_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_EVENT_(e, ...) CTFTRACE_EVENT(e##__VA_ARGS__)
#endif

#ifndef TRACE
#define TRACE(...) CTFTRACE_TO_TRACE_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_(e, ...) CTFTRACE(e##__VA_ARGS__)
#endif

#ifndef TRACE_ENABLED
#define TRACE_ENABLED(...) CTFTRACE_TO_TRACE_ENABLED_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_ENABLED_(e, ...) CTFTRACE_ENABLED(e##__VA_ARGS__)
#endif

#ifndef TRACE_INSTANT
#define TRACE_INSTANT(...) CTFTRACE_TO_TRACE_INSTANT_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_INSTANT_(e, ...) CTFTRACE_INSTANT(e##__VA_ARGS__)
#endif

#ifndef TRACE_SCOPE
#define TRACE_SCOPE(...) CTFTRACE_TO_TRACE_SCOPE_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_SCOPE_(e, ...) CTFTRACE_SCOPE(e##__VA_ARGS__)
#endif

#ifndef TRACE_BEGIN
#define TRACE_BEGIN(...) CTFTRACE_TO_TRACE_BEGIN_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_BEGIN_(e, ...) CTFTRACE_BEGIN(e##__VA_ARGS__)
#endif

#ifndef TRACE_END
#define TRACE_END(...) CTFTRACE_TO_TRACE_END_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_END_(e, ...) CTFTRACE_END(e##__VA_ARGS__)
#endif

#ifndef TRACE_SCOPE_OPEN
#define TRACE_SCOPE_OPEN(...) CTFTRACE_TO_TRACE_SCOPE_OPEN_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_SCOPE_OPEN_(e, ...) CTFTRACE_SCOPE_OPEN(e##__VA_ARGS__)
#endif

#ifndef TRACE_SCOPE_CLOSE
#define TRACE_SCOPE_CLOSE(...) CTFTRACE_TO_TRACE_SCOPE_CLOSE_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_SCOPE_CLOSE_(e, ...) CTFTRACE_SCOPE_CLOSE(e##__VA_ARGS__)
#endif

#ifndef TRACE_SCOPE_NAMED
#define TRACE_SCOPE_NAMED(...) CTFTRACE_TO_TRACE_SCOPE_NAMED_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_SCOPE_NAMED_(e, ...) CTFTRACE_SCOPE_NAMED(e##__VA_ARGS__)
#endif

#ifndef TRACE_ASYNC_BEGIN
#define TRACE_ASYNC_BEGIN(...) CTFTRACE_TO_TRACE_ASYNC_BEGIN_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_ASYNC_BEGIN_(e, ...) CTFTRACE_ASYNC_BEGIN(e##__VA_ARGS__)
#endif

#ifndef TRACE_ASYNC_END
#define TRACE_ASYNC_END(...) CTFTRACE_TO_TRACE_ASYNC_END_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_ASYNC_END_(e, ...) CTFTRACE_ASYNC_END(e##__VA_ARGS__)
#endif

#ifndef TRACE_ASYNC_SPAN
#define TRACE_ASYNC_SPAN(...) CTFTRACE_TO_TRACE_ASYNC_SPAN_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_ASYNC_SPAN_(e, ...) CTFTRACE_ASYNC_SPAN(e##__VA_ARGS__)
#endif

#ifndef TRACE_ASYNC_SPAN_END
#define TRACE_ASYNC_SPAN_END(...) CTFTRACE_TO_TRACE_ASYNC_SPAN_END_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_ASYNC_SPAN_END_(e, ...) CTFTRACE_ASYNC_SPAN_END(e##__VA_ARGS__)
#endif

#ifndef TRACE_FLOW
#define TRACE_FLOW(...) CTFTRACE_TO_TRACE_FLOW_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_FLOW_(e, ...) CTFTRACE_FLOW(e##__VA_ARGS__)
#endif

#ifndef TRACE_FUNCTION
#define TRACE_FUNCTION() CTFTRACE_FUNCTION()
#endif

#ifndef TRACE_COUNTER
#define TRACE_COUNTER(...) CTFTRACE_TO_TRACE_COUNTER_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_COUNTER_(e, ...) CTFTRACE_COUNTER(e##__VA_ARGS__)
#endif

#ifndef TRACE_LOG
#define TRACE_LOG(...) CTFTRACE_TO_TRACE_LOG_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_LOG_(e, ...) CTFTRACE_LOG(e##__VA_ARGS__)
#endif

#ifndef TRACE_PRINTF
#define TRACE_PRINTF(...) CTFTRACE_TO_TRACE_PRINTF_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_PRINTF_(e, ...) CTFTRACE_PRINTF(e##__VA_ARGS__)
#endif

#ifndef TRACE_ENUM
#define TRACE_ENUM(...) CTFTRACE_TO_TRACE_ENUM_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_ENUM_(e, ...) CTFTRACE_ENUM(e##__VA_ARGS__)
#endif

#ifndef TRACE_STRUCT
#define TRACE_STRUCT(...) CTFTRACE_TO_TRACE_STRUCT_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_STRUCT_(e, ...) CTFTRACE_STRUCT(e##__VA_ARGS__)
#endif

#ifndef TRACE_C_STRUCT
#define TRACE_C_STRUCT(...) CTFTRACE_TO_TRACE_C_STRUCT_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_C_STRUCT_(e, ...) CTFTRACE_C_STRUCT(e##__VA_ARGS__)
#endif

#ifndef TRACE_HEADER_END
#define TRACE_HEADER_END CTFTRACE_HEADER_END
#endif

#ifndef TRACE_HEADER_SIZEOF
#define TRACE_HEADER_SIZEOF(...) CTFTRACE_TO_TRACE_HEADER_SIZEOF_(, ##__VA_ARGS__)
#define CTFTRACE_TO_TRACE_HEADER_SIZEOF_(e, ...) CTFTRACE_HEADER_SIZEOF(e##__VA_ARGS__)
#endif

#endif
