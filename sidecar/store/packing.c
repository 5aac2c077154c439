#include "sidecar/store/packing.h"

#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "exporter/pprof/decode.h"
#include "exporter/pprof/gzip.h"

enum { LARGEST_WINDOW_LOG = 25 };

static bool is_zstd(const void *bytes, size_t size) {
  return size >= 4 && memcmp(bytes, "\x28\xb5\x2f\xfd", 4) == 0;
}

static bool fail_for_size(struct xa_fault *fault) {
  return xa_fail(fault, XA_TOO_LARGE, "it unpacks to more than %d MiB", XA_LARGEST_PROFILE >> 20);
}

static bool read_frames(ZSTD_DCtx *stream, ZSTD_inBuffer *in, struct xa_buffer *out,
                        struct xa_fault *fault) {
  for (;;) {
    char chunk[32 * 1024];
    ZSTD_outBuffer piece = {.dst = chunk, .size = sizeof chunk};
    size_t wanted = ZSTD_decompressStream(stream, &piece, in);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation) return xa_fail_for_memory(fault);
    if (ZSTD_isError(wanted)) {
      return xa_fail(fault, XA_BAD_REQUEST, "its zstd is bad: %s", ZSTD_getErrorName(wanted));
    }
    if (piece.pos > XA_LARGEST_PROFILE - out->size) return fail_for_size(fault);
    if (!xa_buffer_append(out, chunk, piece.pos)) return xa_fail_for_memory(fault);
    if (in->pos < in->size) continue;
    if (wanted == 0) return true;
    if (piece.pos < piece.size) return xa_fail(fault, XA_BAD_REQUEST, "its zstd is cut short");
  }
}

static bool unzstd(const void *bytes, size_t size, struct xa_buffer *out, struct xa_fault *fault) {
  ZSTD_DCtx *stream = ZSTD_createDCtx();
  if (!stream) return xa_fail_for_memory(fault);
  ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
  bool ok = read_frames(stream, &(ZSTD_inBuffer){.src = bytes, .size = size}, out, fault);
  ZSTD_freeDCtx(stream);
  return ok;
}

static bool gunzip(const void *bytes, size_t size, struct xa_buffer *out, struct xa_fault *fault) {
  switch (xa_gunzip(bytes, size, XA_LARGEST_PROFILE, out)) {
    case XA_GUNZIP_DONE:
      return true;
    case XA_GUNZIP_TRUNCATED:
      return xa_fail(fault, XA_BAD_REQUEST, "its gzip is cut short");
    case XA_GUNZIP_TOO_LARGE:
      return fail_for_size(fault);
    case XA_GUNZIP_NO_MEMORY:
      return xa_fail_for_memory(fault);
    default:
      return xa_fail(fault, XA_BAD_REQUEST, "its gzip is corrupt");
  }
}

static struct xa_profile *decode(const void *bytes, size_t size, struct xa_fault *fault) {
  if (xa_is_gzip(bytes, size)) {
    xa_fail(fault, XA_BAD_REQUEST, "it is compressed twice");
    return NULL;
  }
  struct xa_pprof_error error;
  struct xa_profile *profile = xa_pprof_decode_within(bytes, size, XA_LARGEST_PROFILE, &error);
  if (profile) return profile;
  if (strstr(error.text, "memory")) {
    xa_fail_for_memory(fault);
  } else {
    xa_fail(fault, XA_BAD_REQUEST, "%s", error.text);
  }
  return NULL;
}

struct xa_profile *xa_unpack_profile(const void *bytes, size_t size, struct xa_fault *fault) {
  struct xa_profile *profile = NULL;
  struct xa_buffer plain = {0};
  if (!is_zstd(bytes, size) && !xa_is_gzip(bytes, size)) {
    profile = decode(bytes, size, fault);
  } else if ((is_zstd(bytes, size) ? unzstd : gunzip)(bytes, size, &plain, fault)) {
    profile = decode(plain.data, plain.size, fault);
  }
  xa_buffer_free(&plain);
  return profile;
}

bool xa_repack_as_gzip(struct xa_buffer *content, struct xa_fault *fault) {
  if (xa_is_gzip(content->data, content->size)) return true;
  struct xa_buffer plain = {0};
  bool ok = true;
  if (is_zstd(content->data, content->size)) {
    ok = unzstd(content->data, content->size, &plain, fault);
    xa_buffer_free(content);
  } else {
    plain = *content;
    *content = (struct xa_buffer){0};
  }
  if (ok) {
    struct xa_gzip_writer *writer = xa_gzip_open(content);
    if (writer) xa_gzip_write(writer, plain.data, plain.size);
    ok = (writer && xa_gzip_close(writer)) || xa_fail_for_memory(fault);
  }
  xa_buffer_free(&plain);
  return ok;
}
