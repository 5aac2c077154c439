/* One file's sleds. An object lasts for ever; it is open while its file is loaded and its sleds
 * are known. Context: the sleds' lock, and for open and check, the module kept loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/arch/arch.h"
#include "agent/modules/modules.h"
#include "agent/sleds/area.h"
#include "agent/sleds/rules.h"

#define XA_NO_OBJECT_NUMBER (-1)

struct xa_sled {
  uint32_t offset; /* From the start of the code. */
  uint8_t kind;
  struct xa_sled_setting setting, wanted;
};

struct xa_object {
  struct xa_object *next;
  _Atomic(const struct xa_module *) module; /* Where the file was last loaded. */
  bool is_loaded;

  /* From the module's file or its own constructor. */
  _Atomic bool is_examined; /* Then `rules` are final. */
  uint8_t failed_reads;
  uintptr_t map_offset; /* From the module's start. */
  size_t map_size;      /* 0 if it has no sleds. */
  struct xa_rules rules;
  bool has_announced_itself; /* To Clang's XRay API, as a library built with -fxray-shared does. */

  /* From its first opening on. Ids follow the map's order. */
  uint32_t first_function, function_count;

  /* While it is open. */
  struct xa_sled *sleds;
  size_t sled_capacity;
  uintptr_t code_start, code_end;
  int protection;
  struct xa_area area;
  uint32_t first_pending;  /* Its functions that wait for xa_patch_object(). */
  uint32_t first_switched; /* A function whose first sled is no longer untouched. */
  _Atomic int number;      /* See numbers.h. */
  bool has_given_way;      /* Its sleds are another runtime's now. */

  bool has_failed; /* To open, since it was last loaded. */
};

/* Reads the map and prepares an area. Every function is left off. */
bool xa_object_open(struct xa_object *object);

/* After the module has gone: touches nothing of it. */
void xa_object_close(struct xa_object *object);

/* Forgets an open object's sleds, and returns how many functions had some. */
uint32_t xa_object_abandon(struct xa_object *object);

/* Whether the module has been unloaded and loaded again in place since its sleds were switched. */
bool xa_object_was_reloaded(const struct xa_object *object);

/* Sled number `index` of the object, which belongs to `function`. */
struct xa_sled_site xa_object_site(const struct xa_object *object, uint32_t function, size_t index);

/* Functions that cannot be recorded, in all objects, for want of memory or for foreign bytes. */
extern XA_HIDDEN _Atomic uint64_t xa_unpatchable_functions;
