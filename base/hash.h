/* Hashes for in-memory tables. Not stable across releases, and not cryptographic. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t xa_hash_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  hash = (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93);
  return hash ^ (hash >> 32);
}

static inline uint64_t xa_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  const unsigned char *next = bytes;
  uint64_t word;
  for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
    memcpy(&word, next, sizeof word);
    hash = xa_hash_mix(hash, word);
  }
  for (word = size + 1; size > 0; size--) word = word << 8 | *next++;
  return xa_hash_mix(hash, word);
}
