#include "exporter/http/address.h"

#include <criterion/criterion.h>

#include "base/memory.h"
#include "tests/support/scratch.h"

Test(address, forms_that_people_type) {
  static const struct {
    const char *text, *name;
    bool local;
  } cases[] = {
      {"http://127.0.0.1:8126", "http://127.0.0.1:8126", true},
      {"HTTPS://collector.test/base//", "https://collector.test/base", false},
      {"LocalHost:8126", "http://LocalHost:8126", true},
      {"http://[::1]:8126/", "http://[::1]:8126", true},
      {"[fe80::1%25eth0]", "http://[fe80::1%25eth0]", false},
      {"http://127.0.0.1.test", "http://127.0.0.1.test", false},
      {"unix:///run/a b.socket", "unix:///run/a b.socket", true},
      {"unix:/run/x", "unix:///run/x", true},
      {"/run/x", "unix:///run/x", true},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    struct xa_address address;
    cr_assert_null(xa_address_parse(&address, cases[i].text), "%s", cases[i].text);
    cr_expect_str_eq(address.name, cases[i].name);
    cr_expect_eq(address.local, cases[i].local, "%s", cases[i].text);
    xa_address_free(&address);
  }
}

Test(address, credentials_leave_the_url) {
  struct xa_address address;
  cr_assert_null(xa_address_parse(&address, "https://me:p%40ss/w@rd%@collector.test/x"));
  cr_expect_str_eq(address.basic_auth, "me:p@ss/w@rd%");
  cr_expect_str_eq(address.url, "https://collector.test/x");
  xa_address_free(&address);
}

Test(address, errors_name_the_cause) {
  const char *const cases[][2] = {
      {"", "host is missing"},
      {"http://u:p@:80", "host is missing"},
      {"file:///etc/hosts", "must start"},
      {"http:/host", "must start"},
      {"http://::1:8126", "brackets"},
      {"http://[::1", "closing bracket"},
      {"http://[::g]", "not valid"},
      {"host:0", "port"},
      {"host:65536", "port"},
      {"host:", "port"},
      {"http://a b", "space"},
      {"http://$(HOST_IP):8126", "not a name"},
      {"http://host/?a=b", "?"},
      {"unix://", "missing"},
      {xt_format("/%0200d", 0), "longer"},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    struct xa_address address;
    const char *problem = xa_address_parse(&address, cases[i][0]);
    cr_assert_not_null(problem, "%s", cases[i][0]);
    xt_expect_contains(problem, cases[i][1]);
  }
  cr_expect_eq(xa_memory_used(), 0);
}
