#include "agent/sleds/loader.h"

#include <link.h>
#include <pthread.h>

#include "agent/sleds/cores.h"
#include "agent/sleds/patch.h"
#include "agent/symbols/module_file.h"
#include "base/log.h"
#include "base/memory.h"

/* Clang's XRay API packs an object's number into 8 bits. */
enum { OBJECT_NUMBERS = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All written under the lock. */
static _Atomic(struct xa_object *) objects;
static const struct xa_settings *globs;
static _Atomic bool is_profiling;
static unsigned long long known_changes; /* The loader's loads and unloads, when all was in step. */
static bool is_number_taken[OBJECT_NUMBERS];

void xa_sleds_lock(void) {
  pthread_mutex_lock(&lock);
}

void xa_sleds_unlock(void) {
  pthread_mutex_unlock(&lock);
}

struct xa_object *xa_sleds_objects(void) {
  return objects;
}

static struct xa_object *object_for(const struct xa_module *module) {
  if (!module) return NULL;
  for (struct xa_object *object = objects; object; object = object->next) {
    if (object->module == module) return object;
  }
  struct xa_object *object = xa_alloc(sizeof *object);
  if (!object) return NULL;
  *object = (struct xa_object){.next = objects, .module = module, .number = XA_NO_OBJECT_NUMBER};
  objects = object;
  return object;
}

/* NULL also while the module is still being relocated. */
static const struct xa_module *module_of(const struct dl_phdr_info *info) {
  for (size_t i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD) return xa_module_at(info->dlpi_addr + segment->p_vaddr);
  }
  return NULL;
}

static enum xa_state first_state(const struct xa_host_function *function) {
  if (!is_profiling || function->rule == XA_RULE_IGNORED) return XA_OFF;
  return function->rule == XA_RULE_COUNTED ? XA_COUNTED : XA_TIMED;
}

static void want_first_states(const struct xa_object *object) {
  for (uint32_t i = 0; i < object->function_count; i++) {
    uint32_t id = object->first_function + i;
    const struct xa_host_function *function = xa_function(id);
    if (function->rule == XA_RULE_ABSENT || function->sled_count == 0) continue;
    /* Sleds that nobody wants stay as they were compiled. */
    if (is_profiling || function->wanted_state != XA_OFF) xa_patch_want(id, first_state(function));
  }
}

static void take_number(struct xa_object *object) {
  int number = object->module->id == XA_EXECUTABLE_ID ? 0 : 1;
  while (number < OBJECT_NUMBERS && is_number_taken[number]) number++;
  if (number == OBJECT_NUMBERS) return;
  is_number_taken[number] = true;
  XA_POKE(object->number, number);
}

static void open_object(struct xa_object *object) {
  object->has_failed = !xa_object_open(object);
  if (object->has_failed) return;
  take_number(object);
  want_first_states(object);
}

static void close_object(struct xa_object *object) {
  object->has_failed = false;
  if (!object->sleds) return;
  xa_object_close(object);
  for (uint32_t i = 0; i < object->function_count; i++) {
    xa_patch_want(object->first_function + i, XA_OFF);
  }
  int number = atomic_exchange(&object->number, XA_NO_OBJECT_NUMBER);
  if (number != XA_NO_OBJECT_NUMBER) is_number_taken[number] = false;
}

struct walk {
  unsigned long long changes;
  bool is_behind; /* A module is not ready yet, or not examined. */
};

static int visit_module(struct dl_phdr_info *info, size_t size, void *argument) {
  (void)size;
  struct walk *walk = argument;
  walk->changes = info->dlpi_adds + info->dlpi_subs;
  struct xa_object *object = object_for(module_of(info));
  walk->is_behind |= !object || !object->is_examined;
  if (!object) return 0;
  object->is_loaded = true;
  if (xa_object_was_reloaded(object)) close_object(object);
  bool can_open = object->is_examined && object->map_size > 0 && !object->has_failed;
  if (!object->sleds && can_open) open_object(object);
  xa_patch_object(object);
  return 0;
}

void xa_sleds_commit(void) {
  struct walk walk = {0};
  for (struct xa_object *object = objects; object; object = object->next) object->is_loaded = false;
  dl_iterate_phdr(visit_module, &walk);
  for (struct xa_object *object = objects; object; object = object->next) {
    if (!object->is_loaded) close_object(object);
  }
  known_changes = walk.is_behind ? 0 : walk.changes;
}

static int count_changes(struct dl_phdr_info *info, size_t size, void *changes) {
  (void)size;
  *(unsigned long long *)changes = info->dlpi_adds + info->dlpi_subs;
  return 1;
}

static struct xa_object *next_unexamined(void) {
  struct xa_object *object = objects;
  while (object && (object->is_examined || !object->is_loaded)) object = object->next;
  return object;
}

/* Two threads may examine one object at once; the first to finish is believed. */
static void examine_objects(void *unused) {
  (void)unused;
  xa_sleds_lock();
  for (struct xa_object *object; (object = next_unexamined());) {
    const struct xa_settings *settings = globs;
    uintptr_t map = object->map;
    size_t map_size = object->map_size;
    xa_sleds_unlock();

    struct xa_rules rules = {0};
    if (!map && !xa_module_find_section(object->module, XA_SLED_MAP_SECTION, &map, &map_size)) {
      xa_log(XA_LOG_DEBUG, "%s cannot be read, so any sleds in it are unknown",
             object->module->path);
    }
    if (!xa_rules_read(&rules, object->module, settings) && map_size > 0) {
      XA_WARN_ONCE("PROFILING_FUNCTIONS_* do not apply to %s: its symbols cannot be read",
                   object->module->path);
    }

    xa_sleds_lock();
    if (object->is_examined) {
      xa_rules_free(&rules);
      continue;
    }
    object->rules = rules;
    object->is_examined = true;
    if (!object->map) {
      object->map = map;
      object->map_size = map_size;
    }
  }
  xa_sleds_unlock();
}

void xa_sleds_refresh(xa_file_worker *with_files) {
  xa_sleds_lock();
  unsigned long long changes = 0;
  dl_iterate_phdr(count_changes, &changes);
  if (changes != known_changes) xa_sleds_commit();
  bool must_examine = next_unexamined() != NULL;
  xa_sleds_unlock();
  if (!must_examine) return;

  if (!with_files) {
    examine_objects(NULL);
  } else if (!with_files(examine_objects, NULL)) {
    return;
  }
  xa_sleds_lock();
  xa_sleds_commit();
  xa_sleds_unlock();
}

void xa_sleds_register(const void *map, const void *map_end) {
  if (map == map_end) return;
  xa_sleds_lock();
  struct xa_object *object = object_for(xa_module_at((uintptr_t)map));
  if (object && object->map_size == 0) {
    object->map = (uintptr_t)map;
    object->map_size = (uintptr_t)map_end - (uintptr_t)map;
    known_changes = 0;
  }
  xa_sleds_unlock();
}

void xa_sleds_configure(const struct xa_settings *settings) {
  xa_sleds_lock();
  globs = settings;
  /* Now, while the process is likely to have one thread: it is slow later. */
  xa_cores_can_resynchronise();
  xa_sleds_unlock();
}

void xa_sleds_set_profiling(bool is_on) {
  xa_sleds_lock();
  if (is_profiling != is_on) {
    is_profiling = is_on;
    for (struct xa_object *object = objects; object; object = object->next) {
      want_first_states(object);
    }
    xa_sleds_commit();
  }
  xa_sleds_unlock();
}

bool xa_sleds_are_profiling(void) {
  return XA_PEEK(is_profiling);
}

enum xa_rule xa_sleds_rule(const struct xa_module *module, uintptr_t function) {
  const struct xa_object *object = objects;
  while (object && object->module != module) object = object->next;
  return object && object->is_examined ? xa_rules_find(&object->rules, function) : XA_RULE_GOVERNED;
}
