#include "exporter/upload/container.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/support/scratch.h"

#define HEX32 "0123456789abcdef0123456789abcdef"
#define UUID "01234567-89ab-cdef-0123-456789abcdef"

static const char *root;

static struct xa_container_identity identify(const char *cgroups) {
  root = xt_temp_dir();
  for (const char *const *folder =
           XT_LIST("proc", "proc/self", "sys", "sys/fs", "sys/fs/cgroup", "sys/fs/cgroup/memory");
       *folder; folder++) {
    cr_assert_eq(mkdir(xt_format("%s/%s", root, *folder), 0700), 0);
  }
  cr_assert_eq(rename(xt_temp_file("cgroup", cgroups), xt_format("%s/proc/self/cgroup", root)), 0);
  struct xa_container_identity identity;
  xa_container_identify(root, &identity);
  return identity;
}

static const char *entity_of(const char *folder) {
  struct stat status;
  cr_assert_eq(stat(xt_format("%s/%s", root, folder), &status), 0);
  return xt_format("in-%ju", (uintmax_t)status.st_ino);
}

Test(container, ids_of_each_runtime) {
  static const char *const cases[][2] = {
      {"2:cpu:/\n1:memory:/docker/" HEX32 HEX32 "\n", HEX32 HEX32},
      {"0::/kubepods/pod" UUID "/cri-containerd-" HEX32 HEX32 ".scope  \n", HEX32 HEX32},
      {"0::/machine.slice/libpod-" HEX32 HEX32 ".scope/container", HEX32 HEX32},
      {"1:name=systemd:/ecs/task/" HEX32 "-1234567890\n", HEX32 "-1234567890"},
      {"1:cpu:/uuid/" UUID "\n", UUID},
      {"1:cpu:/garden/01234567-89ab-cdef-0123-4567\n", "01234567-89ab-cdef-0123-4567"},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    struct xa_container_identity identity = identify(cases[i][0]);
    cr_expect_str_eq(identity.id, cases[i][1]);
    cr_expect_str_eq(identity.entity_id, xt_format("ci-%s", cases[i][1]));
  }
}

Test(container, without_an_id_the_inode_of_the_cgroup_stands_in) {
  struct xa_container_identity identity = identify("0::/\n");
  cr_expect_str_empty(identity.id);
  cr_expect_str_eq(identity.entity_id, entity_of("sys/fs/cgroup"));
  identity = identify("4:memory:/\n0::/\n");
  cr_expect_str_eq(identity.entity_id, entity_of("sys/fs/cgroup/memory"));
}

Test(container, nothing_is_made_up) {
  struct xa_container_identity identity = identify("nonsense\n1:cpu:/docker/" HEX32 "\n0::/gone\n");
  cr_expect(!*identity.id && !*identity.entity_id);
  xa_container_identify("/no/proc", &identity);
  cr_expect(!*identity.id && !*identity.entity_id);
}
