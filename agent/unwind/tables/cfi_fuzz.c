#include <stdlib.h>
#include <string.h>

#include "agent/unwind/tables/cfi.h"
#include "agent/unwind/tables/expression.h"
#include "agent/unwind/tables/fake_module.h"

enum { CODE_OFFSET = 0x1010 };

/* An index, a common entry and the head of an entry for offsets 0x1000 to 0x1100. */
static const uint8_t valid_start[] = {
    1, 0x1b, 3,  0x3b, 0, 0, 0,  0, 1,   0,   0,    0,    0,    0x10, 0, 0,    44,   0, 0, 0,    20,
    0, 0,    0,  0,    0, 0, 0,  1, 'z', 'R', 0,    1,    0x78, 16,   1, 0x1b, 0x0c, 7, 8, 0x90, 1,
    0, 0,    13, 0,    0, 0, 28, 0, 0,   0,   0xcc, 0x0f, 0,    0,    0, 1,    0,    0, 0,
};
enum { ENTRY_SIZE_AT = 44 };

static void evaluate(const struct xa_module *module, uintptr_t address) {
  uintptr_t registers[XA_REGISTER_COUNT];
  for (size_t i = 0; i < XA_REGISTER_COUNT; i++) registers[i] = module->bias + i * i * i;
  struct xa_peeker peeker = {0};
  uintptr_t value = 0;
  xa_expression_evaluate(xa_cursor_at(module, address), registers, &peeker, &value);
}

static bool parse(const uint8_t *bytes, size_t size) {
  struct xa_fake_module fake;
  const struct xa_module *module = xa_fake_module(&fake, bytes, size, PT_GNU_EH_FRAME, size);
  evaluate(module, module->bias);
  struct xa_rule rule;
  if (!xa_cfi_rule(module, module->bias + CODE_OFFSET, &rule)) return false;
  /* The walk indexes its registers by these without checking. */
  if (rule.cfa_register >= XA_REGISTER_COUNT && rule.cfa_register != XA_CFA_BY_EXPRESSION) abort();
  if (rule.return_register >= XA_REGISTER_COUNT || rule.count > XA_REGISTER_COUNT) abort();
  for (size_t i = 0; i < rule.count; i++) {
    struct xa_restore restore = rule.restores[i];
    if (restore.target >= XA_REGISTER_COUNT) abort();
    if (restore.kind == XA_RESTORE_IN_REGISTER && (unsigned)restore.operand >= XA_REGISTER_COUNT) {
      abort();
    }
  }
  return true;
}

/* Each input is tried as a whole module, as the program of a valid entry, and as damage to one. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!parse(valid_start, sizeof valid_start)) abort();
  parse(data, size);
  uint8_t *bytes = malloc(sizeof valid_start + size);
  memcpy(bytes, valid_start, sizeof valid_start);
  memcpy(bytes + sizeof valid_start, data, size);
  uint32_t entry_size = valid_start[ENTRY_SIZE_AT] + (uint32_t)size;
  memcpy(bytes + ENTRY_SIZE_AT, &entry_size, sizeof entry_size);
  parse(bytes, sizeof valid_start + size);
  for (size_t i = 0; i + 1 < size && i < 8; i += 2)
    bytes[data[i] % sizeof valid_start] = data[i + 1];
  parse(bytes, sizeof valid_start + size);
  free(bytes);
  return 0;
}
