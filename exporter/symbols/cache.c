#include "exporter/symbols/cache.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "exporter/symbols/demangle.h"

/* With their indexes and spare capacity. */
enum { BYTES_AN_ADDRESS = 120, BYTES_A_LINE = 24, BYTES_A_FUNCTION = 48, BYTES_A_STRING = 32 };

const struct xa_cache_entry *xa_cache_find(const struct xa_symbol_cache *cache,
                                           struct xa_cache_key key) {
  uint32_t id = xa_pool_find(&cache->keys, &key, sizeof key);
  return id == 0 ? NULL : &cache->entries[id - 1];
}

static xa_string intern(struct xa_symbol_cache *cache, const char *text) {
  size_t count = cache->names->string_count;
  xa_string string = xa_profile_intern(cache->names, text);
  if (cache->names->string_count > count) cache->text_size += strlen(text) + BYTES_A_STRING;
  return string;
}

static xa_string intern_path(struct xa_symbol_cache *cache, const struct xa_source_frame *frame) {
  if (!frame->file) return 0;
  /* Reproducible builds give a relative folder, which libdw has already put into the path. */
  if (frame->file[0] == '/' || !frame->folder || frame->folder[0] != '/') {
    return intern(cache, frame->file);
  }
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", frame->folder, frame->file);
  return intern(cache, path);
}

static uint32_t add_function(struct xa_symbol_cache *cache, const struct xa_source_frame *frame) {
  char name[XA_LONGEST_DEMANGLED];
  struct xa_function function = {
      .name = intern(cache, xa_demangle(frame->symbol, XA_NAME_FULL, name)),
      .system_name = intern(cache, frame->symbol),
      .filename = intern_path(cache, frame),
      .start_line = frame->start_line,
  };
  return cache->names->ran_out_of_memory ? 0 : xa_profile_add_function(cache->names, &function);
}

void xa_cache_put(struct xa_symbol_cache *cache, struct xa_cache_key key,
                  struct xa_cache_entry entry, const struct xa_source_frame *frames, size_t count) {
  if (!cache->names) cache->names = xa_profile_new();
  if (!cache->names) return;
  cache->names->ran_out_of_memory = false;
  struct xa_line lines[XA_MOST_INLINED];
  for (size_t i = 0; i < count; i++) {
    lines[i] = (struct xa_line){add_function(cache, &frames[i]), frames[i].line};
  }
  entry.location = xa_profile_add_location(cache->names, 0, 0, lines, count);
  if (entry.location == 0) return;
  if (!XA_RESERVE(cache->entries, cache->entry_capacity, xa_pool_count(&cache->keys) + 1)) return;
  uint32_t id = xa_pool_add(&cache->keys, &key, sizeof key);
  if (id != 0) cache->entries[id - 1] = entry;
}

size_t xa_cache_size(const struct xa_symbol_cache *cache) {
  if (!cache->names) return 0;
  return (xa_pool_count(&cache->keys) * BYTES_AN_ADDRESS) +
         (cache->names->line_count * BYTES_A_LINE) +
         (cache->names->function_count * BYTES_A_FUNCTION) + cache->text_size;
}

void xa_cache_clear(struct xa_symbol_cache *cache) {
  xa_profile_free(cache->names);
  xa_pool_free(&cache->keys);
  xa_free(cache->entries);
  *cache = (struct xa_symbol_cache){0};
}
