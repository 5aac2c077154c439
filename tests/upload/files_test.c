#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/upload/fixture.h"

static const char *listing(const char *folder) {
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, alphasort);
  xt_keep((void *)entries);
  const char *names = "";
  for (int i = 2; i < count; i++) names = xt_format("%s%s\n", names, entries[i]->d_name);
  return names;
}

Test(files, names_sort_by_time_and_keep_processes_apart) {
  const char *folder = xt_format("%s/new/deeper", xt_temp_dir());
  start_uploader(xt_format("PROFILING_OUTPUT_DIR=%s", folder), "DD_SERVICE=../web shop");
  struct xa_profile *profile = empty_profile();
  profile->time_ns = INT64_C(1709210096123456789);
  add_sample(profile, XA_TYPE_CALLS, 3, "main", NULL);
  submit(profile);
  cr_expect_str_eq(listing(folder), "20240229T123456.123456Z-.._web_shop-77-0a1b2c3d-0.pb.gz\n");
  xt_expect_sum(xt_profiles_in(folder), 3, XA_TYPE_CALLS);
  cr_expect(pump_once());
}

Test(files, a_full_folder_warns_once_leaves_no_scraps_and_recovers) {
  const char *folder = xt_temp_dir();
  start_uploader(xt_format("PROFILING_OUTPUT_DIR=%s", folder));
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 10, .rlim_max = usual.rlim_max});
  submit_one();
  submit_one();
  setrlimit(RLIMIT_FSIZE, &usual);
  cr_expect_str_empty(listing(folder));
  submit_one();
  cr_expect_eq(xt_profiles_in(folder)->count, 1);
  cr_expect_eq(warning_count(), 1);
  cr_expect_eq(xa_uploader_take_losses(fixture.uploader), 2);
}

Test(files, a_folder_that_cannot_be_written_does_not_stop_the_upload) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting,
                 xt_format("PROFILING_OUTPUT_DIR=%s", xt_temp_file("file", "")));
  submit_one();
  pump_all();
  xt_expect_contains(fixture.log, "(PROFILING_OUTPUT_DIR): Not a directory");
  cr_expect_eq(xt_request_count(collector), 1);
}
