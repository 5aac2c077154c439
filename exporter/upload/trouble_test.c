#include "exporter/upload/trouble.h"

#include <criterion/criterion.h>

#include "base/clock.h"

#define DAY (86400 * XA_SECOND)

Test(trouble, a_cause_warns_again_only_long_after_a_recovery) {
  struct xa_trouble trouble = {0};
  cr_expect(!xa_trouble_succeeded(&trouble));
  cr_expect_eq(xa_trouble_failed(&trouble, 1, 0), XA_LOG_WARN);
  cr_expect_eq(xa_trouble_failed(&trouble, 1, DAY), XA_LOG_DEBUG);
  cr_expect_eq(xa_trouble_failed(&trouble, 2, DAY), XA_LOG_WARN);
  cr_expect(xa_trouble_succeeded(&trouble));
  cr_expect_eq(xa_trouble_failed(&trouble, 2, DAY + XA_SECOND), XA_LOG_DEBUG);
  cr_expect_eq(xa_trouble_failed(&trouble, 1, DAY + XA_SECOND), XA_LOG_WARN);
}
