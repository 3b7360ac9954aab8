/* A class is known by a 64-bit hash. The drain compares the descriptions, and never writes the
 * events of a process whose ids mean something else. */
#include "libctftrace/session/class_ids.h"

#include <string.h>
#include <sys/mman.h>

#include "common/base/sys.h"
#include "common/base/table.h"

static uint64_t hash_of(const struct class_record *class, const char *description) {
  uint64_t hash = hash_add(0, 1 + class->channel + 16 * class->has_missing + 32 * class->places +
                                  128 * class->is_held);
  for (; *description; description++) {
    hash = hash_add(hash, (unsigned char)*description);
    hash ^= hash >> 32;
  }
  return hash;
}

/* The page's own address must not change, so the rest is reached through a second mapping. */
static struct class_node *node_at(struct recording *recording, uint64_t index) {
  struct area *nodes = &recording->nodes;
  uint64_t end = sizeof(struct page) + (index + 1) * sizeof(struct class_node);
  if (end > recording->page_size)
    return NULL;
  if (end > nodes->size && nodes->bytes == (unsigned char *)recording->page) {
    void *copy = recording->path[0] ? sys_remap(nodes->bytes, 0, nodes->size, MREMAP_MAYMOVE, NULL)
                                    : pages_alloc(nodes->size);
    if (!copy)
      return NULL;
    nodes->bytes = recording->path[0] ? copy : memcpy(copy, nodes->bytes, nodes->size);
  }
  return area_grow(nodes, end, &(uint32_t){0}) ? &((struct page *)nodes->bytes)->nodes[index]
                                               : NULL;
}

static bool reserve_nodes(struct recording *recording, uint32_t count) {
  uint32_t have = LOAD(recording->page->nodes_reserved);
  if (count <= have)
    return true;
  count = round_up(count, 256);
  if (!node_at(recording, count - 1) ||
      !pages_populate(node_at(recording, have), (count - have) * sizeof(struct class_node)))
    return false;
  STORE(recording->page->nodes_reserved, count);
  return true;
}

void recording_stock_ids(struct recording *recording, uint32_t count) {
  reserve_nodes(recording, LOAD(recording->page->node_count) + count);
}

/* Returns its index, or 0. It is whole before it is linked, so a kill leaves nothing half done. */
static uint32_t new_node(struct recording *recording, uint64_t hash, unsigned channel) {
  struct page *page = recording->page;
  uint32_t index = ADD(page->node_count, 1), id;
  struct class_node *node = reserve_nodes(recording, index + 1) ? node_at(recording, index) : NULL;
  if (!node)
    return 0;
  do
    id = ADD(page->class_count[channel], 1) - 1;
  while (id == PACKED_EVENT_ID);
  *node = (struct class_node){.hash = hash, .id = id};
  return index;
}

uint32_t recording_class_id(struct recording *recording, const struct class_record *class,
                            const char *description) {
  uint64_t hash = hash_of(class, description);
  uint32_t parent = 0, own = 0;
  for (int bit = 0; bit < 64; bit++) {
    uint32_t child = LOAD_ACQUIRE(node_at(recording, parent)->children[hash >> bit & 1]);
    if (!child && !own && !(own = new_node(recording, hash, class->channel)))
      break;
    /* Pairs with the acquire above, in other processes. */
    if (!child &&
        __atomic_compare_exchange_n(&node_at(recording, parent)->children[hash >> bit & 1], &child,
                                    own, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      child = own;
    const struct class_node *node = node_at(recording, parent = child);
    if (!node || node->hash == hash)
      return node ? node->id : NO_ID;
  }
  return NO_ID;
}
