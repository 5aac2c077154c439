/* A profile's string table and comments. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "exporter/profile/profile.h"
#include "exporter/profile/store.h"

/* The length of the UTF-8 character at `bytes`; 0 for a NUL or a malformed one. */
static size_t character_length(const unsigned char *bytes, size_t available) {
  static const uint32_t least_code_point[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (bytes[0] < 0x80) return bytes[0] != 0;
  size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
  if (length < 2 || length > 4 || length > available) return 0;
  uint32_t code_point = bytes[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
    code_point = code_point << 6 | (bytes[i] & 0x3fU);
  }
  bool is_surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
  if (code_point < least_code_point[length] || code_point > 0x10ffff || is_surrogate) return 0;
  return length;
}

/* The offset of the first malformed byte at or after `at`, or `size`. */
static size_t skip_well_formed(const char *bytes, size_t at, size_t size) {
  while (at < size) {
    size_t length = character_length((const unsigned char *)bytes + at, size - at);
    if (length == 0) break;
    at += length;
  }
  return at;
}

xa_string xa_profile_intern_bytes(struct xa_profile *profile, const char *bytes, size_t size) {
  if (size == 0) return 0;
  size_t fault = skip_well_formed(bytes, 0, size);
  if (fault < size) {
    char *mended = xa_profile_scratch(profile, size);
    if (!mended) return 0;
    memcpy(mended, bytes, size);
    for (; fault < size; fault = skip_well_formed(mended, fault, size)) mended[fault] = '?';
    bytes = mended;
  }
  xa_string string = xa_pool_add(&profile->store->strings, bytes, size);
  xa_profile_got_memory(profile, string != 0);
  profile->string_count = xa_pool_count(&profile->store->strings) + 1;
  return string;
}

xa_string xa_profile_intern(struct xa_profile *profile, const char *text) {
  return text ? xa_profile_intern_bytes(profile, text, strlen(text)) : 0;
}

const char *xa_profile_text(const struct xa_profile *profile, xa_string string) {
  return string == 0 ? "" : xa_pool_bytes(&profile->store->strings, string);
}

bool xa_profile_add_comment(struct xa_profile *profile, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *text = length < 0 ? NULL : xa_alloc((size_t)length + 1);
  if (!xa_profile_got_memory(profile, text != NULL)) return false;
  va_start(arguments, format);
  vsnprintf(text, (size_t)length + 1, format, arguments);
  va_end(arguments);
  xa_string comment = xa_profile_intern(profile, text);
  xa_free(text);

  bool fits =
      (comment != 0 || length == 0) &&
      XA_RESERVE(profile->comments, profile->store->comment_capacity, profile->comment_count + 1);
  if (fits) profile->comments[profile->comment_count++] = comment;
  return xa_profile_got_memory(profile, fits);
}

const char *xa_profile_find_comment(const struct xa_profile *profile, const char *key) {
  size_t length = strlen(key);
  for (size_t i = 0; i < profile->comment_count; i++) {
    const char *comment = xa_profile_text(profile, profile->comments[i]);
    if (strncmp(comment, key, length) == 0 && comment[length] == '=') return comment + length + 1;
  }
  return NULL;
}
