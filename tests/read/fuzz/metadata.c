/* Fuzzes the metadata parsers of all versions, through to the plans.
 */
#include <stdlib.h>

#include "libctfread/metadata/load.h"
#include "tests/read/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char fault[FAULT_SIZE] = "";
  struct model *model = model_load(data, size, fault);
  if (!model && !*fault)
    abort();
  model_free(model);
  return 0;
}
