/* Reads any valid pprof, gzipped or not. In the result every id is in range, equal samples are
 * merged, and ids are renumbered. Input is not trusted: time and memory are linear in its
 * uncompressed size, which is limited. */
#pragma once

#include <stddef.h>

#include "exporter/profile/profile.h"

/* The most that a profile may hold, compressed or not. */
#define XA_PPROF_SIZE_LIMIT ((size_t)128 << 20)

/* Why a profile was refused: a phrase to follow "FILE: ". It quotes nothing from the input. */
struct xa_pprof_error {
  char text[128];
};

/* Each returns a profile for xa_profile_free(), or NULL and the reason in `error`. */
struct xa_profile *xa_pprof_decode(const void *bytes, size_t size, struct xa_pprof_error *error);
struct xa_profile *xa_pprof_read_file(const char *path, struct xa_pprof_error *error);

/* The same with a limit of the caller's choosing, in bytes. */
struct xa_profile *xa_pprof_decode_within(const void *bytes, size_t size, size_t limit,
                                          struct xa_pprof_error *error);
