#include "settings/parse.h"

#include <string.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"

#define SPACES " \t\r\n\v\f"
#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\u00a0"

struct unit {
  const char *names; /* Separated by spaces. */
  uint64_t scale;
};

static const struct unit time_units[] = {
    {"ns", 1},
    {"us \u00b5s \u03bcs", XA_MICROSECOND},
    {"ms msec", XA_MILLISECOND},
    {"s sec secs second seconds", XA_SECOND},
    {"m min mins minute minutes", 60 * XA_SECOND},
    {"h hour hours", 3600 * XA_SECOND},
    {"d day days", 86400 * XA_SECOND},
    {0},
};

static const struct unit size_units[] = {
    {"b byte bytes", 1},
    {"k ki kib", UINT64_C(1) << 10},
    {"m mi mib", UINT64_C(1) << 20},
    {"g gi gib", UINT64_C(1) << 30},
    {"t ti tib", UINT64_C(1) << 40},
    {"kb", UINT64_C(1000)},
    {"mb", UINT64_C(1000000)},
    {"gb", UINT64_C(1000000000)},
    {"tb", UINT64_C(1000000000000)},
    {0},
};

struct decimal {
  uint64_t whole;
  double fraction;
};

static bool same_letters(const char *text, const char *lower_case, size_t length) {
  for (size_t i = 0; i < length; i++) {
    int letter = text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i];
    if (letter != lower_case[i]) return false;
  }
  return true;
}

bool xa_starts_with_word(const char *text, const char *lower_case) {
  return same_letters(text, lower_case, strlen(lower_case));
}

bool xa_is_word(const char *text, const char *lower_case) {
  return same_letters(text, lower_case, strlen(lower_case) + 1);
}

static bool is_among(const char *text, size_t length, const char *names) {
  while (*names) {
    size_t name_length = strcspn(names, " ");
    if (name_length == length && same_letters(text, names, length)) return true;
    names += name_length + (names[name_length] == ' ');
  }
  return false;
}

bool xa_parse_bool(const char *text, bool *value) {
  bool yes = is_among(text, strlen(text), "true 1 yes on auto");
  if (!yes && !is_among(text, strlen(text), "false 0 no off")) return false;
  *value = yes;
  return true;
}

/* Moves `text` past the number and the spaces after it. */
static bool read_decimal(const char **text, struct decimal *number) {
  const char *next = *text + (**text == '+');
  size_t digits = strspn(next, DIGITS);
  *number = (struct decimal){0};
  for (size_t i = 0; i < digits; i++) {
    if (__builtin_mul_overflow(number->whole, 10, &number->whole) ||
        __builtin_add_overflow(number->whole, *next++ - '0', &number->whole)) {
      return false;
    }
  }
  if (*next == '.') {
    size_t decimals = strspn(++next, DIGITS);
    for (size_t i = decimals; i > 0; i--) {
      number->fraction = (number->fraction + (next[i - 1] - '0')) / 10;
    }
    next += decimals;
    digits += decimals;
  }
  *text = next + strspn(next, SPACES);
  return digits > 0;
}

/* Adds a number and its unit to `total`. A `bare_scale` of 0 requires the unit. */
static bool read_quantity(const char **text, const struct unit *units, uint64_t bare_scale,
                          uint64_t *total) {
  struct decimal number;
  if (!read_decimal(text, &number)) return false;
  size_t length = strcspn(*text, DIGITS SPACES);
  uint64_t scale = **text ? 0 : bare_scale;
  for (; units->names; units++) {
    if (is_among(*text, length, units->names)) scale = units->scale;
  }
  *text += length + strspn(*text + length, SPACES);
  if (scale == 1 && number.fraction > 0) return false; /* 524.288 may mean thousands. */
  uint64_t whole;
  uint64_t part = (uint64_t)((number.fraction * (double)scale) + 0.5);
  return scale && !__builtin_mul_overflow(number.whole, scale, &whole) &&
         !__builtin_add_overflow(*total, whole, total) &&
         !__builtin_add_overflow(*total, part, total);
}

bool xa_parse_count(const char *text, uint64_t *count) {
  struct decimal number;
  if (text[strspn(text, DIGITS)] || !read_decimal(&text, &number)) return false;
  *count = number.whole;
  return true;
}

bool xa_parse_percent(const char *text, double *percent) {
  struct decimal number;
  if (!read_decimal(&text, &number) || text[*text == '%']) return false;
  *percent = (double)number.whole + number.fraction;
  return true;
}

bool xa_parse_duration(const char *text, int64_t *ns) {
  uint64_t total = 0;
  if (!read_quantity(&text, time_units, XA_SECOND, &total)) return false;
  while (*text) {
    if (!read_quantity(&text, time_units, 0, &total)) return false;
  }
  if (total > INT64_MAX) return false;
  *ns = (int64_t)total;
  return true;
}

bool xa_parse_size(const char *text, uint64_t *bytes) {
  uint64_t total = 0;
  if (!read_quantity(&text, size_units, 1, &total) || *text) return false;
  *bytes = total;
  return true;
}

/* The bytes of the white space character that `text` starts with, or 0. */
static size_t space_at(const char *text) {
  if (*text && strchr(SPACES, *text)) return 1;
  return xa_starts_with_word(text, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE) : 0;
}

char *xa_trim(char *text) {
  while (space_at(text)) text += space_at(text);
  char *end = text;
  for (char *next = text; *next;) {
    size_t space = space_at(next);
    next += space ? space : 1;
    if (!space) end = next;
  }
  *end = '\0';
  return text;
}

char *xa_unquote(char *text) {
  static const char *const pairs[][2] = {
      {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
  text = xa_trim(text);
  for (size_t i = 0; i < XA_LENGTH(pairs); i++) {
    if (!xa_starts_with_word(text, pairs[i][0])) continue;
    char *inside = text + strlen(pairs[i][0]);
    char *closing = strstr(inside, pairs[i][1]);
    if (!closing || closing[strlen(pairs[i][1])]) break;
    *closing = '\0';
    return xa_trim(inside);
  }
  return text;
}

/* One block: room for a pointer to every item that `text` could hold, then a copy of it. */
static char **new_list(const char *text, char **copy) {
  size_t size = strlen(text) + 1;
  size_t slots = 2;
  for (const char *next = text; *next; next++) slots += *next == ',' || space_at(next);
  char **list = (char **)xa_alloc((slots * sizeof *list) + size);
  if (list) *copy = memcpy((void *)(list + slots), text, size);
  return list;
}

static void add_item(char ***end, char *item) {
  item = xa_unquote(item);
  if (*item) *(*end)++ = item;
}

char **xa_parse_list(const char *text) {
  char *item;
  char **list = new_list(text, &item);
  if (!list) return NULL;
  char **end = list;
  char *out = item;
  for (; *text; text++) {
    if (*text == ',') {
      *out++ = '\0';
      add_item(&end, item);
      item = out;
    } else {
      if (text[0] == '\\' && text[1] == ',') text++;
      *out++ = *text;
    }
  }
  *out = '\0';
  add_item(&end, item);
  return list;
}

static bool starts_with_key(const char *text) {
  return text[strcspn(text, ":," SPACES)] == ':';
}

/* Turns `key : value` into `key:value`, but not `empty: key:value` into one tag. */
static void close_up_colons(char *text) {
  char *out = text;
  for (const char *next = text; *next;) {
    bool spaces = space_at(next);
    while (space_at(next)) next += space_at(next);
    bool after_colon = out > text && out[-1] == ':' && !starts_with_key(next);
    if (spaces && *next != ':' && !after_colon) *out++ = ' ';
    if (*next) *out++ = *next++;
  }
  *out = '\0';
}

/* Ends the tag that `text` starts with, and returns what follows. A space ends a tag only before
 * another `key:`, or where there are no commas, so that `team:Web Shop,a:b` keeps its value. */
static char *cut_tag(char *text, bool has_commas) {
  for (; *text; text++) {
    if (*text == ',' || (*text == ' ' && (!has_commas || starts_with_key(text + 1)))) {
      *text = '\0';
      return text + 1;
    }
  }
  return text;
}

char **xa_parse_tags(const char *text) {
  char *next;
  char **list = new_list(text, &next);
  if (!list) return NULL;
  bool has_commas = strchr(text, ',');
  close_up_colons(next);
  for (char **end = list; *next;) {
    char *tag = next;
    next = cut_tag(tag, has_commas);
    tag = xa_unquote(tag);
    if (*tag && *tag != ':' && tag[strlen(tag) - 1] != ':') *end++ = tag;
  }
  return list;
}

void xa_strip_credentials(char *url) {
  if (*url == '/' || xa_starts_with_word(url, "unix:")) return;
  char *scheme_end = strstr(url, "://");
  char *start = scheme_end ? scheme_end + strlen("://") : url;
  /* The last one, as passwords are often pasted with their `/` and `@` unescaped. */
  const char *at = strrchr(start, '@');
  if (at) memmove(start, at + 1, strlen(at));
}
