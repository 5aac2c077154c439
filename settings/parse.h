/* Values as people type them: any letter case, with or without a space before the unit. Nothing
 * here depends on the host's locale. A parser that fails leaves its result alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool xa_parse_bool(const char *text, bool *value);

/* Digits only. */
bool xa_parse_count(const char *text, uint64_t *count);

/* `1.5` or `1.5%`. */
bool xa_parse_percent(const char *text, double *percent);

/* Seconds, or parts with units from ns to d: `250ms`, `1m30s`. */
bool xa_parse_duration(const char *text, int64_t *ns);

/* Bytes, or with a unit: kB to TB are powers of 1000; K to T and KiB to TiB, of 1024. */
bool xa_parse_size(const char *text, uint64_t *bytes);

/* Items between commas, where `\,` is a comma. Both return a list that ends with NULL, or NULL if
 * memory ran out; xa_free() frees it with its items. */
char **xa_parse_list(const char *text);

/* `key:value` or bare keys, between commas or spaces. */
char **xa_parse_tags(const char *text);

/* Cuts white space from both ends, in place. */
char *xa_trim(char *text);

/* Trims, and drops a pair of quotes that encloses the whole text. */
char *xa_unquote(char *text);

/* Whether `text` starts with `lower_case` in any case. */
bool xa_starts_with_word(const char *text, const char *lower_case);
bool xa_is_word(const char *text, const char *lower_case);

/* Removes `user:password@` from a URL, in place. */
void xa_strip_credentials(char *url);
