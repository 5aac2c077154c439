/* Profiles are stored as they arrived: gzip, zstd or not compressed, told apart by their first
 * bytes. */
#pragma once

#include "base/buffer.h"
#include "exporter/profile/profile.h"
#include "sidecar/fault/fault.h"

enum { XA_LARGEST_PROFILE = 32 << 20 /* Unpacked. */ };

/* A profile for xa_profile_free(), or NULL. */
struct xa_profile *xa_unpack_profile(const void *bytes, size_t size, struct xa_fault *fault);

/* Makes the content gzip, which is what pprof's readers take, without decoding it. */
bool xa_repack_as_gzip(struct xa_buffer *content, struct xa_fault *fault);
