/* What only a module's file can tell. Each function fails rather than read a file that is not the
 * one that was loaded. Context: wherever files may be opened and malloc may be called. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/modules/modules.h"
#include "exporter/elf/loaded.h"

struct xa_loaded xa_module_as_loaded(const struct xa_module *module);

/* Gives the run-time address and size of a section that is loaded; a size of 0 if there is no such
 * section. False if the file cannot be read. */
bool xa_module_find_section(const struct xa_module *module, const char *name, uintptr_t *address,
                            size_t *size);

/* `name` is as in profiles, "ns::f(int)", and `bare_name` is "ns::f". Both last for the call. */
typedef void xa_module_function_visitor(void *context, uintptr_t address, const char *name,
                                        const char *bare_name);

/* Visits each function symbol, aliases too, with its run-time address. Reads no DWARF. */
bool xa_module_each_function(const struct xa_module *module, xa_module_function_visitor *visit,
                             void *context);
