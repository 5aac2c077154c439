/* Clang writes no index from addresses to compilation units, so each unit is asked for its ranges.
 * Only those that hold a wanted address are parsed. */
#include "exporter/symbols/dwarf/dwarf.h"

#include <dwarf.h>
#include <errno.h>
#include <setjmp.h>

#include "base/clock.h"
#include "base/log.h"
#include "exporter/symbols/debug_file.h"
#include "exporter/symbols/dwarf/budget.h"
#include "exporter/symbols/dwarf/frames.h"
#include "exporter/symbols/dwarf/image.h"
#include "exporter/symbols/dwarf/libdw.h"

enum {
  DEEPEST_SCOPE = 32,

  /* libdw frees nothing until it is closed, so it is reopened once it has parsed this much. */
  BYTES_A_SESSION = 1 << 20,

  /* Linkers leave the ranges of discarded code in, starting at 0 or 1. */
  LAST_DISCARDED_ADDRESS = 1,
};

struct reader {
  struct xa_dwarf_image image;
  Elf *elf;
  Dwarf *dwarf;
};

struct search {
  const struct xa_dwarf_query *query;
  struct reader main, shared;
  Dwarf_Die unit;
};

static jmp_buf escape;

/* libdw's own handler would end the process. */
__attribute__((noreturn)) static void on_out_of_memory(void) {
  longjmp(escape, 1);
}

static bool open_reader(struct reader *reader) {
  reader->elf = xa_libdw.elf_memory(reader->image.bytes, reader->image.size);
  if (reader->elf) reader->dwarf = xa_libdw.dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL);
  if (reader->dwarf) xa_libdw.dwarf_new_oom_handler(reader->dwarf, on_out_of_memory);
  return reader->dwarf != NULL;
}

static void close_reader(struct reader *reader) {
  xa_libdw.dwarf_end(reader->dwarf);
  xa_libdw.elf_end(reader->elf);
  reader->dwarf = NULL;
  reader->elf = NULL;
}

static bool start_session(struct search *search) {
  close_reader(&search->main);
  close_reader(&search->shared);
  if (!open_reader(&search->main)) return false;
  if (!search->shared.image.bytes) return true;
  if (!open_reader(&search->shared)) return false;
  xa_libdw.dwarf_setalt(search->main.dwarf, search->shared.dwarf);
  return true;
}

/* Goes through the matches within an entry's ranges that are not yet described. */
struct cursor {
  Dwarf_Die *entry;
  ptrdiff_t next_range;
  Dwarf_Addr base, end;
  size_t next_match;
};

static struct xa_match *next_match(const struct xa_dwarf_query *query, struct cursor *cursor) {
  for (;;) {
    while (cursor->next_match < query->match_count &&
           query->matches[cursor->next_match].address < cursor->end) {
      struct xa_match *match = &query->matches[cursor->next_match++];
      if (!match->is_described) return match;
    }
    Dwarf_Addr start;
    cursor->next_range = xa_libdw.dwarf_ranges(cursor->entry, cursor->next_range, &cursor->base,
                                               &start, &cursor->end);
    if (cursor->next_range <= 0) return NULL;
    cursor->next_match = start <= LAST_DISCARDED_ADDRESS
                             ? query->match_count
                             : xa_first_match_from(query->matches, query->match_count, start);
  }
}

/* Not inlined, to keep its frames off the stack of the recursion. */
XA_NOINLINE static void describe_within(struct search *search, Dwarf_Die *function) {
  const struct xa_dwarf_query *query = search->query;
  struct cursor cursor = {.entry = function ? function : &search->unit};
  for (struct xa_match *match; (match = next_match(query, &cursor));) {
    struct xa_source_frame frames[XA_MOST_INLINED];
    size_t count = 1;
    if (function && match->is_function) {
      frames[0] = xa_dwarf_definition(&search->unit, function);
    } else {
      count = xa_dwarf_frames(&search->unit, function, match->address, frames);
    }
    query->describe(query->context, match, frames, count);
    match->is_described = true;
  }
}

static bool may_hold_functions(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
         tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
         tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

static void describe_functions(struct search *search, Dwarf_Die *scope, int depth) {
  Dwarf_Die child;
  for (int missing = xa_libdw.dwarf_child(scope, &child); !missing;
       missing = xa_libdw.dwarf_siblingof(&child, &child)) {
    int tag = xa_libdw.dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) describe_within(search, &child);
    if (depth < DEEPEST_SCOPE && may_hold_functions(tag)) {
      describe_functions(search, &child, depth + 1);
    }
  }
}

static bool search_units(struct search *search) {
  if (!start_session(search)) return true;
  uint64_t parsed_size = 0;
  bool made_progress = false; /* However slow the start, or no later try would get further. */
  size_t header_size;
  for (Dwarf_Off at = 0, next;
       xa_libdw.dwarf_nextcu(search->main.dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0;
       at = next) {
    struct cursor cursor = {.entry = &search->unit};
    if (!xa_libdw.dwarf_offdie(search->main.dwarf, at + header_size, &search->unit) ||
        !next_match(search->query, &cursor)) {
      continue;
    }
    if (xa_dwarf_is_past_curfew()) return false;
    if (made_progress && xa_monotonic_ns() > search->query->deadline_ns) return false;
    describe_functions(search, &search->unit, 0);
    describe_within(search, NULL);
    made_progress = true;
    parsed_size += next - at;
    if (parsed_size < BYTES_A_SESSION) continue;
    if (!start_session(search)) return false;
    parsed_size = 0;
  }
  return true;
}

static bool search_or_escape(struct search *search) {
  if (setjmp(escape) != 0) return false;
  return search_units(search);
}

static int load_images(struct search *search) {
  const struct xa_dwarf_query *query = search->query;
  const xa_elf_section *link = xa_elf_find_section(query->elf, ".gnu_debugaltlink");
  if (link) {
    struct xa_elf shared;
    if (!xa_debug_file_open_shared(&shared, query->elf, link, query->debug_root)) return -ENOENT;
    int error = xa_dwarf_image_load(&search->shared.image, &shared, query->is_library);
    xa_elf_close(&shared);
    if (error != 0) return error;
  }
  return xa_dwarf_image_load(&search->main.image, query->elf, query->is_library);
}

bool xa_dwarf_search(const struct xa_dwarf_query *query) {
  if (xa_monotonic_ns() > query->deadline_ns || xa_dwarf_is_past_curfew()) return false;
  if (!xa_libdw_load()) return true;
  struct search search = {.query = query};
  int error = load_images(&search);
  bool is_complete = error == 0 ? search_or_escape(&search) : error != -ENOMEM && error != -EAGAIN;
  if (error != 0 && error != -EAGAIN && !xa_dwarf_is_past_curfew()) {
    xa_log(XA_LOG_INFO, "no lines for %s: its debug information %s", query->path,
           error == -ENOMEM || error == -EFBIG ? "does not fit PROFILING_MEMORY_LIMIT"
                                               : "cannot be read");
  }
  close_reader(&search.main);
  close_reader(&search.shared);
  xa_dwarf_image_free(&search.main.image);
  xa_dwarf_image_free(&search.shared.image);
  return is_complete;
}
