#include "cli/doctor/doctor.h"

#include <string.h>

#include "cli/doctor/checkup.h"
#include "cli/reports/pieces.h"
#include "cli/terminal/table.h"

static void print_settings(const struct xa_settings *settings, bool all) {
  struct xa_table out = {.headings = {"<SETTING", "<VALUE", "<FROM"}};
  for (size_t i = 0; i < settings->effective_count; i++) {
    const struct xa_setting *setting = &settings->effective[i];
    if (!all && !setting->origin) continue;
    xa_table_add(&out, setting->name);
    xa_table_add(&out, setting->value);
    const char *origin = setting->origin ? setting->origin : "default";
    xa_table_add(&out, strcmp(origin, setting->name) == 0 ? "environment" : origin);
  }
  if (out.cell_count > 0) putchar('\n');
  xa_table_print(&out, stdout);
}

static void print_json(const struct xa_checkup *checkup, const struct xa_settings *settings) {
  json_t *list = json_array();
  for (size_t i = 0; i < settings->effective_count; i++) {
    const struct xa_setting *setting = &settings->effective[i];
    json_array_append_new(list, json_pack("{ss so so ss}", "name", setting->name, "value",
                                          xa_escaped_json(setting->value), "origin",
                                          xa_escaped_json(setting->origin), "help", setting->help));
  }
  json_t *object = json_pack("{sO so}", "checks", checkup->diagnoses, "settings", list);
  xa_print_json(object);
  json_decref(object);
}

static int run(const struct xa_invocation *invocation) {
  if (invocation->operand_count > 1) {
    return xa_usage_error(invocation->command, "name one binary at most");
  }
  struct xa_checkup checkup = {.diagnoses =
                                   xa_flag_value(invocation, "json") ? json_array() : NULL};
  if (invocation->operand_count == 1) xa_check_binary(&checkup, invocation->operands[0]);
  struct xa_settings settings;
  bool is_loaded = xa_check_settings(&checkup, &settings);
  if (is_loaded) {
    xa_check_destinations(&checkup, &settings);
    if (checkup.diagnoses) {
      print_json(&checkup, &settings);
    } else {
      print_settings(&settings, xa_flag_value(invocation, "settings"));
    }
    xa_settings_free(&settings);
  }
  json_decref(checkup.diagnoses);
  return is_loaded && checkup.problem_count == 0 ? XA_EXIT_OK : XA_EXIT_FAILURE;
}

static const struct xa_flag flags[] = {
    {.name = "settings", .help = "List every setting, not only those that you have made"},
    {.name = "json", .help = "Print JSON"},
    {0},
};

const struct xa_command xa_doctor_command = {
    .name = "doctor",
    .operands = "[BINARY]",
    .completion = XA_COMPLETE_FILE,
    .summary = "Say why a profile is empty, and how to mend it",
    .description =
        "Checks the binary's sleds, symbols and link to the agent, without running it. Then checks "
        "the settings, so run it in the program's environment, and sends the collector one empty "
        "request. The exit status is 1 if there is a problem; warnings do not count.",
    .examples = "xray-agent doctor ./server\nPROFILING_URL=http://collector:8126 xray-agent doctor",
    .flags = flags,
    .run = run,
};
