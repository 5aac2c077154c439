/* A module of one segment, which begins with its unwind index: for tests and fuzzers. */
#pragma once

#include "agent/modules/modules.h"

struct xa_fake_module {
  struct xa_module module;
  ElfW(Phdr) segments[2];
};

static inline const struct xa_module *xa_fake_module(struct xa_fake_module *fake, const void *bytes,
                                                     size_t size, uint32_t index_type,
                                                     size_t index_size) {
  fake->segments[0] = (ElfW(Phdr)){.p_type = PT_LOAD, .p_flags = PF_R, .p_memsz = size};
  fake->segments[1] = (ElfW(Phdr)){.p_type = index_type, .p_memsz = index_size};
  fake->module =
      (struct xa_module){.bias = (uintptr_t)bytes, .segments = fake->segments, .segment_count = 2};
  return &fake->module;
}
