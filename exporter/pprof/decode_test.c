#include "exporter/pprof/decode.h"

#include <criterion/criterion.h>
#include <unistd.h>

#include "exporter/pprof/gzip.h"
#include "tests/support/scratch.h"

/* Fields of a profile, as another writer might spell them. */
#define HUGE_ID "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
#define STRINGS \
  "\x32\x00"    \
  "\x32\x03"    \
  "cpu"         \
  "\x32\x01"    \
  "f"
#define TYPE "\x0a\x02\x08\x01"
#define FUNCTION "\x2a\x04\x08\x09\x10\x02"
#define LOCATION_HUGE "\x22\x0f\x08" HUGE_ID "\x22\x02\x08\x09"
#define LOCATION_7 "\x22\x06\x08\x07\x10\x63\x18\x2a" /* In a mapping that is not there. */
#define SAMPLE_UNPACKED "\x12\x0f\x08" HUGE_ID "\x08\x07\x10\x03"
#define SAMPLE_PACKED "\x12\x10\x0a\x0b" HUGE_ID "\x07\x12\x01\x04"
#define UNKNOWN_FIELDS \
  "\xa0\x06\x01"       \
  "\xa5\x06"           \
  "wxyz"
#define WHOLE \
  SAMPLE_UNPACKED LOCATION_HUGE UNKNOWN_FIELDS STRINGS LOCATION_7 SAMPLE_PACKED FUNCTION TYPE

static const char *refusal(const void *bytes, size_t size) {
  static struct xa_pprof_error error;
  struct xa_profile *profile = xa_pprof_decode(bytes, size, &error);
  bool accepted = profile != NULL;
  xa_profile_free(profile);
  return accepted ? "accepted" : error.text;
}

#define expect_refusal(literal, reason) \
  xt_expect_contains(refusal(literal, sizeof(literal) - 1), reason)

static void gzip(struct xa_buffer *out, const void *bytes, size_t size) {
  struct xa_gzip_writer *writer = xa_gzip_open(out);
  xa_gzip_write(writer, bytes, size);
  cr_assert(xa_gzip_close(writer));
}

static void expect_whole(struct xa_profile *profile) {
  cr_assert(profile);
  cr_expect_eq(xa_profile_find_type(profile, "cpu"), 0);
  cr_assert_eq(profile->sample_count, 1);
  struct xa_sample sample = xa_profile_sample(profile, 0);
  cr_expect_eq(sample.values[0], 7);
  cr_assert_eq(sample.location_count, 2);
  const struct xa_line *leaf =
      &profile->lines[profile->locations[sample.locations[0] - 1].first_line];
  cr_expect_str_eq(xa_profile_text(profile, profile->functions[leaf->function - 1].name), "f");
  cr_expect_eq(profile->locations[sample.locations[1] - 1].address, 42);
  cr_expect_eq(profile->locations[sample.locations[1] - 1].mapping, 0);
  xa_profile_free(profile);
}

Test(decode, takes_any_order_any_ids_and_either_packing) {
  struct xa_pprof_error error;
  expect_whole(xa_pprof_decode(WHOLE, sizeof WHOLE - 1, &error));
}

Test(decode, takes_gzip_in_several_members) {
  struct xa_buffer bytes = {0};
  gzip(&bytes, WHOLE, 10);
  gzip(&bytes, &WHOLE[10], sizeof WHOLE - 11);
  struct xa_pprof_error error;
  expect_whole(xa_pprof_decode(bytes.data, bytes.size, &error));
  xa_buffer_free(&bytes);
}

Test(decode, names_what_is_corrupt) {
  expect_refusal(TYPE "\x32\x00", "names a string");
  expect_refusal(STRINGS LOCATION_HUGE, "names a function");
  expect_refusal(STRINGS TYPE LOCATION_7 SAMPLE_PACKED, "names a location");
  expect_refusal(WHOLE TYPE, "do not match the sample types");
  expect_refusal(WHOLE LOCATION_7, "used twice");
  expect_refusal(STRINGS "\x22\x00", "an id is 0");
  expect_refusal(WHOLE "\x48\x01\x48\x02", "several profiles");
  expect_refusal(WHOLE "\x12\x03\x0a\x01\x80", "malformed");
  expect_refusal(WHOLE "\x12\x05\x08", "truncated");
}

Test(decode, names_what_is_foreign) {
  expect_refusal("", "empty");
  expect_refusal("hello, world\n", "not a pprof profile");
  expect_refusal("{\"error\":1}", "JSON");
  expect_refusal("\x28\xb5\x2f\xfd....", "zstd");
  expect_refusal("\177ELF....", "ELF");
}

Test(decode, refuses_gzip_that_is_cut_or_damaged) {
  struct xa_buffer bytes = {0};
  gzip(&bytes, WHOLE, sizeof WHOLE - 1);
  for (size_t size = 2; size < bytes.size; size++) {
    xt_expect_contains(refusal(bytes.data, size), "truncated");
  }
  bytes.data[bytes.size - 6] ^= 1;
  xt_expect_contains(refusal(bytes.data, bytes.size), "corrupt gzip");
  xa_buffer_free(&bytes);
}

Test(decode, stops_a_gzip_bomb_at_the_limit) {
  enum { MIB = 1 << 20 };
  struct xa_buffer bomb = {0};
  gzip(&bomb, xt_alloc(MIB + 1), MIB + 1);
  struct xa_pprof_error error;
  cr_expect_null(xa_pprof_decode_within(bomb.data, bomb.size, MIB, &error));
  cr_expect_str_eq(error.text, "too large: the limit is 1 MiB uncompressed");
  xa_buffer_free(&bomb);
}

Test(decode, says_why_a_file_cannot_be_read) {
  const char *huge = xt_temp_file("huge", "");
  cr_assert_eq(truncate(huge, (off_t)XA_PPROF_SIZE_LIMIT + 1), 0);
  const char *const cases[][2] = {
      {huge, "the limit is 128 MiB"},
      {xt_temp_dir(), "Is a directory"},
      {xt_format("%s/absent", xt_temp_dir()), "No such file"},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    struct xa_pprof_error error;
    cr_assert_null(xa_pprof_read_file(cases[i][0], &error));
    xt_expect_contains(error.text, cases[i][1]);
  }
}
