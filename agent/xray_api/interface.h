/* Clang's xray_interface.h, as of clang 20. That header is C++ up to clang 21, so the functions are
 * declared here for C; its enumerations are ints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/xray_api/handlers.h"

enum xa_xray_status { XA_XRAY_NOT_INITIALIZED, XA_XRAY_SUCCESS, XA_XRAY_ONGOING, XA_XRAY_FAILED };

XA_EXPORT void __xray_init(void);

XA_EXPORT int __xray_set_handler(xa_xray_handler *handler);
XA_EXPORT int __xray_remove_handler(void);
XA_EXPORT int __xray_set_handler_arg1(xa_xray_argument_handler *handler);
XA_EXPORT int __xray_remove_handler_arg1(void);
XA_EXPORT int __xray_set_customevent_handler(xa_xray_custom_handler *handler);
XA_EXPORT int __xray_remove_customevent_handler(void);
XA_EXPORT int __xray_set_typedevent_handler(xa_xray_typed_handler *handler);
XA_EXPORT int __xray_remove_typedevent_handler(void);
XA_EXPORT uint16_t __xray_register_event_type(const char *name);

XA_EXPORT enum xa_xray_status __xray_patch(void);
XA_EXPORT enum xa_xray_status __xray_unpatch(void);
XA_EXPORT enum xa_xray_status __xray_patch_function(int32_t id);
XA_EXPORT enum xa_xray_status __xray_unpatch_function(int32_t id);
XA_EXPORT uintptr_t __xray_function_address(int32_t id);
XA_EXPORT size_t __xray_max_function_id(void);

XA_EXPORT size_t __xray_num_objects(void);
XA_EXPORT enum xa_xray_status __xray_patch_object(int32_t object);
XA_EXPORT enum xa_xray_status __xray_unpatch_object(int32_t object);
XA_EXPORT enum xa_xray_status __xray_patch_function_in_object(int32_t function, int32_t object);
XA_EXPORT enum xa_xray_status __xray_unpatch_function_in_object(int32_t function, int32_t object);
XA_EXPORT uintptr_t __xray_function_address_in_object(int32_t function, int32_t object);
XA_EXPORT size_t __xray_max_function_id_in_object(int32_t object);
XA_EXPORT int32_t __xray_pack_id(int32_t function, int32_t object);
XA_EXPORT int32_t __xray_unpack_function_id(int32_t id);
XA_EXPORT int32_t __xray_unpack_object_id(int32_t id);

/* Called by a library built with -fxray-shared. The first also passes an index and trampolines,
 * which we have no use for. */
XA_EXPORT int32_t __xray_register_dso(const void *map, const void *map_end);
XA_EXPORT bool __xray_deregister_dso(int32_t object);
