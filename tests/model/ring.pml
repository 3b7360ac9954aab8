/* The ring protocol of libctftrace/ring/writer.c and reader.c, under C11's weak memory ordering.
 *
 * The writer runs first and leaves a log of its stores. The reader then looks at one packet, and
 * each of its loads may return any store in that log, old or yet to come, that no barrier rules out.
 * So every interleaving is covered, and every reordering of loads and of stores.
 *
 * -DWITHOUT=NAME takes one of the safeguards below away; ./run shows that each is needed. */

mtype = { NOTHING, COMMIT_RELEASE, COMMIT_ACQUIRE, OPEN_RELEASE, CLOSE_RELEASE, TURN_ACQUIRE,
          TURN_RECHECK, REBASES_RELEASE, REBASES_ACQUIRE, REBASES_FENCE, REBASES_RECHECK,
          RECHECK_FENCE, OLDEST_FENCE, COPY_FENCE, OLDEST_RECHECK, TAIL_RELEASE, TAIL_ACQUIRE }
#ifndef WITHOUT
#define WITHOUT NOTHING
#endif
#define HAS(safeguard) (WITHOUT != safeguard)
#define RELAXED false

/* The smallest ring in which a packet is overwritten, and in which both bases are. */
#define SLOTS 2
#define PACKETS 3
#define EVENTS 2
#define WINDOW 4

/* Shared memory. Packet n has slot and block n % SLOTS, and an event is one cell. */
#define COMMIT 0
#define TURN 1
#define REBASES 2
#define OLDEST 3
#define BASE(bit) (4 + (bit))
#define TIME_BEGIN(n) (6 + (n) % SLOTS)
#define TIME_END(n) (6 + SLOTS + (n) % SLOTS)
#define SIZE(n) (6 + 2 * SLOTS + (n) % SLOTS)
#define DATA(n, event) (6 + 3 * SLOTS + (n) % SLOTS * EVENTS + (event))
#define CELLS (6 + (3 + EVENTS) * SLOTS)

#define WORD(ticks, bit, events) ((ticks) * 8 + (bit) * 4 + (events))
#define WORD_TICKS(word) ((word) / 8)
#define WORD_BIT(word) ((word) / 4 % 2)
#define WORD_EVENTS(word) ((word) % 4)

/* ---- Memory. Entry c of the log is the zero that cell c starts with. ---- */

#define LOG_SIZE (CELLS + PACKETS * (10 + 4 * EVENTS))
typedef Store {
  byte value;
  byte next;     /* The next store to the same cell, or 0. */
  byte releases; /* Whoever acquires this store sees the log up to there. */
}
Store stores[LOG_SIZE];
byte last = CELLS - 1, fenced, newest[CELLS];

byte seen[CELLS];        /* The reader never goes back in a cell's history, */
byte acquired;           /* nor behind what it has acquired, */
byte horizon = LOG_SIZE; /* nor as far as stores that wait for its own release. */
byte touched;            /* What its next fence acquires. */

#define MAX(a, b) ((a) > (b) -> (a) : (b))

inline store(cell, new_value, release) {
  last++;
  stores[last].value = new_value;
  stores[last].releases = (release -> last : fenced);
  stores[newest[cell]].next = last;
  newest[cell] = last
}

inline release_fence(present) {
  fenced = (present -> last : fenced)
}

#define NEXT(cell) stores[seen[cell]].next
inline load(cell, result, acquire) {
  do
  :: NEXT(cell) && NEXT(cell) <= horizon -> seen[cell] = NEXT(cell)
  :: !NEXT(cell) || NEXT(cell) > acquired -> break
  od;
  result = stores[seen[cell]].value;
  touched = MAX(touched, stores[seen[cell]].releases);
  acquired = (acquire -> MAX(acquired, stores[seen[cell]].releases) : acquired)
}

inline acquire_fence(present) {
  acquired = (present -> touched : acquired)
}

/* ---- The writer. ---- */

bool flight;
byte number; /* The packet that the reader looks at, */
byte true_size, true_time[EVENTS + 1]; /* and its events: the time after none, one, two. */
#define PAYLOAD(n, event) (1 + (n) * EVENTS + (event))

byte packet, events, clock, base, rebases;
bit base_bit;

inline note_truth() {
  true_size = (packet == number -> events : true_size);
  true_time[events] = (packet == number -> clock : true_time[events])
}

inline ring_open_packet() {
  if
  :: !flight && packet == number + SLOTS && HAS(TAIL_RELEASE) && HAS(TAIL_ACQUIRE) ->
     horizon = last /* It waits for `tail`, which the drain releases after its last load. */
  :: else
  fi;
  store(OLDEST, (packet < SLOTS -> 0 : packet + 1 - SLOTS), RELAXED);
  release_fence(HAS(OLDEST_FENCE));
  clock++;
  base = clock;
  base_bit = 0;
  events = 0;
  note_truth();
  store(SIZE(packet), 0, RELAXED);
  store(TIME_END(packet), 0, RELAXED);
  store(TIME_BEGIN(packet), clock, RELAXED);
  store(BASE(0), base, RELAXED);
  store(COMMIT, 0, true);
  store(TURN, 2 * packet + 1, HAS(OPEN_RELEASE))
}

/* ring_begin() and ring_commit(); the inline code is the first branch. */
inline write_event() {
  if
  :: clock++
  :: clock = clock + WINDOW;
     base = clock;
     base_bit = !base_bit;
     rebases++;
     store(REBASES, rebases, HAS(REBASES_RELEASE));
     release_fence(HAS(REBASES_FENCE));
     store(BASE(base_bit), base, RELAXED)
  fi;
  store(DATA(packet, events), PAYLOAD(packet, events), RELAXED);
  events++;
  note_truth();
  store(COMMIT, WORD(clock - base, base_bit, events), HAS(COMMIT_RELEASE))
}

inline close_packet() {
  store(SIZE(packet), events, RELAXED);
  store(TIME_END(packet), clock, RELAXED);
  store(TURN, 2 * packet + 2, HAS(CLOSE_RELEASE))
}

/* ---- The reader. A look that fails ends the run: a second one could only know more. ---- */

byte turn, size, time_begin, time_end, copy[EVENTS], word, before, again, i;

inline give_up_unless(condition) {
  if
  :: condition
  :: else -> goto done
  fi
}

inline read_commit() {
  load(REBASES, before, HAS(REBASES_ACQUIRE));
  load(COMMIT, word, HAS(COMMIT_ACQUIRE));
  load(BASE(WORD_BIT(word)), time_end, RELAXED);
  time_end = time_end + WORD_TICKS(word);
  size = WORD_EVENTS(word);
  acquire_fence(HAS(RECHECK_FENCE));
  load(REBASES, again, RELAXED);
  give_up_unless(again == before || !HAS(REBASES_RECHECK));
  load(TURN, again, RELAXED);
  give_up_unless(again == turn || !HAS(TURN_RECHECK))
}

inline ring_look() {
  load(TURN, turn, HAS(TURN_ACQUIRE));
  give_up_unless(number < turn / 2 + turn % 2);
  load(TIME_BEGIN(number), time_begin, RELAXED);
  if
  :: number == turn / 2 -> read_commit()
  :: else ->
     load(SIZE(number), size, RELAXED);
     load(TIME_END(number), time_end, RELAXED)
  fi
}

/* A snapshot's ring_copy(). In stream mode the drain writes straight from the ring. */
inline read_events() {
  for (i : 0 .. size - 1) {
    load(DATA(number, i), copy[i], RELAXED)
  }
  if
  :: flight ->
     acquire_fence(HAS(COPY_FENCE));
     load(OLDEST, again, RELAXED);
     give_up_unless(again <= number || !HAS(OLDEST_RECHECK))
  :: else
  fi
}

/* What was read is the whole of a closed packet or a prefix of an open one, with its true times. */
inline verify() {
  assert(size == true_size || (size < true_size && number == turn / 2));
  assert(time_begin == true_time[0] && time_end == true_time[size]);
  for (i : 0 .. size - 1) {
    assert(copy[i] == PAYLOAD(number, i))
  }
}

init {
  atomic {
    for (i : 0 .. CELLS - 1) {
      newest[i] = i;
      seen[i] = i
    }
    if
    :: flight = true
    :: flight = false
    fi;
    select (number : 0 .. PACKETS - 1);
    for (packet : 0 .. PACKETS - 1) {
      ring_open_packet();
      do
      :: events < EVENTS -> write_event()
      :: break
      od;
      close_packet()
    }
  }
  ring_look();
  read_events();
  verify();
done:
  skip
}
