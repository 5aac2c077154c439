#include "exporter/pprof/gzip.h"

#include <limits.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"

enum {
  BLOCK_SIZE = 16 * 1024,
  GZIP_WINDOW_BITS = MAX_WBITS + 16, /* The 16 selects gzip's framing. */
  MEMORY_LEVEL = 8,
};

struct xa_gzip_writer {
  z_stream zlib;
  struct xa_buffer *out;
  size_t pending_size;
  unsigned char pending[BLOCK_SIZE]; /* Writes are a few bytes each: too small for deflate(). */
  unsigned char compressed[BLOCK_SIZE];
};

static void *allocate(void *unused, unsigned count, unsigned size) {
  (void)unused;
  return xa_alloc((size_t)count * size);
}

static void release(void *unused, void *block) {
  (void)unused;
  xa_free(block);
}

struct xa_gzip_writer *xa_gzip_open(struct xa_buffer *out) {
  struct xa_gzip_writer *writer = xa_alloc(sizeof *writer);
  if (!writer) return NULL;
  writer->out = out;
  writer->zlib = (z_stream){.zalloc = allocate, .zfree = release};
  /* The fastest level: this runs on the host's CPU. */
  if (deflateInit2(&writer->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) == Z_OK) {
    return writer;
  }
  xa_free(writer);
  return NULL;
}

static bool compress_pending(struct xa_gzip_writer *writer, int flush) {
  z_stream *zlib = &writer->zlib;
  zlib->next_in = writer->pending;
  zlib->avail_in = (unsigned)writer->pending_size;
  writer->pending_size = 0;
  do {
    zlib->next_out = writer->compressed;
    zlib->avail_out = BLOCK_SIZE;
    if (deflate(zlib, flush) == Z_STREAM_ERROR) return false;
    if (!xa_buffer_append(writer->out, writer->compressed, BLOCK_SIZE - zlib->avail_out)) {
      return false;
    }
  } while (zlib->avail_out == 0);
  return true;
}

bool xa_gzip_write(struct xa_gzip_writer *writer, const void *bytes, size_t size) {
  for (const char *next = bytes; size > 0;) {
    size_t part = XA_MIN(size, BLOCK_SIZE - writer->pending_size);
    memcpy(writer->pending + writer->pending_size, next, part);
    writer->pending_size += part;
    next += part;
    size -= part;
    if (writer->pending_size == BLOCK_SIZE && !compress_pending(writer, Z_NO_FLUSH)) return false;
  }
  return true;
}

bool xa_gzip_close(struct xa_gzip_writer *writer) {
  bool finished = compress_pending(writer, Z_FINISH);
  deflateEnd(&writer->zlib);
  xa_free(writer);
  return finished;
}

bool xa_is_gzip(const void *bytes, size_t size) {
  return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

static enum xa_gunzip_result inflate_members(z_stream *zlib, size_t limit, struct xa_buffer *out) {
  for (;;) {
    unsigned char block[BLOCK_SIZE];
    zlib->next_out = block;
    zlib->avail_out = sizeof block;
    int status = inflate(zlib, Z_NO_FLUSH);
    size_t size = sizeof block - zlib->avail_out;
    if (out->size + size > limit) return XA_GUNZIP_TOO_LARGE;
    if (status == Z_MEM_ERROR || !xa_buffer_append(out, block, size)) return XA_GUNZIP_NO_MEMORY;
    if (status == Z_BUF_ERROR) return XA_GUNZIP_TRUNCATED;
    if (status == Z_STREAM_END && zlib->avail_in == 0) return XA_GUNZIP_DONE;
    if (status == Z_STREAM_END) status = inflateReset(zlib);
    if (status != Z_OK) return XA_GUNZIP_CORRUPT;
  }
}

enum xa_gunzip_result xa_gunzip(const void *bytes, size_t size, size_t limit,
                                struct xa_buffer *out) {
  if (size > INT_MAX) return XA_GUNZIP_TOO_LARGE;
  z_stream zlib = {
      .next_in = bytes, .avail_in = (unsigned)size, .zalloc = allocate, .zfree = release};
  if (inflateInit2(&zlib, GZIP_WINDOW_BITS) != Z_OK) return XA_GUNZIP_NO_MEMORY;
  enum xa_gunzip_result result = inflate_members(&zlib, limit, out);
  inflateEnd(&zlib);
  return result;
}
