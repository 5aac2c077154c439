/* A window like a large C++ service's: every sample type, deep stacks and long names. */
#pragma once

#include "base/buffer.h"

/* Appends a gzipped pprof of about `size` bytes, and no less. Returns its number of samples. */
size_t make_window(size_t size, struct xa_buffer *gzipped);
