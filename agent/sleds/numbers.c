#include "agent/sleds/numbers.h"

/* The API packs a number into 8 bits. */
enum { NUMBERS = 256 };

static _Atomic(struct xa_object *) owners[NUMBERS];
static _Atomic size_t end;

static int free_library_number(void) {
  static int last;
  for (int tries = 1; tries < NUMBERS; tries++) {
    last = last % (NUMBERS - 1) + 1;
    if (!owners[last]) return last;
  }
  return XA_NO_OBJECT_NUMBER;
}

void xa_number_take(struct xa_object *object) {
  if (xa_number_owner(object->number) == object) return;
  int number = object->module->id == XA_EXECUTABLE_ID ? 0 : free_library_number();
  object->number = number;
  if (number == XA_NO_OBJECT_NUMBER) return;
  owners[number] = object;
  if (end <= (size_t)number) end = (size_t)number + 1;
}

/* The object remembers the number, for the events that are still on their way. */
void xa_number_release(const struct xa_object *object) {
  if (xa_number_owner(object->number) == object) owners[object->number] = NULL;
}

struct xa_object *xa_number_owner(int32_t number) {
  return number >= 0 && number < NUMBERS ? owners[number] : NULL;
}

size_t xa_numbers_end(void) {
  return end;
}
