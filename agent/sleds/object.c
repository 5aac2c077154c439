#include "agent/sleds/object.h"

#include <limits.h>
#include <sys/mman.h>

#include "agent/modules/image.h"
#include "agent/sleds/functions.h"
#include "base/log.h"
#include "base/memory.h"

/* A loop with no prologue before it is short. No two sleds begin within one grain. */
enum { LONGEST_SCAN = 4096, SLED_GRAIN = 8 };

_Atomic uint64_t xa_unpatchable_functions;

static struct xa_sled_map map_of(const struct xa_object *object) {
  uintptr_t address = object->module->start + object->map_offset;
  return (struct xa_sled_map){.bytes = (const unsigned char *)address,
                              .size = object->map_size,
                              .address = address,
                              .word_size = sizeof(uintptr_t)};
}

/* Finds the code, by the first sled, and counts the map's records and functions. */
static bool survey(struct xa_object *object, uint32_t *function_count) {
  const struct xa_module *module = object->module;
  struct xa_sled_map map = map_of(object);
  if (xa_image_readable(module, (uintptr_t)map.address) < map.size) return false;
  const ElfW(Phdr) *code = NULL;
  object->sled_capacity = 0;
  for (struct xa_sled_record record; xa_sled_map_next(&map, &record); object->sled_capacity++) {
    if (!code) code = xa_image_segment_at(module, (uintptr_t)record.sled, PF_R | PF_X);
  }
  *function_count = map.function_count;
  if (!code || code->p_memsz > UINT32_MAX) return false;
  object->code_start = module->bias + code->p_vaddr;
  object->code_end = object->code_start + code->p_memsz;
  object->protection =
      PROT_READ | PROT_EXEC | (code->p_flags & PF_W ? PROT_WRITE : 0) |
      xa_arch_extra_protection(module->segments, module->segment_count, module->bias);
  return true;
}

/* A function's sleds are listed by address, so an entry comes first. */
static uintptr_t entry_of(const struct xa_object *object, uint32_t function) {
  const struct xa_sled *first = &object->sleds[xa_function(function)->first_sled];
  bool is_entry = first->kind == XA_SLED_ENTRY || first->kind == XA_SLED_ENTRY_WITH_ARGUMENT;
  return is_entry ? object->code_start + first->offset : 0;
}

struct xa_sled_site xa_object_site(const struct xa_object *object, uint32_t function,
                                   size_t index) {
  uint16_t count_stub = xa_function(function)->count_stub;
  return (struct xa_sled_site){
      .address = object->code_start + object->sleds[index].offset,
      .kind = object->sleds[index].kind,
      .function = function,
      .entry = entry_of(object, function),
      .area = object->area.start,
      .area_end = object->area.end,
      .hook_stub = xa_area_hook_stub(&object->area, index),
      .count_stub = count_stub == XA_NO_COUNTER ? 0 : xa_area_count_stub(&object->area, count_stub),
  };
}

/* One function while its records are read. */
struct reader {
  struct xa_object *object;
  unsigned char *taken; /* A bit for each grain of code. */
  uint32_t sled_count;

  uint32_t id;
  uintptr_t start, entry;
  bool has_exit, is_unpatchable;
};

/* gold keeps the records of the functions that it folds together. */
static bool is_repeat(struct reader *reader, uint32_t offset) {
  uint32_t grain = offset / SLED_GRAIN;
  unsigned char bit = (unsigned char)(1U << grain % CHAR_BIT);
  bool was_taken = reader->taken[grain / CHAR_BIT] & bit;
  reader->taken[grain / CHAR_BIT] |= bit;
  return was_taken;
}

static void add_sled(struct reader *reader, const struct xa_sled_record *record) {
  struct xa_object *object = reader->object;
  /* Pages are whole, so a sled at the very end of the code can be read as far as any other. */
  uintptr_t readable_end = (object->code_end + LONGEST_SCAN - 1) / LONGEST_SCAN * LONGEST_SCAN;
  if (record->sled < object->code_start || record->sled >= object->code_end ||
      readable_end - record->sled < XA_ARCH_LONGEST_SLED) {
    reader->is_unpatchable = true;
    return;
  }
  uint32_t offset = (uint32_t)(record->sled - object->code_start);
  if (is_repeat(reader, offset)) return;
  object->sleds[reader->sled_count] = (struct xa_sled){.offset = offset, .kind = record->kind};
  struct xa_sled_site site = xa_object_site(object, reader->id, reader->sled_count);
  bool is_ours = xa_arch_can_reach(&site) && xa_arch_sled_holds(&site, (struct xa_sled_setting){0});
  if (record->kind >= XA_SLED_CUSTOM_EVENT && !is_ours) return;
  reader->is_unpatchable |= !is_ours;
  reader->sled_count++;
  if (record->kind == XA_SLED_ENTRY || record->kind == XA_SLED_ENTRY_WITH_ARGUMENT) {
    reader->entry = site.address;
  }
  reader->has_exit |= record->kind == XA_SLED_EXIT || record->kind == XA_SLED_TAIL;
}

static void begin_function(struct reader *reader, const struct xa_sled_record *record) {
  struct xa_object *object = reader->object;
  reader->id = object->first_function + record->function_id - 1;
  reader->start = (uintptr_t)record->function;
  reader->entry = 0;
  reader->has_exit = reader->is_unpatchable = false;

  struct xa_host_function *function = xa_function(reader->id);
  function->first_sled = reader->sled_count;
  XA_POKE(function->start, reader->start);
  if (function->object) return;
  function->frame = xa_frame_in(object->module, reader->start);
  function->always_instrument = record->always_instrument;
}

static void classify(const struct reader *reader, struct xa_host_function *function,
                     uintptr_t next_start) {
  const struct xa_object *object = reader->object;
  if (!reader->entry && !reader->has_exit) return;
  function->rule = xa_rules_find(&object->rules, reader->start - object->module->start);
  if (!reader->entry) {
    if (function->rule != XA_RULE_IGNORED) function->rule = XA_RULE_COUNTED;
    function->counts_at_exit = function->may_leave_unseen = true;
    return;
  }
  uintptr_t end = XA_MIN(object->code_end, reader->entry + LONGEST_SCAN);
  if (next_start > reader->entry && next_start < end) end = next_start;
  struct xa_code_traits traits = xa_arch_scan(reader->entry, end - reader->entry);
  if (!reader->has_exit) function->endless_size = (uint32_t)(end - reader->start);
  function->counts_at_exit = traits.loops_to_entry;
  function->may_leave_unseen = traits.loops_to_entry && (traits.calls_out || !reader->has_exit);
}

static void end_function(struct reader *reader, uintptr_t next_start) {
  if (!reader->id) return;
  struct xa_host_function *function = xa_function(reader->id);
  if (reader->is_unpatchable) {
    reader->sled_count = function->first_sled;
    XA_ADD(xa_unpatchable_functions, 1);
  } else if (function->rule == XA_RULE_ABSENT) {
    classify(reader, function, next_start);
  }
  function->sled_count = reader->sled_count - function->first_sled;
  if (!function->object) function->object = reader->object;
}

static bool read_sleds(struct xa_object *object) {
  size_t taken_size = (object->code_end - object->code_start) / SLED_GRAIN / CHAR_BIT + 1;
  struct reader reader = {.object = object, .taken = xa_map(taken_size)};
  if (!reader.taken) return false;
  struct xa_sled_map map = map_of(object);
  for (struct xa_sled_record record; xa_sled_map_next(&map, &record);) {
    if (object->first_function + record.function_id - 1 != reader.id) {
      end_function(&reader, (uintptr_t)record.function);
      begin_function(&reader, &record);
    }
    add_sled(&reader, &record);
  }
  end_function(&reader, 0);
  xa_unmap(reader.taken, taken_size);
  return true;
}

static bool allocate(struct xa_object *object, uint32_t function_count) {
  object->sleds = xa_map(object->sled_capacity * sizeof *object->sleds);
  if (!object->sleds || !xa_area_map(&object->area, object->module->start, object->code_end,
                                     object->sled_capacity, function_count)) {
    return false;
  }
  if (!object->first_function) {
    object->first_function = xa_functions_add(function_count);
    object->function_count = object->first_function ? function_count : 0;
  }
  return object->function_count == function_count;
}

bool xa_object_open(struct xa_object *object) {
  uint32_t function_count = 0;
  if (!survey(object, &function_count)) {
    XA_WARN_ONCE(
        "the sled map of %s is not in a form that clang 14 or later writes: its calls "
        "are not profiled",
        object->module->path);
  } else if (allocate(object, function_count) && read_sleds(object)) {
    return true;
  } else {
    XA_WARN_ONCE(
        "no memory for the sleds of %s, so its calls are not profiled: raise "
        "PROFILING_MEMORY_LIMIT, or -fxray-instruction-threshold",
        object->module->path);
  }
  xa_object_close(object);
  XA_ADD(xa_unpatchable_functions, function_count);
  return false;
}

uint32_t xa_object_abandon(struct xa_object *object) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < object->function_count; i++) {
    struct xa_host_function *function = xa_function(object->first_function + i);
    count += function->sled_count > 0;
    function->sled_count = 0;
    function->count_stub = XA_NO_COUNTER;
    function->is_pending = false;
  }
  object->first_pending = object->first_switched = 0;
  return count;
}

void xa_object_close(struct xa_object *object) {
  xa_object_abandon(object);
  xa_unmap(object->sleds, object->sled_capacity * sizeof *object->sleds);
  object->sleds = NULL;
  xa_area_unmap(&object->area);
  object->has_given_way = false;
}

bool xa_object_was_reloaded(const struct xa_object *object) {
  uint32_t id = object->first_switched;
  if (!id) return false;
  struct xa_sled_site site = xa_object_site(object, id, xa_function(id)->first_sled);
  return xa_arch_sled_holds(&site, (struct xa_sled_setting){0});
}
