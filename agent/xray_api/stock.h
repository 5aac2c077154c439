/* Clang's own runtime, which -fxray-instrument on the link line puts in the executable. It sleeps
 * until the program calls it, and then writes over sleds without a look at what they hold. Before
 * it does, it asks libc's mprotect() for writable code: there we give way. */
#pragma once

#include <stdbool.h>

/* The first call reads all of the executable's constant data. Context: any. */
bool xa_xray_stock_is_linked(void);
