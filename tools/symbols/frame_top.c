/* Asks libdw for the rule of the canonical frame address; see frame_top.h. */
#include "tools/symbols/frame_top.h"

#include <dwarf.h>
#include <stdlib.h>

static const struct {
  unsigned machine, sp, fp; /* DWARF's numbers. */
} registers[] = {{EM_X86_64, 7, 6}, {EM_386, 4, 5}, {EM_AARCH64, 31, 29}};

struct frame_top frame_top_at(Dwfl_Module *module, uint64_t address) {
  struct frame_top top = {TOP_UNKNOWN, 0};
  Dwarf_Addr bias;
  Dwarf_CFI *tables = dwfl_module_eh_cfi(module, &bias);
  Dwarf_Frame *frame;
  GElf_Ehdr header;
  if (!tables || !gelf_getehdr(dwfl_module_getelf(module, &(GElf_Addr){0}), &header) ||
      dwarf_cfi_addrframe(tables, address - bias, &frame))
    return top;
  Dwarf_Op *rule;
  size_t length;
  if (!dwarf_frame_cfa(frame, &rule, &length) && length == 1 && rule->atom == DW_OP_bregx)
    for (size_t i = 0; i < sizeof registers / sizeof *registers; i++)
      if (registers[i].machine == header.e_machine)
        top = (struct frame_top){rule->number == registers[i].sp   ? TOP_FROM_SP
                                 : rule->number == registers[i].fp ? TOP_FROM_FP
                                                                   : TOP_UNKNOWN,
                                 (int32_t)rule->number2};
  free(frame);
  return top;
}
