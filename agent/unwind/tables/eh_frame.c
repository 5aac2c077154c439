#include "agent/unwind/tables/eh_frame.h"

#include <dwarf.h>

#include "agent/modules/image.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70, INDEX_ROW_SIZE = 8 };

static uint64_t read_number(struct xa_cursor *cursor, uint8_t encoding) {
  switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
      return xa_cursor_unsigned(cursor, sizeof(uintptr_t));
    case DW_EH_PE_uleb128:
      return xa_cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
      return (uint64_t)xa_cursor_sleb(cursor);
    case DW_EH_PE_udata2:
      return xa_cursor_unsigned(cursor, 2);
    case DW_EH_PE_sdata2:
      return (uint64_t)xa_cursor_signed(cursor, 2);
    case DW_EH_PE_udata4:
      return xa_cursor_unsigned(cursor, 4);
    case DW_EH_PE_sdata4:
      return (uint64_t)xa_cursor_signed(cursor, 4);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return xa_cursor_unsigned(cursor, 8);
    default:
      cursor->failed = true;
      return 0;
  }
}

uintptr_t xa_eh_frame_pointer(struct xa_cursor *cursor, uint8_t encoding) {
  uintptr_t place = cursor->next;
  uintptr_t value = (uintptr_t)read_number(cursor, encoding);
  if ((encoding & BASE_MASK) == DW_EH_PE_pcrel) return place + value;
  if ((encoding & BASE_MASK) != DW_EH_PE_absptr) cursor->failed = true;
  return value;
}

static uintptr_t index_cell(uintptr_t header, uintptr_t cell) {
  struct xa_cursor cursor = {.next = cell, .left = 4};
  return header + (uintptr_t)xa_cursor_signed(&cursor, 4);
}

/* The entry of the last function that starts at or before `address`, or 0. */
static uintptr_t search_index(const struct xa_module *module, uintptr_t address) {
  const ElfW(Phdr) *segment = xa_image_segment(module, PT_GNU_EH_FRAME);
  if (!segment) return 0;
  uintptr_t header = module->bias + segment->p_vaddr;
  struct xa_cursor cursor = xa_cursor_at(module, header);
  uint8_t version = xa_cursor_byte(&cursor);
  uint8_t section_encoding = xa_cursor_byte(&cursor);
  uint8_t count_encoding = xa_cursor_byte(&cursor);
  uint8_t row_encoding = xa_cursor_byte(&cursor);
  read_number(&cursor, section_encoding);
  uint64_t count = read_number(&cursor, count_encoding);
  if (cursor.failed || version != 1 || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
      count > cursor.left / INDEX_ROW_SIZE) {
    return 0;
  }
  size_t low = 0;
  size_t high = (size_t)count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (index_cell(header, cursor.next + middle * INDEX_ROW_SIZE) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == 0 ? 0 : index_cell(header, cursor.next + (low - 1) * INDEX_ROW_SIZE + 4);
}

static struct xa_cursor open_entry(const struct xa_module *module, uintptr_t address) {
  struct xa_cursor cursor = xa_cursor_at(module, address);
  uint64_t size = xa_cursor_unsigned(&cursor, 4);
  if (size == UINT32_MAX) size = xa_cursor_unsigned(&cursor, 8);
  return xa_cursor_take(&cursor, size);
}

static bool read_augmentation(struct xa_cursor letters, struct xa_cursor *entry,
                              struct xa_fde *fde) {
  uint8_t letter = xa_cursor_byte(&letters);
  if (letter != 'z') return letter == '\0';
  fde->has_augmentation_data = true;
  struct xa_cursor data = xa_cursor_take(entry, xa_cursor_uleb(entry));
  while ((letter = xa_cursor_byte(&letters)) != '\0') {
    switch (letter) {
      case 'R':
        fde->pointer_encoding = xa_cursor_byte(&data);
        break;
      case 'S':
        fde->is_signal_frame = true;
        break;
      case 'L':
        xa_cursor_byte(&data);
        break;
      case 'P':
        read_number(&data, xa_cursor_byte(&data));
        break;
      case 'B': /* AArch64's second signing key, and its tagged stacks. */
      case 'G':
        break;
      default:
        return false;
    }
  }
  return !data.failed;
}

static bool read_common_entry(struct xa_cursor entry, struct xa_fde *fde) {
  uint64_t id = xa_cursor_unsigned(&entry, 4);
  uint8_t version = xa_cursor_byte(&entry);
  if (id != 0 || (version != 1 && version != 3)) return false;
  struct xa_cursor letters = entry;
  while (xa_cursor_byte(&entry) != '\0') continue;
  *fde = (struct xa_fde){.pointer_encoding = DW_EH_PE_absptr};
  fde->code_factor = xa_cursor_uleb(&entry);
  fde->data_factor = xa_cursor_sleb(&entry);
  fde->return_register = version == 1 ? xa_cursor_byte(&entry) : xa_cursor_uleb(&entry);
  if (!read_augmentation(letters, &entry, fde)) return false;
  fde->common_program = entry;
  return !entry.failed;
}

bool xa_eh_frame_find(const struct xa_module *module, uintptr_t address, struct xa_fde *fde) {
  uintptr_t found = search_index(module, address);
  if (!found) return false;
  struct xa_cursor entry = open_entry(module, found);
  uintptr_t place = entry.next;
  uintptr_t distance = (uintptr_t)xa_cursor_unsigned(&entry, 4);
  if (distance == 0 || !read_common_entry(open_entry(module, place - distance), fde)) return false;
  fde->start = xa_eh_frame_pointer(&entry, fde->pointer_encoding);
  uint64_t size = read_number(&entry, fde->pointer_encoding);
  if (fde->has_augmentation_data) xa_cursor_take(&entry, xa_cursor_uleb(&entry));
  fde->program = entry;
  return !entry.failed && address >= fde->start && address - fde->start < size;
}
