/* The quick check of the manifests; deploy/check is the thorough one. */
#include <regex.h>
#include <string.h>

#include "base/version.h"
#include "settings/table.h"
#include "tests/support/support.h"

/* Calls `check` with the first group of each match in the manifests. Returns how many there were.
 */
static size_t each_match(const char *pattern, void (*check)(const char *path, const char *word)) {
  regex_t regex;
  cr_assert_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
  char *folder = xt_format("%s", xt_path("deploy/kubernetes/base/shop.yaml"));
  *strstr(folder, "/base/shop.yaml") = '\0';
  char *paths = xt_format("%s", xt_run("find", .args = XT_LIST(folder, "-name", "*.yaml"))->out);
  size_t count = 0;
  for (const char *path; *(path = strsep(&paths, "\n"));) {
    regmatch_t at[2];
    for (const char *text = xt_read_file(path, NULL); regexec(&regex, text, 2, at, 0) == 0;
         count++) {
      check(path, xt_format("%.*s", (int)(at[1].rm_eo - at[1].rm_so), text + at[1].rm_so));
      text += at[0].rm_eo;
    }
  }
  regfree(&regex);
  return count;
}

static void check_flag(const char *path, const char *flag) {
  static const char *serve;
  static const char *shop;
  if (!serve) {
    serve = xt_run("cli/xray-agent", .args = XT_LIST("serve", "--help"))->out;
    shop = xt_run("examples/service/shop", .args = XT_LIST("--help"))->out;
  }
  if (strstr(path, "/redis.yaml")) return;
  const char *help = strstr(path, "/shop.yaml") ? shop : serve;
  cr_expect(strstr(help, xt_format(" %s ", flag)), "%s: no flag %s", path, flag);
}

static void check_setting(const char *path, const char *name) {
  bool exists = false;
  for (size_t i = 0; i < XA_OPTION_TOTAL; i++) exists = exists || !strcmp(xa_options[i].name, name);
  cr_expect(exists, "%s: no setting %s", path, name);
}

static void check_version(const char *path, const char *version) {
  cr_expect_str_eq(version, XA_VERSION, "%s", path);
}

Test(manifests, use_only_flags_that_exist) {
  cr_expect_geq(each_match("[[ ](--[a-z-]+)", check_flag), 15);
}

Test(manifests, use_only_settings_that_exist) {
  cr_expect_geq(each_match("name: ((PROFILING|DD)_[A-Z_]+)", check_setting), 9);
}

Test(manifests, name_the_images_that_this_release_builds) {
  cr_expect_geq(each_match("image: [^:]*:(.*)$", check_version), 4);
}
