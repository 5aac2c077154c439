/* The sleds' objects as Clang's XRay API sees them: by number, with functions numbered from 1. It
 * works whether or not the profiler is on. Context: not a signal handler, but a question
 * about an object that is known takes no lock and may come from anywhere. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/xray_api/interface.h"

#define XA_XRAY_ALL (-1)

/* Catches up with the loader; false if no module has sleds. */
bool xa_xray_prepare(void);

/* From now on XA_XRAY_ALL objects includes libraries that did not register themselves. */
void xa_xray_reveal_libraries(void);

/* Returns the object's number, or -1. */
int32_t xa_xray_register_library(const void *map, const void *map_end);
bool xa_xray_deregister_library(int32_t object);

/* Either number may be XA_XRAY_ALL. */
enum xa_xray_status xa_xray_set_patched(int32_t object, int32_t function, bool is_patched);

/* All give 0 for what does not exist. */
uintptr_t xa_xray_function_address(int32_t object, int32_t function);
size_t xa_xray_function_count(int32_t object);
size_t xa_xray_object_count(void);
