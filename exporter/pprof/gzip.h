/* The gzip layer of a pprof file, with zlib's memory under our limit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

struct xa_gzip_writer;

/* Compresses onto the end of `out`. NULL or false means that memory ran out. */
struct xa_gzip_writer *xa_gzip_open(struct xa_buffer *out);
bool xa_gzip_write(struct xa_gzip_writer *writer, const void *bytes, size_t size);

/* Ends the stream and frees the writer; false if any write failed. */
bool xa_gzip_close(struct xa_gzip_writer *writer);

enum xa_gunzip_result {
  XA_GUNZIP_DONE,
  XA_GUNZIP_TRUNCATED,
  XA_GUNZIP_CORRUPT,
  XA_GUNZIP_TOO_LARGE,
  XA_GUNZIP_NO_MEMORY,
};

bool xa_is_gzip(const void *bytes, size_t size);

/* Appends the contents of all members to `out`, which never grows beyond `limit` bytes. */
enum xa_gunzip_result xa_gunzip(const void *bytes, size_t size, size_t limit,
                                struct xa_buffer *out);
