/* Stops in a packet of the trace DIR, renames FILE to its metadata, and goes on after a refresh. It
 * prints the last element of each event's `list`, for test_describe.py. */
#include <ctfread.h>
#include <inttypes.h>
#include <stdio.h>

static void print_until(struct ctfread *reader, uint64_t cycles) {
  for (const struct ctfread_item *item; (item = ctfread_next_until(reader, cycles));) {
    const struct ctfread_value *list = ctfread_field(item, "list");
    if (list)
      printf("%" PRIu64 "\n", ctfread_element(list, list->count - 1).u);
    else
      printf("no list\n");
  }
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  char metadata[4096];
  snprintf(metadata, sizeof metadata, "%s/metadata", argv[1]);
  struct ctfread *reader = ctfread_open(argv[1], NULL);
  print_until(reader, 1);
  if (rename(argv[2], metadata) != 0)
    return 1;
  ctfread_refresh(reader);
  printf("%zu classes\n", ctfread_class_count(reader));
  print_until(reader, UINT64_MAX);
  ctfread_close(reader);
  return 0;
}
