/* Reads .eh_frame_hdr and machine code; see tail_calls.h. */
#include "tools/symbols/tail_calls.h"

#include <dwarf.h>
#include <gelf.h>
#include <stddef.h>

#include "tools/util/order.h"

/* The bytes from an address to the end of its segment, or NULL. 0 stands for the segment's start.
 */
static const uint8_t *bytes_at(Elf *elf, unsigned type, uint64_t *address, uint64_t *size) {
  size_t file_size;
  const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
  GElf_Phdr segment;
  for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
    uint64_t within = *address ? *address - segment.p_vaddr : 0;
    if (segment.p_type != type || within >= segment.p_filesz || segment.p_offset > file_size ||
        segment.p_filesz > file_size - segment.p_offset)
      continue;
    *address = segment.p_vaddr + within;
    *size = segment.p_filesz - within;
    return file + segment.p_offset + within;
  }
  return NULL;
}

static int64_t word_at(const uint8_t *at, bool big_endian) {
  uint32_t word = at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
  return (int32_t)(big_endian ? __builtin_bswap32(word) : word);
}

/* After 12 bytes comes a sorted table of pairs, of which the first is a function's start. */
uint64_t function_start(Elf *elf, uint64_t address) {
  enum { TABLE = 12, ENTRY = 8 };
  uint64_t base = 0, size;
  const uint8_t *header = bytes_at(elf, PT_GNU_EH_FRAME, &base, &size);
  if (!header || size < TABLE || header[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
    return 0;
  bool big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
  const uint8_t *table = header + TABLE;
  size_t begun = PARTITION_POINT(i, (size - TABLE) / ENTRY,
                                 base + word_at(table + ENTRY * i, big_endian) <= address);
  return begun ? base + word_at(table + ENTRY * (begun - 1), big_endian) : 0;
}

/* How far a jump at `at` goes from there, or 0 if there is none. */
static int64_t jump_distance(unsigned machine, const uint8_t *at, uint64_t left) {
  bool is_x86 = machine == EM_X86_64 || machine == EM_386;
  if (is_x86 && left >= 2 && at[0] == 0xeb)
    return 2 + (int8_t)at[1];
  if (is_x86 && left >= 5 && at[0] == 0xe9)
    return 5 + word_at(at + 1, false);
  if (machine == EM_AARCH64 && left >= 4 && left % 4 == 0 && at[3] >> 2 == 5)
    return (int32_t)((uint32_t)word_at(at, false) << 6) / 16;
  if (machine == EM_S390 && left >= 6 && at[0] == 0xc0 && at[1] == 0xf4)
    return 2 * word_at(at + 2, true);
  return 0;
}

/* Instructions are not decoded: other bytes hardly ever look like a jump to that very address. */
bool jumps_to(Elf *elf, uint64_t start, uint64_t end, uint64_t target) {
  GElf_Ehdr header;
  uint64_t size;
  const uint8_t *code = start ? bytes_at(elf, PT_LOAD, &start, &size) : NULL;
  if (!code || end - start > size || start == target || !gelf_getehdr(elf, &header))
    return false;
  for (uint64_t at = start; at < end; at++)
    if (at + jump_distance(header.e_machine, code + (at - start), end - at) == target)
      return true;
  return false;
}
