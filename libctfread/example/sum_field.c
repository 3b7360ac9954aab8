/* Adds up one integer field over the events of one name:
 *
 *   cc sum_field.c -o sum_field $(pkg-config --cflags --libs ctfread)
 *   ./sum_field trace libc_mem:malloc size
 */
#include <ctfread.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  if (argc != 4) {
    fputs("usage: sum_field DIR EVENT FIELD\n", stderr);
    return 2;
  }
  struct ctfread *reader = ctfread_open(argv[1], NULL);
  if (!reader)
    return 1;

  int status = 0;
  uint64_t count = 0, sum = 0;
  const struct ctfread_item *item;
  while ((item = ctfread_next(reader))) {
    if (item->kind == CTFREAD_DAMAGE) {
      fprintf(stderr, "%s\n", item->message);
      status = 1;
    } else if (item->kind == CTFREAD_EVENT && !strcmp(item->name, argv[2])) {
      const struct ctfread_value *field = ctfread_field(item, argv[3]);
      if (field && (field->kind == CTFREAD_UNSIGNED || field->kind == CTFREAD_SIGNED)) {
        count++;
        sum += field->u;
      }
    }
  }
  ctfread_close(reader);
  printf("%" PRIu64 " events, sum %" PRId64 "\n", count, (int64_t)sum);
  return status;
}
