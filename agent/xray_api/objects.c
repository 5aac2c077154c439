#include "agent/xray_api/objects.h"

#include <errno.h>
#include <pthread.h>

#include "agent/copies.h"
#include "agent/guard.h"
#include "agent/services.h"
#include "agent/sleds/loader.h"
#include "agent/sleds/numbers.h"
#include "agent/sleds/patch.h"

/* A program written for clang 19's runtime may index an array by id, and has never seen the ids of
 * a library's functions. So it gets none, unless it shows that it knows of objects. */
static _Atomic bool are_libraries_revealed;

static _Atomic bool has_caught_up;

/* The profiler does this if it is on. */
static void keep_lock_across_fork(void) {
  static atomic_flag was_tried = ATOMIC_FLAG_INIT;
  if (xa_sleds_are_configured() || atomic_flag_test_and_set(&was_tried)) return;
  pthread_atfork(xa_sleds_lock, xa_sleds_unlock, xa_sleds_unlock);
}

/* Catches up with the loader and takes the sleds' lock. False in a handler that has interrupted
 * such work, and in a copy of the agent that leaves the sleds to another. */
static bool enter(int *saved_errno) {
  if (xa_sleds_lock_is_mine()) return false;
  xa_runtime_start();
  if (xa_copies_other_table()) return false;
  *saved_errno = errno;
  xa_guard_enter();
  xa_arch_start();
  keep_lock_across_fork();
  xa_sleds_refresh(NULL);
  xa_sleds_lock();
  has_caught_up = true;
  return true;
}

static void leave(int saved_errno) {
  xa_sleds_unlock();
  xa_guard_leave();
  errno = saved_errno;
}

static void catch_up(void) {
  int saved_errno;
  if (enter(&saved_errno)) leave(saved_errno);
}

size_t xa_xray_object_count(void) {
  catch_up();
  return xa_numbers_end();
}

bool xa_xray_prepare(void) {
  return xa_xray_object_count() > 0;
}

void xa_xray_reveal_libraries(void) {
  XA_POKE(are_libraries_revealed, true);
}

static bool has_function(const struct xa_object *object, int32_t function) {
  return function >= 1 && (uint32_t)function <= object->function_count;
}

static bool is_in_all(const struct xa_object *object) {
  return object->number == 0 || object->has_announced_itself || XA_PEEK(are_libraries_revealed);
}

/* Visits the chosen functions, and returns for how many `visit` was true. */
static size_t count_chosen(int32_t wanted, int32_t function, bool (*visit)(uint32_t id)) {
  size_t count = 0;
  for (int32_t number = 0; (size_t)number < xa_numbers_end(); number++) {
    const struct xa_object *object = xa_number_owner(number);
    if (!object || !(wanted == XA_XRAY_ALL ? is_in_all(object) : number == wanted)) continue;
    if (function == XA_XRAY_ALL) {
      for (uint32_t i = 0; i < object->function_count; i++) {
        count += visit(object->first_function + i);
      }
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
  int saved_errno;
  if (!enter(&saved_errno)) {
    return xa_sleds_lock_is_mine() ? XA_XRAY_ONGOING : XA_XRAY_NOT_INITIALIZED;
  }
  bool exists = count_chosen(object, function, is_patched ? patch : unpatch) > 0;
  xa_sleds_commit();
  bool is_done = is_patched ? count_chosen(object, function, xa_patch_is_hooked) > 0 : exists;
  leave(saved_errno);
  if (is_done) return XA_XRAY_SUCCESS;
  return !exists && object == XA_XRAY_ALL ? XA_XRAY_NOT_INITIALIZED : XA_XRAY_FAILED;
}

int32_t xa_xray_register_library(const void *map, const void *map_end) {
  if (map == map_end) return XA_NO_OBJECT_NUMBER;
  int saved_errno = errno;
  xa_guard_enter();
  xa_sleds_register(map, map_end);
  xa_guard_leave();
  errno = saved_errno;
  if (!enter(&saved_errno)) return XA_NO_OBJECT_NUMBER;

  const struct xa_module *module = xa_module_at((uintptr_t)map);
  struct xa_object *object = xa_sleds_objects();
  while (object && !(object->sleds && object->module == module)) object = object->next;
  if (object) {
    object->has_announced_itself = true;
    xa_number_take(object);
  }
  int32_t number = object ? object->number : XA_NO_OBJECT_NUMBER;
  leave(saved_errno);
  return number;
}

/* Only the API forgets it. The profiler goes on until the loader's list shows that it has gone. */
bool xa_xray_deregister_library(int32_t number) {
  int saved_errno;
  if (number <= 0 || !enter(&saved_errno)) return false;
  const struct xa_object *object = xa_number_owner(number);
  if (object) {
    count_chosen(number, XA_XRAY_ALL, unpatch);
    xa_sleds_commit();
    xa_number_release(object);
  }
  leave(saved_errno);
  return object != NULL;
}

/* Libraries come late, but the executable is known after one look. */
static const struct xa_object *object_numbered(int32_t number) {
  if (!xa_number_owner(number) && (number > 0 || !has_caught_up)) catch_up();
  return xa_number_owner(number);
}

uintptr_t xa_xray_function_address(int32_t number, int32_t function) {
  const struct xa_object *object = object_numbered(number);
  if (!object || !has_function(object, function)) return 0;
  xa_frame frame = xa_function(object->first_function + (uint32_t)function - 1)->frame;
  return object->module->start + (uintptr_t)(frame & XA_FRAME_OFFSET_MASK);
}

size_t xa_xray_function_count(int32_t number) {
  const struct xa_object *object = object_numbered(number);
  return object ? object->function_count : 0;
}
