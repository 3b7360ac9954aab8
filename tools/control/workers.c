/* Jobs wait in a queue of liburcu's, and name their buffer by its serial. The workers look that up
 * in a table under RCU, so the driver adds and removes buffers without ever waiting for a worker's
 * disk or codec. */
#include "tools/control/workers.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <urcu/urcu-bp.h>

#include "libctftrace/drain/write.h"
#include "tools/util/message.h"

/* After the flavour of RCU. */
#include <urcu/list.h>
#include <urcu/rculfhash.h>
#include <urcu/wfcqueue.h>

enum { FEWEST_WORKERS = 2, MOST_WORKERS = 8 };

struct entry {
  struct cds_lfht_node node;
  struct cds_list_head retired;
  uint32_t serial;
  struct member *member;
};

struct job {
  struct cds_wfcq_node node;
  uint32_t serial, ring;
};

struct workers {
  struct drain_pool pool;
  struct drain *drain;
  struct cds_lfht *buffers;
  struct cds_list_head retired; /* Entries that a worker may still be passing. */
  unsigned retired_count;
  struct cds_wfcq_head head;
  struct cds_wfcq_tail tail;
  sem_t waiting; /* One for each job; at the end, one more for each worker. */
  pthread_t threads[MOST_WORKERS];
  int count;
};

static int has_serial(struct cds_lfht_node *node, const void *serial) {
  return caa_container_of(node, struct entry, node)->serial == *(const uint32_t *)serial;
}

/* Under the read lock. */
static struct entry *find(struct workers *workers, uint32_t serial) {
  struct cds_lfht_iter place;
  cds_lfht_lookup(workers->buffers, serial, has_serial, &serial, &place);
  struct cds_lfht_node *node = cds_lfht_iter_get_node(&place);
  return node ? caa_container_of(node, struct entry, node) : NULL;
}

/* A job pins its member, which therefore outlasts the read lock. */
static void *work(void *context) {
  struct workers *workers = context;
  struct text out = {0};
  for (;;) {
    while (sem_wait(&workers->waiting) != 0)
      continue;
    struct job *job = (struct job *)cds_wfcq_dequeue_blocking(&workers->head, &workers->tail);
    if (!job)
      break;
    urcu_bp_read_lock();
    struct member *member = find(workers, job->serial)->member;
    urcu_bp_read_unlock();
    drain_work(workers->drain, member, job->ring, &out);
    free(job);
  }
  text_free(&out);
  return NULL;
}

static void add(struct drain_pool *pool, struct member *member) {
  struct workers *workers = (struct workers *)pool;
  struct entry *entry = must_have(calloc(1, sizeof *entry));
  entry->serial = member->serial;
  entry->member = member;
  urcu_bp_read_lock();
  cds_lfht_add(workers->buffers, entry->serial, &entry->node);
  urcu_bp_read_unlock();
}

static void free_retired(struct workers *workers) {
  struct entry *entry, *next;
  if (workers->retired_count)
    urcu_bp_synchronize_rcu();
  cds_list_for_each_entry_safe(entry, next, &workers->retired, retired) free(entry);
  CDS_INIT_LIST_HEAD(&workers->retired);
  workers->retired_count = 0;
}

static void remove_member(struct drain_pool *pool, struct member *member) {
  enum { AT_A_TIME = 256 };
  struct workers *workers = (struct workers *)pool;
  urcu_bp_read_lock();
  struct entry *entry = find(workers, member->serial);
  cds_lfht_del(workers->buffers, &entry->node);
  urcu_bp_read_unlock();
  cds_list_add(&entry->retired, &workers->retired);
  if (++workers->retired_count == AT_A_TIME)
    free_retired(workers);
}

/* The threads start with the first job, which a short recording never has. Signals are for the
 * main thread. */
static bool start_threads(struct workers *workers) {
  cpu_set_t cpus;
  sigset_t all, mask;
  int wanted = sched_getaffinity(0, sizeof cpus, &cpus) ? 0 : CPU_COUNT(&cpus) / 2;
  wanted = (int)larger(smaller(wanted, MOST_WORKERS), FEWEST_WORKERS);
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
  while (workers->count < wanted &&
         !pthread_create(&workers->threads[workers->count], NULL, work, workers))
    workers->count++;
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return workers->count;
}

static void submit(struct drain_pool *pool, struct member *member, uint32_t ring) {
  struct workers *workers = (struct workers *)pool;
  if (!workers->count && !start_threads(workers)) {
    drain_work(workers->drain, member, ring, &workers->drain->out);
    return;
  }
  struct job *job = must_have(malloc(sizeof *job));
  *job = (struct job){.serial = member->serial, .ring = ring};
  cds_wfcq_enqueue(&workers->head, &workers->tail, &job->node);
  sem_post(&workers->waiting);
}

struct drain_pool *workers_start(struct drain *drain) {
  enum { BUCKETS = 1024 };
  struct workers *workers = must_have(calloc(1, sizeof *workers));
  workers->pool = (struct drain_pool){add, remove_member, submit};
  workers->drain = drain;
  workers->buffers =
      must_have(cds_lfht_new_flavor(BUCKETS, BUCKETS, BUCKETS, 0, &urcu_bp_flavor, NULL));
  CDS_INIT_LIST_HEAD(&workers->retired);
  cds_wfcq_init(&workers->head, &workers->tail);
  sem_init(&workers->waiting, 0, 0);
  return &workers->pool;
}

void workers_stop(struct drain_pool *pool) {
  struct workers *workers = (struct workers *)pool;
  for (int i = 0; i < workers->count; i++)
    sem_post(&workers->waiting);
  for (int i = 0; i < workers->count; i++)
    pthread_join(workers->threads[i], NULL);
  free_retired(workers);
  cds_lfht_destroy(workers->buffers, NULL);
  free(workers);
}
