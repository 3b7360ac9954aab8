/* The numbers and event names that ctftrace's own traces hold. Writers and readers both take them
 * from here. */
#pragma once

#define CTF_MAGIC 0xC1FC1FC1
#define CTF_METADATA_MAGIC 0x75D11D57

/* The stream class of the tracer's own facts, and the ids of its events. */
enum { STATE_STREAM = 8 };
enum state_event { STATE_STACK, STATE_MODULE };
#define STACK_EVENT "ctftrace:stack"
#define MODULE_EVENT "ctftrace:module"

/* Written by the flight recorder, always with a stack. */
#define CRASH_EVENT "ctftrace:crash"

/* A compressed or encrypted packet holds one event of this class. No other class has its id. */
enum { PACKED_EVENT_ID = 65535 };
#define PACKED_EVENT "ctftrace:packed"

/* In an event's context: a bit for each field that it lacks. */
#define MISSING_FIELD "missing_fields"

/* In the packet context of a merged trace: which process, and which stream of the input. */
#define PROCESS_INDEX_FIELD "process_index"
#define SOURCE_STREAM_FIELD "source_stream"
