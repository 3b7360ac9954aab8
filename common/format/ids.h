/* The numbers and event names that ctftrace's own traces hold. Writers and readers both take them
 * from here. */
#pragma once

/* Of traces, as `tracer_major`, and of the files in shared memory. */
enum { FORMAT_VERSION = 2 };

#define CTF_MAGIC 0xC1FC1FC1
#define CTF_METADATA_MAGIC 0x75D11D57

/* The stream class of the tracer's own facts, and the ids of its events. */
enum { STATE_STREAM = 8 };
enum state_event { STATE_STACK, STATE_MODULE, STATE_PROCESS, STATE_PROCESS_END };
#define STACK_EVENT "ctftrace:stack"
#define MODULE_EVENT "ctftrace:module"
/* What tells a reader which events may be missing, and what it would have learnt from them. */
enum { STATE_RULES = 16, STATE_DESCRIPTOR, STATE_COPY };
#define RULES_EVENT "ctftrace:rules"
#define DESCRIPTOR_EVENT "ctftrace:descriptor"
#define COPY_EVENT "ctftrace:copy"
/* An inherited descriptor has the kernel's name, which tells its kind. */
enum descriptor_kind {
  DESCRIPTOR_FILE = 1,
  DESCRIPTOR_PIPE,
  DESCRIPTOR_SOCKET,
  DESCRIPTOR_OTHER,
  DESCRIPTOR_INHERITED,
  DESCRIPTOR_SERVER, /* A socket that was connected. */
  DESCRIPTOR_CLIENT, /* One that was accepted. */
};
/* In place of a descriptor: from then on, the tracer has no names for the process's descriptors, or
 * for its working directory. */
enum { FD_UNTRACKED_FILES = -101, FD_UNTRACKED_DIRECTORY = -102 };
/* A trace of several processes describes each with these two, and not in its environment. The
 * fields of the first have the names of the environment's keys. */
#define PROCESS_EVENT "ctftrace:process"
#define PROCESS_END_EVENT "ctftrace:process_end"

/* With each snapshot and at a process's end: an event for each call that a thread is in, and then
 * one with the status of the process. */
enum { STATE_IN_CALL = 8, STATE_STATUS };
#define IN_CALL_EVENT "ctftrace:in_call"
#define STATUS_EVENT "ctftrace:status"
enum { RING_OF_CALLS = 65533 };
enum process_status {
  STATUS_RUNNING,
  STATUS_EXITED,   /* With the exit code. */
  STATUS_KILLED,   /* With the signal. */
  STATUS_REPLACED, /* By exec. */
  STATUS_GONE,     /* Only its own events, or its parent's, can say how it ended. */
};

/* Starts a comment in metadata whose declarations are for our reader alone. Babeltrace 2 warns of
 * each field that it does not know in a packet's header; to it, these bytes are padding. */
#define OWN_FIELDS "/*@ctftrace"

/* In a packet's header: where its events come from. The process is its number in the recording,
 * from 1; a packet of process 0 only counts losses. The last three are totals for that ring. */
#define PROCESS_FIELD "process"
#define RING_FIELD "ring"
#define EVENT_COUNT_FIELD "event_count"
#define EVENTS_BEFORE_FIELD "ring_events_before"
#define RING_DISCARDED_FIELD "ring_discarded"
#define RING_WAITED_FIELD "ring_waited_ns"
/* The rings that a process's events in the state stream count as coming from. */
enum { RING_OF_NOTES = 65534, RING_OF_LIFE };

enum { RING_OF_DESCRIPTORS = 65530 };

/* The note that a process's heap is sampled. And what it holds, by its own table: a listing is one
 * event that announces it, and then one for each sample of the heap and each anonymous mapping. */
enum { STATE_HEAP_SAMPLING = 32, STATE_HOLDINGS, STATE_HOLDING };
#define HEAP_SAMPLING_EVENT "ctftrace:heap_sampling"
#define HOLDINGS_EVENT "ctftrace:holdings"
#define HOLDING_EVENT "ctftrace:holding"
enum { RING_OF_HOLDINGS = 65531 };
enum holding_kind { HOLDING_SAMPLE, HOLDING_MAPPING, HOLDING_KINDS };

/* The stream_instance_id of LOSS_FILE. Its packets are empty, and their codec fields are zeros. */
#define LOSS_STREAM_INSTANCE 0xFFFFFFFFFFFFFFFEULL

/* Written by the flight recorder, always with a stack. */
#define CRASH_EVENT "ctftrace:crash"

/* A sample always has a stack. As in every stack, each frame is an address less than one
 * instruction past the place that it names: here the first is the interrupted one's, plus 1. */
#define SAMPLE_EVENT "ctftrace:sample"
#define SAMPLES_LOST_EVENT "ctftrace:samples_lost"
enum { STATE_SAMPLING = 19 };
#define SAMPLING_EVENT "ctftrace:sampling"

/* A compressed or encrypted packet holds one event of this class. No other class has its id. */
enum { PACKED_EVENT_ID = 65535 };
#define PACKED_EVENT "ctftrace:packed"

/* In an event's context: a bit for each field that it lacks. */
#define MISSING_FIELD "missing_fields"
#define RUN_FIELD "run"
/* In the context of a call that makes a descriptor: its return address. */
#define OPENED_AT_FIELD "opened_at"
/* Which fields of a class's context say where in the program an event comes from. */
enum places { PLACE_STACK = 1, PLACE_OPENED_AT = 2, PLACES_ALL = 3 };
#define ASYNC_ID_FIELD "async_id"
/* Of a begin that a condition held back: by how much it is late, and its true thread. */
#define HELD_FIELD "held_ns"
#define HELD_BY_FIELD "held_by"
#define FLOW_EVENT "ctftrace:flow"

/* In the packet context of a merged trace: which process, and which stream of the input. */
#define PROCESS_INDEX_FIELD "process_index"
#define SOURCE_STREAM_FIELD "source_stream"
