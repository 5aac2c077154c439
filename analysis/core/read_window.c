/* Whose window a profile is, whether it is wanted, and the health in its comments. */
#include <stdlib.h>
#include <string.h>

#include "analysis/core/reading.h"
#include "exporter/profile/names.h"

static const char *known(const struct xa_profile *profile, const char *key, const char *outside) {
  const char *comment = xa_profile_find_comment(profile, key);
  if (comment) return comment;
  return outside ? outside : "";
}

static struct xa_process identify(const struct xa_profile *profile,
                                  const struct xa_profile_origin *origin) {
  int64_t start_ns = XA_MAX(profile->time_ns, 0);
  return (struct xa_process){
      .service = known(profile, XA_KEY_SERVICE, origin->service),
      .version = known(profile, XA_KEY_VERSION, origin->version),
      .runtime_id = known(profile, XA_KEY_RUNTIME_ID, origin->runtime_id),
      .process_id = known(profile, XA_KEY_PROCESS_ID, origin->process_id),
      .start_ns = start_ns,
      .end_ns = xa_sum(start_ns, XA_MAX(profile->duration_ns, 0)),
  };
}

static bool matches(const char *wanted, const char *actual) {
  return !wanted || strcmp(wanted, actual) == 0;
}

static bool is_wanted(const struct xa_analysis_options *options, const struct xa_process *seen) {
  bool is_instant = seen->start_ns == seen->end_ns;
  return matches(options->service, seen->service) && matches(options->version, seen->version) &&
         (matches(options->process, seen->process_id) ||
          matches(options->process, seen->runtime_id)) &&
         (seen->end_ns > options->from_ns || (is_instant && seen->end_ns == options->from_ns)) &&
         (!options->to_ns || seen->start_ns < options->to_ns);
}

static const char *executable_of(const struct xa_profile *profile) {
  if (profile->mapping_count == 0) return "";
  return basename(xa_profile_text(profile, profile->mappings[0].filename));
}

static const char *name_of(struct xa_reading *reading, const struct xa_process *seen) {
  const char *program = *seen->service ? seen->service : executable_of(reading->profile);
  if (!*program) program = "unnamed";
  if (*seen->process_id) {
    return xa_keep_printf(reading->analysis, "%s, pid %s", program, seen->process_id);
  }
  return xa_keep_printf(reading->analysis, "%s%s%s", program, *seen->runtime_id ? ", " : "",
                        seen->runtime_id);
}

/* Profiles that name no process, such as Go's, are told apart by their executable at best. */
static struct xa_process_row *find_process(struct xa_reading *reading,
                                           const struct xa_process *seen) {
  struct xa_analysis *analysis = reading->analysis;
  bool is_named = *seen->runtime_id || *seen->process_id;
  const char *key[] = {
      xa_keep_text(analysis, seen->service),
      xa_keep_text(analysis, seen->runtime_id),
      xa_keep_text(analysis, seen->process_id),
      xa_keep_text(analysis, is_named ? "" : executable_of(reading->profile)),
  };
  struct xa_process_row *row =
      xa_rows_get(&analysis->processes, &analysis->arena, XA_KEY(key), sizeof *row);
  if (row && !row->process.name) {
    row->process = (struct xa_process){
        .service = key[0],
        .runtime_id = key[1],
        .process_id = key[2],
        .version = xa_keep_text(analysis, seen->version),
        .name = name_of(reading, seen),
        .start_ns = seen->start_ns,
    };
  }
  return row;
}

/* Only a dated window can be recognised again; undated ones each get a key of their own. */
static struct xa_window_row *find_window(struct xa_reading *reading) {
  struct xa_analysis *analysis = reading->analysis;
  const struct xa_profile *profile = reading->profile;
  const char *first_type =
      profile->sample_type_count ? xa_profile_text(profile, profile->sample_types[0].type) : "";
  uint64_t key[] = {
      (uintptr_t)reading->process, (uintptr_t)xa_keep_text(analysis, first_type),
      (uint64_t)profile->time_ns,  (uint64_t)profile->duration_ns,
      profile->sample_count,       profile->time_ns ? 0 : analysis->windows.count,
  };
  return xa_rows_get(&analysis->windows, &analysis->arena, XA_KEY(key),
                     sizeof(struct xa_window_row));
}

static void read_losses(struct xa_reading *reading) {
  struct xa_analysis *analysis = reading->analysis;
  size_t prefix = strlen(XA_KEY_LOST_PREFIX);
  for (size_t i = 0; i < reading->profile->comment_count; i++) {
    const char *comment = xa_profile_text(reading->profile, reading->profile->comments[i]);
    const char *equals = strchr(comment, '=');
    if (!equals || strncmp(comment, XA_KEY_LOST_PREFIX, prefix) != 0) continue;
    int64_t count = strtoll(equals + 1, NULL, 10);
    if (count <= 0) continue;
    const char *kind = comment + prefix;
    kind = xa_keep_printf(analysis, "%.*s", (int)(equals - kind), kind);
    struct xa_loss_row *loss =
        xa_rows_get(&analysis->losses, &analysis->arena, XA_KEY(kind), sizeof *loss);
    if (loss) *loss = (struct xa_loss_row){.kind = kind, .count = xa_sum(loss->count, count)};
  }
}

static double overhead_of(const struct xa_profile *profile) {
  const char *text = xa_profile_find_comment(profile, XA_KEY_OVERHEAD);
  double percent = text ? strtod(text, NULL) : -1;
  return percent >= 0 && percent <= 1e6 ? percent : -1;
}

enum xa_analysis_outcome xa_read_window(struct xa_reading *reading,
                                        const struct xa_profile_origin *origin) {
  const struct xa_profile *profile = reading->profile;
  struct xa_process seen = identify(profile, origin);
  if (!is_wanted(&reading->analysis->options, &seen)) return XA_PROFILE_FILTERED;
  reading->process = find_process(reading, &seen);
  reading->window = reading->process ? find_window(reading) : NULL;
  if (!reading->window) return XA_PROFILE_NO_MEMORY;
  if (reading->window->process) return XA_PROFILE_DUPLICATE;

  struct xa_process *process = &reading->process->process;
  process->start_ns = XA_MIN(process->start_ns, seen.start_ns);
  process->end_ns = XA_MAX(process->end_ns, seen.end_ns);
  process->window_count++;
  *reading->window = (struct xa_window_row){
      .process = process,
      .start_ns = seen.start_ns,
      .end_ns = seen.end_ns,
      .sequence = xa_comment_number(profile, XA_KEY_PROFILE_SEQ),
      .rss_bytes = xa_comment_number(profile, XA_KEY_RSS),
      .agent_memory_bytes = xa_comment_number(profile, XA_KEY_AGENT_MEMORY),
      .functions_timed = xa_comment_number(profile, XA_KEY_FUNCTIONS_TIMED),
      .functions_counted = xa_comment_number(profile, XA_KEY_FUNCTIONS_COUNTED),
      .functions_off = xa_comment_number(profile, XA_KEY_FUNCTIONS_OFF),
      .overhead_percent = overhead_of(profile),
  };
  read_losses(reading);
  return XA_PROFILE_TAKEN;
}
