#include "exporter/symbols/dwarf/frames.h"

#include <dwarf.h>
#include <string.h>

static const char *text_of(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  return xa_libdw.dwarf_formstring(xa_libdw.dwarf_attr_integrate(entry, name, &attribute));
}

static int64_t number_of(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  xa_libdw.dwarf_formudata(xa_libdw.dwarf_attr_integrate(entry, name, &attribute), &number);
  return (int64_t)number;
}

/* The attribute may come from another unit, and then counts in that unit's list of files. */
static const char *file_of(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word index;
  Dwarf_Die unit;
  Dwarf_Files *files;
  if (!xa_libdw.dwarf_attr_integrate(entry, name, &attribute) ||
      xa_libdw.dwarf_formudata(&attribute, &index) != 0 ||
      !xa_libdw.dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
      xa_libdw.dwarf_getsrcfiles(&unit, &files, NULL) != 0) {
    return NULL;
  }
  const char *file = xa_libdw.dwarf_filesrc(files, (size_t)index, NULL, NULL);
  return file && strcmp(file, "???") != 0 ? file : NULL;
}

static struct xa_source_frame frame_of(Dwarf_Die *unit, Dwarf_Die *function) {
  struct xa_source_frame frame = {.folder = text_of(unit, DW_AT_comp_dir)};
  if (!function) return frame;
  frame.symbol = text_of(function, DW_AT_linkage_name);
  if (!frame.symbol) frame.symbol = text_of(function, DW_AT_MIPS_linkage_name);
  if (!frame.symbol) frame.symbol = text_of(function, DW_AT_name);
  frame.start_line = number_of(function, DW_AT_decl_line);
  return frame;
}

struct xa_source_frame xa_dwarf_definition(Dwarf_Die *unit, Dwarf_Die *function) {
  struct xa_source_frame frame = frame_of(unit, function);
  frame.file = file_of(function, DW_AT_decl_file);
  frame.line = frame.start_line;
  return frame;
}

/* Moves `scope` down to the inlined call within it that holds `address`, if there is one. */
static bool enter_inlined_call(Dwarf_Die *scope, uint64_t address) {
  Dwarf_Die child;
  for (int missing = xa_libdw.dwarf_child(scope, &child); !missing;) {
    int tag = xa_libdw.dwarf_tag(&child);
    bool holds_address = (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
                         xa_libdw.dwarf_haspc(&child, address) > 0;
    if (holds_address && tag == DW_TAG_inlined_subroutine) {
      *scope = child;
      return true;
    }
    Dwarf_Die current = child;
    missing = holds_address ? xa_libdw.dwarf_child(&current, &child)
                            : xa_libdw.dwarf_siblingof(&current, &child);
  }
  return false;
}

static void look_up_line(Dwarf_Die *unit, uint64_t address, struct xa_source_frame *frame) {
  Dwarf_Line *row = xa_libdw.dwarf_getsrc_die(unit, address);
  int line;
  if (!row || xa_libdw.dwarf_lineno(row, &line) != 0) return;
  frame->file = xa_libdw.dwarf_linesrc(row, NULL, NULL);
  frame->line = line;
}

static void reverse(struct xa_source_frame *frames, size_t count) {
  for (size_t i = 0; i < count / 2; i++) {
    struct xa_source_frame held = frames[i];
    frames[i] = frames[count - 1 - i];
    frames[count - 1 - i] = held;
  }
}

size_t xa_dwarf_frames(Dwarf_Die *unit, Dwarf_Die *function, uint64_t address,
                       struct xa_source_frame frames[XA_MOST_INLINED]) {
  size_t count = 1;
  frames[0] = frame_of(unit, function);
  Dwarf_Die scope = function ? *function : (Dwarf_Die){0};
  for (;;) {
    struct xa_source_frame *current = &frames[count - 1];
    if (!function || !enter_inlined_call(&scope, address)) {
      look_up_line(unit, address, current);
      break;
    }
    current->file = file_of(&scope, DW_AT_call_file);
    current->line = number_of(&scope, DW_AT_call_line);
    if (count == XA_MOST_INLINED) break;
    frames[count] = frame_of(unit, &scope);
    if (!frames[count].symbol) frames[count].symbol = "[inlined]";
    count++;
  }
  reverse(frames, count);
  return count;
}
