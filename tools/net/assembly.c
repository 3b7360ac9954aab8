/* Reassembles messages; see assembly.h. */
#include "tools/net/assembly.h"

#include <stdlib.h>
#include <string.h>

struct partial {
  TAILQ_ENTRY(partial) place; /* The newest comes first. */
  struct frame message;
  uint32_t missing;
  uint8_t bytes[]; /* The message, and then a byte for each piece: whether it has come. */
};

void assembly_init(struct assembly *assembly) {
  *assembly = (struct assembly){0};
  TAILQ_INIT(&assembly->partials);
}

static struct partial *take_out(struct assembly *assembly, struct partial *partial) {
  TAILQ_REMOVE(&assembly->partials, partial, place);
  assembly->bytes -= partial->message.total;
  assembly->count--;
  return partial;
}

void assembly_free(struct assembly *assembly) {
  for (struct partial *next, *partial = TAILQ_FIRST(&assembly->partials); partial; partial = next) {
    next = TAILQ_NEXT(partial, place);
    free(partial);
  }
  free(assembly->whole);
}

static bool belongs(const struct frame *piece, const struct frame *message) {
  return piece->number == message->number && piece->total == message->total &&
         piece->stride == message->stride && piece->kind == message->kind &&
         memcmp(piece->uuid, message->uuid, sizeof piece->uuid) == 0;
}

static struct partial *start(struct assembly *assembly, const struct frame *piece) {
  struct partial *oldest = TAILQ_LAST(&assembly->partials, partial_list);
  while (oldest && (assembly->count >= ASSEMBLY_MAX_MESSAGES ||
                    assembly->bytes + piece->total > ASSEMBLY_MAX_BYTES)) {
    struct partial *newer = TAILQ_PREV(oldest, partial_list, place);
    free(take_out(assembly, oldest));
    oldest = newer;
  }
  uint32_t pieces = (piece->total - 1) / piece->stride + 1;
  struct partial *partial = calloc(1, sizeof *partial + piece->total + pieces);
  if (!partial)
    return NULL;
  partial->message = *piece;
  partial->message.data = partial->bytes;
  partial->message.offset = 0;
  partial->message.size = piece->total;
  partial->missing = pieces;
  return partial;
}

const struct frame *assembly_add(struct assembly *assembly, const struct frame *piece) {
  free(assembly->whole);
  assembly->whole = NULL;
  if (piece->size == piece->total)
    return piece;
  struct partial *partial = TAILQ_FIRST(&assembly->partials);
  while (partial && !belongs(piece, &partial->message))
    partial = TAILQ_NEXT(partial, place);
  if (!(partial = partial ? take_out(assembly, partial) : start(assembly, piece)))
    return NULL;

  uint8_t *has_come = partial->bytes + piece->total + piece->offset / piece->stride;
  if (!*has_come) {
    memcpy(partial->bytes + piece->offset, piece->data, piece->size);
    *has_come = true;
    partial->missing--;
  }
  if (!partial->missing) {
    assembly->whole = partial;
    return &partial->message;
  }
  TAILQ_INSERT_HEAD(&assembly->partials, partial, place);
  assembly->bytes += piece->total;
  assembly->count++;
  return NULL;
}
