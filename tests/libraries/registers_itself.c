/* Asks of the runtime what Clang's -fxray-shared adds to a library, without needing that Clang. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

extern const char __start_xray_instr_map[] __attribute__((visibility("hidden")));
extern const char __stop_xray_instr_map[] __attribute__((visibility("hidden")));

extern void *function_handler __asm__("_ZN6__xray19XRayPatchedFunctionE");
extern void *argument_handler __asm__("_ZN6__xray13XRayArgLoggerE");
extern void *custom_handler __asm__("_ZN6__xray22XRayPatchedCustomEventE");
extern void *typed_handler __asm__("_ZN6__xray21XRayPatchedTypedEventE");

struct trampolines {
  void *entry, *exit, *tail, *with_argument;
};

int32_t __xray_register_dso(const void *map, const void *map_end, const void *index,
                            const void *index_end, struct trampolines trampolines);
bool __xray_deregister_dso(int32_t object);

static int32_t object;

__attribute__((constructor(101), xray_never_instrument)) static void on_load(void) {
  struct trampolines unused = {&function_handler, &argument_handler, &custom_handler,
                               &typed_handler};
  object = __xray_register_dso(__start_xray_instr_map, __stop_xray_instr_map, NULL, NULL, unused);
  printf("registered as %d\n", object);
}

__attribute__((destructor(101), xray_never_instrument)) static void on_unload(void) {
  printf("deregistered: %d\n", __xray_deregister_dso(object));
}
