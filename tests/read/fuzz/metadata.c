/* Fuzzes the metadata parsers, through to the plans. The seeds decide which parser gets the work.
 */
#include <stdlib.h>

#include "libctfread/metadata.h"
#include "tests/read/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char fault[FAULT_SIZE] = "";
  struct model *model = model_load(data, size, fault);
  if (!model && !*fault)
    abort();
  model_free(model);
  return 0;
}
