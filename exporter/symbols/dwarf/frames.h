/* Reads the source position of one address from libdw's entries. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "exporter/symbols/dwarf/libdw.h"
#include "exporter/symbols/dwarf/source.h"

/* Where a function is defined. */
struct xa_source_frame xa_dwarf_definition(Dwarf_Die *unit, Dwarf_Die *function);

/* Writes the functions that run at `address`, innermost first, and returns how many: at least one.
 * `function` is NULL where the unit has only a line table, as for assembly. */
size_t xa_dwarf_frames(Dwarf_Die *unit, Dwarf_Die *function, uint64_t address,
                       struct xa_source_frame frames[XA_MOST_INLINED]);
