#include "exporter/symbols/symbolizer.h"

#include "base/memory.h"
#include "exporter/profile/copy.h"
#include "exporter/symbols/files.h"
#include "exporter/symbols/match.h"

enum {
  BATCH_SIZE = 16 * 1024,
  CACHE_SHARE = 8, /* Of the memory limit. */
  LARGEST_CACHE = 64 << 20,
};

struct batch {
  struct xa_symbolizer *symbolizer;
  const struct xa_symbol_job *job;
  const struct xa_place *places;
  size_t count;
};

struct tally {
  size_t named, lost;
  bool has_all_symbols, has_lines;
};

static struct xa_cache_key key_of(const struct batch *batch, size_t i) {
  const struct xa_place *place = &batch->places[i];
  return (struct xa_cache_key){.address = place->address - batch->job->loaded->bias,
                               .module = batch->job->module,
                               .is_function = place->is_function};
}

static bool is_settled(const struct batch *batch, size_t i) {
  const struct xa_cache_entry *entry = xa_cache_find(&batch->symbolizer->cache, key_of(batch, i));
  return entry && entry->is_final;
}

static void learn_places(const struct batch *batch, const struct xa_symbol_files *files,
                         const struct xa_match *matches) {
  for (size_t i = 0; i < batch->count; i++) {
    if (is_settled(batch, i)) continue;
    char symbol[XA_ELF_LONGEST_NAME];
    struct xa_source_frame frame = {.symbol = symbol};
    if (matches[i].found && !xa_elf_function_name(files->symbols, &matches[i].function, symbol))
      continue;
    struct xa_cache_entry entry = {.is_final = true, .has_all_symbols = files->has_all_symbols};
    xa_cache_put(&batch->symbolizer->cache, key_of(batch, i), entry, &frame, matches[i].found);
  }
}

static void learn_batch(const struct batch *batch) {
  struct xa_symbol_files files;
  if (!xa_symbol_files_open(&files, batch->job->loaded, batch->symbolizer->debug_root)) return;
  struct xa_match *matches = xa_alloc(batch->count * sizeof *matches);
  if (matches) {
    for (size_t i = 0; i < batch->count; i++) matches[i].address = key_of(batch, i).address;
    if (xa_match_symbols(files.symbols, matches, batch->count))
      learn_places(batch, &files, matches);
  }
  if (!xa_symbol_files_are_unchanged(&files)) xa_cache_clear(&batch->symbolizer->cache);
  xa_free(matches);
  xa_symbol_files_close(&files);
}

static bool name_place(const struct batch *batch, size_t i, struct xa_copier *copier,
                       struct tally *tally) {
  const struct xa_symbol_cache *cache = &batch->symbolizer->cache;
  const struct xa_cache_entry *entry = xa_cache_find(cache, key_of(batch, i));
  if (!entry) return false;
  const struct xa_location *known = &cache->names->locations[entry->location - 1];
  struct xa_line lines[XA_MOST_INLINED];
  for (size_t depth = 0; depth < known->line_count; depth++) {
    struct xa_line line = cache->names->lines[known->first_line + depth];
    lines[depth] = (struct xa_line){xa_copy_function(copier, line.function), line.line};
    tally->has_lines = tally->has_lines || line.line != 0;
  }
  if (!xa_profile_name_location(batch->job->profile, batch->places[i].location, lines,
                                known->line_count)) {
    return false;
  }
  tally->named += known->line_count > 0;
  tally->has_all_symbols = tally->has_all_symbols || entry->has_all_symbols;
  return true;
}

static void name_batch(const struct batch *batch, struct tally *tally) {
  struct xa_symbol_cache *cache = &batch->symbolizer->cache;
  size_t settled = 0;
  while (settled < batch->count && is_settled(batch, settled)) settled++;
  if (settled < batch->count) learn_batch(batch);

  struct xa_copier *copier = cache->names ? xa_copier_new(batch->job->profile, cache->names) : NULL;
  for (size_t i = 0; i < batch->count; i++) {
    tally->lost += !copier || !name_place(batch, i, copier, tally);
  }
  xa_copier_free(copier);
  if (xa_cache_size(cache) > XA_MIN(xa_memory_limit() / CACHE_SHARE, LARGEST_CACHE)) {
    xa_cache_clear(cache);
  }
}

/* Any of these flags stops pprof from symbolizing the mapping itself, so stripped code has none. */
static void describe_mapping(const struct xa_symbol_job *job, const struct tally *tally) {
  if (job->mapping == 0) return;
  struct xa_mapping *mapping = &job->profile->mappings[job->mapping - 1];
  mapping->has_functions =
      tally->lost == 0 && (tally->has_all_symbols || tally->named == job->place_count);
  bool has_source = mapping->has_functions && tally->has_lines;
  mapping->has_filenames = has_source;
  mapping->has_line_numbers = has_source;
  mapping->has_inline_frames = has_source;
}

size_t xa_symbolize(struct xa_symbolizer *symbolizer, const struct xa_symbol_job *job) {
  for (size_t i = 0; i < job->place_count; i++) {
    job->profile->locations[job->places[i].location - 1].mapping = job->mapping;
  }
  struct tally tally = {0};
  for (size_t done = 0; done < job->place_count; done += BATCH_SIZE) {
    struct batch batch = {symbolizer, job, job->places + done,
                          XA_MIN(job->place_count - done, BATCH_SIZE)};
    name_batch(&batch, &tally);
  }
  describe_mapping(job, &tally);
  return tally.lost;
}
