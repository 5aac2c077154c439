/* Unwinds from inside an XRay handler, at a function's entry and at its exit: by backtrace(), by an
 * exception, and by allocating, which the agent samples. */
#include <dlfcn.h>
#include <execinfo.h>

#include <cstring>

#include "tests/arm/programs/sleds.h"

enum { ENTRY, EXIT, DEEPEST = 32 };

static volatile int sink, throws_at = -1;
static void *volatile block;

BYSTANDER static void helper() {
  if (sink < 0) throw 0;
}
static void (*volatile helper_pointer)() = helper;

extern "C" SUBJECT int host_subject(int value) {
  int kept = sink;
  helper_pointer();
  return value + kept;
}

/* What it keeps in registers must survive the exception. */
extern "C" BYSTANDER int host_caller() {
  volatile int source = 7;
  int a = source, b = source, c = source;
  try {
    sink = host_subject(0);
  } catch (int kind) {
    printf("caught %d\n", kind);
  }
  source = a, source += b, source += c;
  return source;
}

extern "C" BYSTANDER void handler(int32_t, int kind) {
  if (kind == throws_at) throw kind;
  if (throws_at >= 0) return;
  block = malloc(1000 + kind);
  void *frames[DEEPEST];
  int count = backtrace(frames, DEEPEST);
  printf("event %d:", kind);
  for (int i = 0; i < count; i++) {
    Dl_info place;
    if (!dladdr(frames[i], &place) || !place.dli_sname) continue;
    if (strstr(place.dli_sname, "host_") || strcmp(place.dli_sname, "main") == 0) {
      printf(" %s", place.dli_sname);
    }
  }
  printf("\n");
}

BYSTANDER int main() {
  __xray_set_handler(handler);
  __xray_patch();
  for (int kind = -1; kind <= EXIT; kind++) {
    throws_at = kind;
    CHECK(host_caller() == 21);
  }
  return 0;
}
