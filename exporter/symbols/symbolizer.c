#include "exporter/symbols/symbolizer.h"

#include "base/memory.h"
#include "exporter/profile/copy.h"
#include "exporter/symbols/dwarf/dwarf.h"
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

struct lesson {
  struct xa_symbol_cache *cache;
  uint32_t module;
  struct xa_symbol_files files;
  bool is_final;
};

/* The symbol table names the outermost function, so that its name is the same with and without
 * DWARF. */
static void remember(void *context, const struct xa_match *match, struct xa_source_frame *frames,
                     size_t count) {
  struct lesson *lesson = context;
  char symbol[XA_ELF_LONGEST_NAME];
  const char **outermost = &frames[count - 1].symbol;
  const char *from_dwarf = *outermost;
  if (match->found && xa_elf_function_name(lesson->files.symbols, &match->function, symbol)) {
    *outermost = symbol;
  }
  struct xa_cache_key key = {match->address, lesson->module, match->is_function};
  struct xa_cache_entry entry = {.is_final = lesson->is_final,
                                 .has_all_symbols = lesson->files.has_all_symbols};
  xa_cache_put(lesson->cache, key, entry, frames, *outermost ? count : 0);
  *outermost = from_dwarf;
}

static void learn_matches(const struct batch *batch, struct lesson *lesson,
                          struct xa_match *matches, size_t count) {
  if (!xa_match_symbols(lesson->files.symbols, matches, count)) return;
  if (lesson->files.dwarf) {
    struct xa_dwarf_query query = {
        .elf = lesson->files.dwarf,
        .path = batch->job->loaded->path,
        .debug_root = batch->symbolizer->debug_root,
        .is_library = !batch->job->loaded->is_executable,
        .matches = matches,
        .match_count = count,
        .deadline_ns = batch->job->dwarf_deadline_ns,
        .describe = remember,
        .context = lesson,
    };
    lesson->is_final = xa_dwarf_search(&query);
  }
  for (size_t i = 0; i < count; i++) {
    if (!matches[i].is_described) remember(lesson, &matches[i], &(struct xa_source_frame){0}, 1);
  }
}

static void learn_batch(const struct batch *batch) {
  struct lesson lesson = {
      .cache = &batch->symbolizer->cache, .module = batch->job->module, .is_final = true};
  struct xa_match *matches = xa_alloc(batch->count * sizeof *matches);
  size_t count = 0;
  for (size_t i = 0; matches && i < batch->count; i++) {
    if (is_settled(batch, i)) continue;
    struct xa_cache_key key = key_of(batch, i);
    matches[count++] = (struct xa_match){.address = key.address, .is_function = key.is_function};
  }
  if (count > 0 &&
      xa_symbol_files_open(&lesson.files, batch->job->loaded, batch->symbolizer->debug_root)) {
    learn_matches(batch, &lesson, matches, count);
    if (!xa_symbol_files_are_unchanged(&lesson.files)) xa_cache_clear(lesson.cache);
    xa_symbol_files_close(&lesson.files);
  }
  xa_free(matches);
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
  learn_batch(batch);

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
