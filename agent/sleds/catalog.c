#include "agent/sleds/catalog.h"

#include <string.h>

#include "base/memory.h"

enum { OBJECTS_PER_SLAB = 64 };

static _Atomic(struct xa_object *) newest;

struct xa_object *xa_catalog_newest(void) {
  return newest;
}

struct xa_object *xa_catalog_find(const struct xa_module *module) {
  struct xa_object *object = newest;
  while (object && object->module != module) object = object->next;
  return object;
}

static bool is_same_file(const struct xa_module *a, const struct xa_module *b) {
  return (a->build_id_size > 0 || a->file_stamp != 0) && a->file_stamp == b->file_stamp &&
         a->end - a->start == b->end - b->start && a->build_id_size == b->build_id_size &&
         memcmp(a->build_id, b->build_id, a->build_id_size) == 0 && strcmp(a->path, b->path) == 0;
}

static struct xa_object *left_by_same_file(const struct xa_module *module) {
  struct xa_object *object = newest;
  while (object && (object->is_loaded || !is_same_file(object->module, module))) {
    object = object->next;
  }
  return object;
}

static struct xa_object *new_object(const struct xa_module *module) {
  static struct xa_object first_slab[OBJECTS_PER_SLAB], *slab = first_slab;
  static size_t used;
  if (used == OBJECTS_PER_SLAB) {
    struct xa_object *fresh = xa_map(sizeof first_slab);
    if (!fresh) return NULL;
    slab = fresh;
    used = 0;
  }
  struct xa_object *object = &slab[used++];
  *object = (struct xa_object){.next = newest, .module = module, .number = XA_NO_OBJECT_NUMBER};
  newest = object;
  return object;
}

struct xa_object *xa_catalog_admit(const struct xa_module *module) {
  struct xa_object *object = xa_catalog_find(module);
  if (!object) object = left_by_same_file(module);
  if (!object) object = new_object(module);
  if (!object) return NULL;
  object->module = module;
  object->is_loaded = true;
  return object;
}
