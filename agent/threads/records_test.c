#include "agent/threads/records.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

static void *name_self_and_end(void *id) {
  *(pid_t *)id = gettid();
  xa_records_bind(xa_records_claim());
  struct xa_thread *record = xa_thread_hold();
  pthread_setname_np(pthread_self(), "unannounced");
  xa_records_unbind();
  return record;
}

Test(records, outlive_their_thread_until_released) {
  pthread_t thread;
  pid_t id = 0;
  void *record = NULL;
  cr_assert_eq(pthread_create(&thread, NULL, name_self_and_end, &id), 0);
  pthread_join(thread, &record);
  cr_expect_neq(xa_records_claim(), record);
  char name[XA_THREAD_NAME_SIZE];
  cr_expect_str_eq(xa_thread_name(record, name), "unannounced");
  cr_expect_eq(xa_thread_id(record), id);
  xa_thread_release(record);
  cr_expect_eq(xa_records_claim(), record);
}

Test(records, grow_until_memory_runs_out) {
  xa_memory_set_limit(1 << 20);
  size_t count = 0;
  while (xa_records_claim()) count++;
  cr_expect_gt(count, 4000);
  xa_records_bind(NULL);
  char name[XA_THREAD_NAME_SIZE];
  cr_expect_str_eq(xa_thread_name(xa_thread_hold(), name), "[unknown]");
}

static void *rename_to_and_fro(void *handle) {
  for (int i = 0; i < 20000; i++) {
    xa_records_rename(*(pthread_t *)handle, i % 2 ? "aaaaaaaaaaaaaaa" : "bbbbbbbbbbbbbbb");
  }
  xa_records_rename(*(pthread_t *)handle, "end");
  return NULL;
}

Test(records, a_name_is_never_torn) {
  pthread_t self = pthread_self(), renamer;
  xa_records_bind(xa_records_claim());
  xa_records_rename(self, "aaaaaaaaaaaaaaa");
  struct xa_thread *record = xa_thread_hold();
  cr_assert_eq(pthread_create(&renamer, NULL, rename_to_and_fro, &self), 0);
  size_t torn = 0;
  for (char name[XA_THREAD_NAME_SIZE]; strcmp(xa_thread_name(record, name), "end") != 0;) {
    torn += name[0] != '[' && strspn(name, (char[]){name[0], 0}) != XA_THREAD_NAME_SIZE - 1;
  }
  pthread_join(renamer, NULL);
  cr_expect_eq(torn, 0);
}
