/* Tells one version of a file from another without reading it. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/hash.h"

/* Changes when the file is replaced or written. Never 0. Context: any. */
static inline uint64_t xa_file_stamp(const struct stat *status) {
  uint64_t words[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                      (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};
  return xa_hash_bytes(0, words, sizeof words) | 1;
}
