#pragma once

#include <stdint.h>

/* The instruction that a pc or a function pointer leads to. Context: any. */
uintptr_t xa_code_address(uintptr_t pc);
