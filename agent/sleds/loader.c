#include "agent/sleds/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include "agent/sleds/catalog.h"
#include "agent/sleds/cores.h"
#include "agent/sleds/numbers.h"
#include "agent/sleds/patch.h"
#include "agent/sleds/states.h"
#include "agent/symbols/module_file.h"
#include "base/log.h"
#include "exporter/fork/loader_lock.h"

/* A host thread may be out of descriptors just then, and the governor's errands are not. */
enum { MOST_READS = 3 };

/* All written under the lock. */
static _Atomic(const struct xa_settings *) globs;
static _Atomic bool is_profiling;
static unsigned long long known_changes; /* The loader's, when all was in step; otherwise 0. */

struct xa_object *xa_sleds_objects(void) {
  return xa_catalog_newest();
}

static void close_object(struct xa_object *object) {
  object->has_failed = false;
  if (!object->sleds) return;
  xa_number_release(object);
  xa_object_close(object);
  xa_states_end(object);
}

/* The module must be kept loaded. */
static void bring_up_to_date(struct xa_object *object) {
  if (!object->sleds && object->is_examined && object->map_size > 0 && !object->has_failed) {
    object->has_failed = !xa_object_open(object);
    if (object->has_failed) return;
    xa_number_take(object);
    xa_states_begin(object, is_profiling);
  }
  xa_patch_object(object);
}

/* NULL also while the module is still being relocated. */
static const struct xa_module *module_of(const struct dl_phdr_info *info) {
  const ElfW(Phdr) *segment = info->dlpi_phdr, *end = segment + info->dlpi_phnum;
  while (segment < end && segment->p_type != PT_LOAD) segment++;
  if (segment == end) return NULL;
  uintptr_t address = info->dlpi_addr + segment->p_vaddr;
  struct dl_find_object found;
  bool is_ready = _dl_find_object((void *)address, &found) == 0;
  const struct xa_module *module = xa_module_at(address);
  if (is_ready && !module && info->dlpi_name[0]) {
    XA_WARN_ONCE("no room to keep track of %s: its calls are not profiled", info->dlpi_name);
  }
  return module;
}

static int mark_loaded(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size;
  (void)unused;
  struct xa_object *object = xa_catalog_find(module_of(info));
  if (object) object->is_loaded = !xa_object_was_reloaded(object);
  return 0;
}

static int admit(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size;
  (void)unused;
  const struct xa_module *module = module_of(info);
  struct xa_object *object = module ? xa_catalog_admit(module) : NULL;
  if (object) {
    bring_up_to_date(object);
  } else {
    known_changes = 0;
  }
  return 0;
}

/* Those that have gone are closed first, so that a file that has moved finds its object free. */
static void catch_up(void) {
  struct xa_object *newest = xa_catalog_newest();
  for (struct xa_object *object = newest; object; object = object->next) object->is_loaded = false;
  dl_iterate_phdr(mark_loaded, NULL);
  for (struct xa_object *object = newest; object; object = object->next) {
    if (!object->is_loaded) close_object(object);
  }
  dl_iterate_phdr(admit, NULL);
}

static void commit_all(unsigned long long changes) {
  if (changes != known_changes) {
    known_changes = changes;
    catch_up();
    return;
  }
  for (struct xa_object *object = xa_catalog_newest(); object; object = object->next) {
    if (object->is_loaded) xa_patch_object(object);
  }
}

void xa_sleds_commit(void) {
  if (xa_loader_hold_still(commit_all)) return;
  struct xa_object *executable = xa_catalog_find(xa_module_executable());
  if (executable) bring_up_to_date(executable);
}

static bool awaits_examination(const struct xa_object *object) {
  return object->is_loaded && !object->is_examined;
}

/* Called with the lock, which it drops while it reads. Two threads may examine one object at once;
 * the first to finish is believed. False if it could not have the lock back. */
static bool examine(struct xa_object *object) {
  const struct xa_module *module = object->module;
  uintptr_t map = module->start + object->map_offset;
  size_t map_size = object->map_size;
  xa_sleds_unlock();
  struct xa_rules rules = {0};
  bool is_file = module->path[0] == '/';
  bool has_map = map_size > 0 || !is_file ||
                 xa_module_find_section(module, XA_SLED_MAP_SECTION, &map, &map_size);
  bool has_rules = !is_file || xa_rules_read(&rules, module, globs);
  bool is_locked = xa_sleds_try_lock();

  if (!is_locked || object->is_examined || (!has_map && ++object->failed_reads < MOST_READS)) {
    xa_rules_free(&rules);
    return is_locked;
  }
  if (!has_map) {
    xa_log(XA_LOG_INFO, "%s cannot be read, so any sleds in it are unknown", module->path);
  } else if (!has_rules && map_size > 0) {
    XA_WARN_ONCE("PROFILING_FUNCTIONS_* do not apply to %s: its symbols cannot be read",
                 module->path);
  }
  if (object->map_size == 0 && map_size > 0) {
    object->map_offset = map - module->start;
    object->map_size = map_size;
  }
  object->rules = rules;
  object->is_examined = true;
  known_changes = 0;
  return true;
}

static void examine_objects(void *unused) {
  (void)unused;
  if (!xa_sleds_try_lock()) return;
  for (struct xa_object *object = xa_catalog_newest(); object; object = object->next) {
    if (awaits_examination(object) && !examine(object)) return;
  }
  xa_sleds_unlock();
}

void xa_sleds_refresh(xa_file_worker *with_files) {
  xa_loader_lock_find();
  if (!xa_sleds_try_lock()) return;
  xa_sleds_commit();
  const struct xa_object *waiting = xa_catalog_newest();
  while (waiting && !awaits_examination(waiting)) waiting = waiting->next;
  xa_sleds_unlock();
  if (!waiting) return;

  if (!with_files) {
    int cancel_state; /* A thread cancelled here, inside dlopen, would keep the loader's lock. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    examine_objects(NULL);
    pthread_setcancelstate(cancel_state, NULL);
  } else if (!with_files(examine_objects, NULL)) {
    return;
  }
  if (!xa_sleds_try_lock()) return;
  xa_sleds_commit();
  xa_sleds_unlock();
}

bool xa_sleds_register(const void *map, const void *map_end) {
  const struct xa_module *module = map == map_end ? NULL : xa_module_at((uintptr_t)map);
  if (!module) return true;
  if (!xa_sleds_try_lock()) return false;
  /* If the file was loaded before, that frees its object. */
  if (xa_catalog_newest() && !xa_catalog_find(module)) xa_sleds_commit();
  struct xa_object *object = xa_catalog_admit(module);
  if (object && object->map_size == 0) {
    object->map_offset = (uintptr_t)map - module->start;
    object->map_size = (uintptr_t)map_end - (uintptr_t)map;
    known_changes = 0;
  }
  xa_sleds_unlock();
  return true;
}

void xa_sleds_configure(const struct xa_settings *settings) {
  xa_sleds_lock();
  globs = settings;
  /* Now, while the process is likely to have one thread: it is slow later. */
  xa_cores_can_resynchronise();
  xa_sleds_unlock();
}

bool xa_sleds_are_configured(void) {
  return globs != NULL;
}

void xa_sleds_set_profiling(bool is_on) {
  xa_sleds_lock();
  if (is_profiling != is_on) {
    is_profiling = is_on;
    for (struct xa_object *object = xa_catalog_newest(); object; object = object->next) {
      xa_states_begin(object, is_profiling);
    }
    xa_sleds_commit();
  }
  xa_sleds_unlock();
}

bool xa_sleds_are_profiling(void) {
  return XA_PEEK(is_profiling);
}

enum xa_rule xa_sleds_rule(const struct xa_module *module, uintptr_t function) {
  if (!module || !xa_rules_exist(globs)) return XA_RULE_GOVERNED;
  const struct xa_object *object = xa_catalog_find(module);
  if (!object || !object->is_examined) return XA_RULE_ABSENT;
  return xa_rules_find(&object->rules, function - module->start);
}

/* The object stays open, as threads may still be in its stubs. */
uint32_t xa_sleds_give_way(struct xa_object *object) {
  if (!object->sleds || object->has_given_way) return 0;
  object->has_given_way = true;
  xa_states_end(object);
  xa_sleds_commit();
  return xa_object_abandon(object);
}
