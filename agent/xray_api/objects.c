#include "agent/xray_api/objects.h"

#include <errno.h>

#include "agent/guard.h"
#include "agent/runtime/services.h"
#include "agent/sleds/loader.h"
#include "agent/sleds/patch.h"

/* A program written for clang 19's runtime may index an array by id, and has never seen the ids of
 * a library's functions. So it gets none, unless it shows that it knows of objects. */
static _Atomic bool are_libraries_revealed;

/* Catches up with the loader and takes the sleds' lock. Returns errno, for leave(). */
static int enter(void) {
  int saved_errno = errno;
  xa_runtime_start();
  xa_guard_enter();
  xa_arch_start();
  xa_sleds_refresh(NULL);
  xa_sleds_lock();
  return saved_errno;
}

static void leave(int saved_errno) {
  xa_sleds_unlock();
  xa_guard_leave();
  errno = saved_errno;
}

static struct xa_object *object_numbered(int32_t number) {
  struct xa_object *object = number == XA_NO_OBJECT_NUMBER ? NULL : xa_sleds_objects();
  while (object && XA_PEEK(object->number) != number) object = object->next;
  return object;
}

static bool has_function(const struct xa_object *object, int32_t function) {
  return object && function >= 1 && (uint32_t)function <= object->function_count;
}

static size_t count_objects(void) {
  int highest = XA_NO_OBJECT_NUMBER;
  for (const struct xa_object *object = xa_sleds_objects(); object; object = object->next) {
    highest = XA_MAX(highest, XA_PEEK(object->number));
  }
  return (size_t)highest + 1;
}

size_t xa_xray_object_count(void) {
  int saved_errno = enter();
  size_t count = count_objects();
  leave(saved_errno);
  return count;
}

bool xa_xray_prepare(void) {
  return xa_xray_object_count() > 0;
}

void xa_xray_reveal_libraries(void) {
  XA_POKE(are_libraries_revealed, true);
}

int32_t xa_xray_register_library(const void *map, const void *map_end) {
  if (map == map_end) return XA_NO_OBJECT_NUMBER;
  xa_guard_enter();
  xa_sleds_register(map, map_end);
  xa_guard_leave();
  int saved_errno = enter();
  struct xa_object *object = xa_sleds_objects();
  while (object && !(object->sleds && object->map == (uintptr_t)map)) object = object->next;
  if (object) object->has_announced_itself = true;
  int32_t number = object ? XA_PEEK(object->number) : XA_NO_OBJECT_NUMBER;
  leave(saved_errno);
  return number;
}

static bool is_chosen(const struct xa_object *object, int32_t wanted) {
  int number = XA_PEEK(object->number);
  if (number == XA_NO_OBJECT_NUMBER) return false;
  if (wanted != XA_XRAY_ALL) return number == wanted;
  return number == 0 || object->has_announced_itself || XA_PEEK(are_libraries_revealed);
}

/* Visits the chosen functions, and returns for how many `visit` was true. */
static size_t count_chosen(int32_t number, int32_t function, bool (*visit)(uint32_t id)) {
  size_t count = 0;
  for (const struct xa_object *object = xa_sleds_objects(); object; object = object->next) {
    if (!is_chosen(object, number)) continue;
    if (function == XA_XRAY_ALL) {
      for (uint32_t i = 0; i < object->function_count; i++)
        count += visit(object->first_function + i);
    } else if (has_function(object, function)) {
      count += visit(object->first_function + (uint32_t)function - 1);
    }
  }
  return count;
}

static bool patch(uint32_t id) {
  xa_patch_want_user(id, true);
  return true;
}

static bool unpatch(uint32_t id) {
  if (XA_PEEK(xa_function(id)->is_user_patched)) xa_patch_want_user(id, false);
  return true;
}

enum xa_xray_status xa_xray_set_patched(int32_t object, int32_t function, bool is_patched) {
  int saved_errno = enter();
  bool is_done = count_chosen(object, function, is_patched ? patch : unpatch) > 0;
  xa_sleds_commit();
  if (is_patched) is_done = count_chosen(object, function, xa_patch_is_hooked) > 0;
  bool is_uninitialised = !is_done && function == XA_XRAY_ALL && count_objects() == 0;
  leave(saved_errno);
  return is_done ? XA_XRAY_SUCCESS : is_uninitialised ? XA_XRAY_NOT_INITIALIZED : XA_XRAY_FAILED;
}

uintptr_t xa_xray_function_address(int32_t number, int32_t function) {
  int saved_errno = enter();
  const struct xa_object *object = object_numbered(number);
  uintptr_t address = 0;
  if (has_function(object, function)) {
    xa_frame frame = xa_function(object->first_function + (uint32_t)function - 1)->frame;
    address = object->module->start + (uintptr_t)(frame & XA_FRAME_OFFSET_MASK);
  }
  leave(saved_errno);
  return address;
}

size_t xa_xray_function_count(int32_t number) {
  int saved_errno = enter();
  const struct xa_object *object = object_numbered(number);
  size_t count = object ? object->function_count : 0;
  leave(saved_errno);
  return count;
}
