/* Runs the heap's sampler on made-up blocks: SEED DISTANCE ROUNDS, then the size and the count in a
 * round for each site. Prints each site's samples, estimated blocks and estimated bytes. */
#include <stdio.h>
#include <stdlib.h>

#include "common/format/heap_sampling.h"

int main(int argc, char **argv) {
  uint64_t random = strtoull(argv[1], NULL, 10);
  uint32_t distance = atol(argv[2]);
  struct site {
    size_t size, count, samples;
  } sites[16];
  int count = (argc - 4) / 2;
  for (int i = 0; i < count; i++)
    sites[i] = (struct site){atol(argv[4 + 2 * i]), atol(argv[5 + 2 * i]), 0};
  size_t countdown = heap_draw_countdown(&random, distance);
  for (long rounds = atol(argv[3]); rounds--;)
    for (struct site *site = sites; site < sites + count; site++)
      for (size_t i = 0; i < site->count; i++)
        if (!heap_passes(&countdown, site->size)) {
          site->samples++;
          countdown = heap_draw_countdown(&random, distance);
        }
  for (struct site *site = sites; site < sites + count; site++) {
    double blocks = site->samples * heap_sample_weight(site->size, distance);
    printf("%zu %f %f\n", site->samples, blocks, blocks * site->size);
  }
  return 0;
}
