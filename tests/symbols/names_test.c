/* Loads builds of plugin.c into this process, and asks a window to name places in them. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/symbols/module_file.h"
#include "agent/window/window.h"
#include "base/memory.h"
#include "exporter/profile/profile.h"
#include "exporter/symbols/debug_file.h"
#include "exporter/symbols/dwarf/budget.h"
#include "exporter/symbols/symbolizer.h"
#include "tests/support/scratch.h"
#include "tests/symbols/sites.h"

TestSuite(names, .init = cr_redirect_stderr);

struct plugin {
  const char *folder, *path;
  void *handle;
  const struct xa_module *module;
  struct sites sites;
  xa_frame inlined_call, hidden_function;
};

/* Writes a new file, and so leaves alone any old one that is still mapped. */
static void install(const char *build, const char *path) {
  size_t size;
  const char *bytes = xt_read_file(xt_format("tests/symbols/%s", build), &size);
  unlink(path);
  FILE *file = fopen(path, "w");
  cr_assert_eq(fwrite(bytes, 1, size, file), size);
  fclose(file);
}

static struct plugin load(const char *build) {
  struct plugin plugin = {.folder = xt_temp_dir()};
  plugin.path = xt_format("%s/plugin.so", plugin.folder);
  install(build, plugin.path);
  plugin.handle = dlopen(plugin.path, RTLD_NOW);
  cr_assert(plugin.handle, "%s", dlerror());
  ((void (*)(struct sites *))dlsym(plugin.handle, "outer"))(&plugin.sites);
  plugin.module = xa_module_at((uintptr_t)plugin.sites.hidden_function);
  plugin.inlined_call = xa_frame_in(plugin.module, (uintptr_t)plugin.sites.inlined_call - 1);
  plugin.hidden_function = xa_frame_in(plugin.module, (uintptr_t)plugin.sites.hidden_function);
  return plugin;
}

struct answer {
  const char *text; /* "name:line ", innermost first. */
  const char *file, *lost;
  bool has_functions;
};

static struct answer read_answer(struct xa_profile *profile, uint32_t id) {
  const struct xa_location *location = &profile->locations[id - 1];
  const char *lost = xa_profile_find_comment(profile, "lost_names");
  struct answer answer = {.text = "",
                          .lost = xt_format("%s", lost ? lost : ""),
                          .has_functions = profile->mappings[location->mapping - 1].has_functions};
  for (size_t i = 0; i < location->line_count; i++) {
    const struct xa_line *line = &profile->lines[location->first_line + i];
    const struct xa_function *function = &profile->functions[line->function - 1];
    answer.text = xt_format("%s%s:%d ", answer.text, xa_profile_text(profile, function->name),
                            (int)line->line);
    answer.file = xt_format("%s", xa_profile_text(profile, function->filename));
  }
  xa_profile_free(profile);
  return answer;
}

static struct answer ask(uint32_t locate(struct xa_window *, xa_frame), xa_frame frame) {
  struct xa_window *window = xa_window_open();
  uint32_t location = locate(window, frame);
  return read_answer(xa_window_finish(window), location);
}

static const char *inlined_frames(const struct plugin *plugin) {
  return xt_format("inner:%d middle:%d outer:%d ", plugin->sites.inner_line,
                   plugin->sites.middle_line, plugin->sites.outer_line);
}

static void expect_full_names(const struct plugin *plugin) {
  struct answer call = ask(xa_window_instruction, plugin->inlined_call);
  cr_expect_str_eq(call.text, inlined_frames(plugin));
  cr_expect_str_eq(call.file, "/source/tests/symbols/plugin.c");
  cr_expect(call.has_functions);
  struct answer function = ask(xa_window_function, plugin->hidden_function);
  cr_expect_str_eq(function.text, xt_format("hidden_helper:%d ", plugin->sites.definition_line));
  cr_expect_str_eq(function.file, call.file);
}

static void expect_exported_names_only(const struct plugin *plugin) {
  cr_expect_str_eq(ask(xa_window_instruction, plugin->inlined_call).text, "outer:0 ");
  struct answer hidden = ask(xa_window_function, plugin->hidden_function);
  cr_expect_str_eq(hidden.text, "");
  cr_expect_str_eq(hidden.lost, "0");
  cr_expect_not(hidden.has_functions);
}

Test(names, dwarf_gives_lines_and_inlined_functions) {
  static const char *const builds[] = {"dwarf4.so", "dwarf5.so", "compressed.so", "no_id.so"};
  for (size_t i = 0; i < XA_LENGTH(builds); i++) {
    struct plugin plugin = load(builds[i]);
    expect_full_names(&plugin);
  }
}

Test(names, stripped_code_is_not_given_a_neighbours_name) {
  struct plugin plugin = load("dwarf5.stripped.so");
  expect_exported_names_only(&plugin);
}

Test(names, a_debug_link_is_followed) {
  static const char *const builds[] = {"dwarf5", "no_id"};
  for (size_t i = 0; i < XA_LENGTH(builds); i++) {
    struct plugin plugin = load(xt_format("%s.stripped.so", builds[i]));
    install(xt_format("%s.debug", builds[i]), xt_format("%s/%s.debug", plugin.folder, builds[i]));
    expect_full_names(&plugin);
  }
}

Test(names, the_debug_file_of_another_build_is_refused) {
  static const char *const builds[] = {"dwarf5", "no_id"};
  for (size_t i = 0; i < XA_LENGTH(builds); i++) {
    struct plugin plugin = load(xt_format("%s.stripped.so", builds[i]));
    install("renamed_no_id.so", xt_format("%s/%s.debug", plugin.folder, builds[i]));
    expect_exported_names_only(&plugin);
  }
}

Test(names, a_replaced_or_emptied_file_gives_no_names) {
  static const char *const swaps[][2] = {
      {"dwarf5.so", "renamed.so"}, {"no_id.so", "renamed_no_id.so"}, {"dwarf4.so", NULL}};
  for (size_t i = 0; i < XA_LENGTH(swaps); i++) {
    struct plugin plugin = load(swaps[i][0]);
    dlclose(plugin.handle);
    if (swaps[i][1]) install(swaps[i][1], plugin.path);
    if (!swaps[i][1]) cr_assert_eq(truncate(plugin.path, 0), 0);
    struct answer answer = ask(xa_window_function, plugin.hidden_function);
    cr_expect_str_eq(answer.text, "");
    cr_expect_str_eq(answer.lost, "1");
    cr_expect_not(answer.has_functions);
  }
}

Test(names, names_outlive_the_library_and_then_its_file) {
  struct plugin plugin = load("no_id.so");
  dlclose(plugin.handle);
  expect_full_names(&plugin);
  unlink(plugin.path);
  expect_full_names(&plugin);
}

static struct answer ask_directly(struct xa_symbolizer *symbolizer, const struct plugin *plugin,
                                  int64_t deadline_ns) {
  struct xa_profile *profile = xa_profile_new();
  struct xa_loaded loaded = xa_module_as_loaded(plugin->module);
  struct xa_place place = {.address = (uintptr_t)plugin->sites.inlined_call - 1};
  place.location = xa_profile_add_unnamed_location(profile, place.address);
  struct xa_symbol_job job = {.loaded = &loaded,
                              .places = &place,
                              .place_count = 1,
                              .dwarf_deadline_ns = deadline_ns,
                              .profile = profile,
                              .mapping = xa_profile_add_mapping(profile, &(struct xa_mapping){0})};
  cr_expect_eq(xa_symbolize(symbolizer, &job), 0);
  return read_answer(profile, place.location);
}

Test(names, lines_that_missed_the_deadline_come_next_time) {
  struct plugin plugin = load("dwarf5.so");
  struct xa_symbolizer symbolizer = {.debug_root = XA_DEBUG_ROOT};
  size_t used = xa_memory_used();
  cr_expect_str_eq(ask_directly(&symbolizer, &plugin, 0).text, "outer:0 ");
  cr_expect_str_eq(ask_directly(&symbolizer, &plugin, XA_NEVER).text, inlined_frames(&plugin));
  xa_cache_clear(&symbolizer.cache);
  cr_expect_eq(xa_memory_used(), used);
}

Test(names, the_first_budget_pays_for_a_small_library_and_no_large_one) {
  struct plugin plugin = load("compressed.so");
  struct xa_symbolizer symbolizer = {.debug_root = XA_DEBUG_ROOT};
  cr_assert(xa_dwarf_afford(XA_SECOND), "until it starts there is no limit");
  xa_dwarf_start_budget();
  cr_expect_not(xa_dwarf_afford(XA_SECOND));
  cr_expect_str_eq(ask_directly(&symbolizer, &plugin, XA_NEVER).text, inlined_frames(&plugin));
  xa_cache_clear(&symbolizer.cache);
}

Test(names, after_the_curfew_there_are_names_but_no_lines) {
  struct plugin plugin = load("compressed.so");
  struct xa_symbolizer symbolizer = {.debug_root = XA_DEBUG_ROOT};
  xa_dwarf_set_curfew(xa_monotonic_ns());
  cr_expect_str_eq(ask_directly(&symbolizer, &plugin, XA_NEVER).text, "outer:0 ");
  xa_dwarf_set_curfew(XA_NEVER);
  cr_expect_str_eq(ask_directly(&symbolizer, &plugin, XA_NEVER).text, inlined_frames(&plugin));
  xa_cache_clear(&symbolizer.cache);
}

Test(names, a_debug_file_is_found_by_build_id) {
  struct plugin plugin = load("dwarf5.stripped.so");
  struct xa_symbolizer symbolizer = {.debug_root = xt_temp_dir()};
  char id[XA_BUILD_ID_TEXT_SIZE];
  xa_build_id_text(plugin.module->build_id, plugin.module->build_id_size, id);
  mkdir(xt_format("%s/.build-id", symbolizer.debug_root), 0700);
  mkdir(xt_format("%s/.build-id/%.2s", symbolizer.debug_root, id), 0700);
  install("dwarf5.debug",
          xt_format("%s/.build-id/%.2s/%s.debug", symbolizer.debug_root, id, id + 2));
  cr_expect_str_eq(ask_directly(&symbolizer, &plugin, XA_NEVER).text, inlined_frames(&plugin));
  xa_cache_clear(&symbolizer.cache);
}

static void find_helper(void *found, uintptr_t address, const char *name, const char *bare_name) {
  if (strcmp(name, "hidden_helper") == 0 && strcmp(bare_name, name) == 0)
    *(uintptr_t *)found = address;
}

Test(names, sections_and_functions_come_with_run_time_addresses) {
  struct plugin plugin = load("dwarf5.so");
  uintptr_t helper = 0;
  cr_assert(xa_module_each_function(plugin.module, find_helper, &helper));
  cr_expect_eq(helper, (uintptr_t)plugin.sites.hidden_function);
  uintptr_t start;
  size_t size;
  cr_assert(xa_module_find_section(plugin.module, ".text", &start, &size));
  cr_expect(start <= helper && helper < start + size);
  cr_assert(xa_module_find_section(plugin.module, ".debug_info", &start, &size));
  cr_expect_eq(size, 0, "a section that is not loaded has no address");
}
