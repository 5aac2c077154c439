#include "settings/parse.h"

#include <string.h>

#include "base/memory.h"
#include "tests/support/scratch.h"

static const char *joined(char **list) {
  const char *text = "";
  for (char **item = list; *item; item++) text = xt_format("%s<%s>", text, *item);
  xa_free(list);
  return text;
}

Test(parse, booleans) {
  bool value = false;
  for (const char *const *text = XT_LIST("true", "TRUE", "1", "Yes", "oN", "auto"); *text; text++) {
    cr_expect(xa_parse_bool(*text, &value) && value, "%s", *text);
  }
  for (const char *const *text = XT_LIST("False", "0", "NO", "off"); *text; text++) {
    cr_expect(xa_parse_bool(*text, &value) && !value, "%s", *text);
  }
  for (const char *const *text = XT_LIST("", "2", "tru", "true 1", "offf"); *text; text++) {
    cr_expect(!xa_parse_bool(*text, &value), "%s", *text);
  }
}

Test(parse, durations) {
  static const struct {
    const char *text;
    int64_t ns;
  } cases[] = {
      {"60", 60 * XA_SECOND},
      {"0.25", 250 * XA_MILLISECOND},
      {".5s", 500 * XA_MILLISECOND},
      {"250 MS", 250 * XA_MILLISECOND},
      {"1m30s", 90 * XA_SECOND},
      {"1h 1min", 3660 * XA_SECOND},
      {"7d", 604800 * XA_SECOND},
      {"3\u00b5s", 3000},
      {"1ns", 1},
      {"0", 0},
      {"0.1", 100 * XA_MILLISECOND},
  };
  int64_t ns;
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    cr_expect(xa_parse_duration(cases[i].text, &ns) && ns == cases[i].ns, "%s", cases[i].text);
  }
  for (const char *const *text = XT_LIST("", "s", ".", "-1", "1,5", "1e3", "1m30", "1 0", "5x",
                                         "nan", "9999999999", "99999999999999999999ns");
       *text; text++) {
    cr_expect(!xa_parse_duration(*text, &ns), "%s", *text);
  }
}

Test(parse, sizes) {
  static const struct {
    const char *text;
    uint64_t bytes;
  } cases[] = {
      {"1", 1},
      {"512k", 524288},
      {"64MiB", 64 << 20},
      {"64 mi", 64 << 20},
      {"2MB", 2000000},
      {"1.5G", 3U << 29},
      {"18446744073709551615", UINT64_MAX},
  };
  uint64_t bytes;
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    cr_expect(xa_parse_size(cases[i].text, &bytes) && bytes == cases[i].bytes, "%s", cases[i].text);
  }
  for (const char *const *text = XT_LIST("", "-1", "1,024", "0x10", "1k1", "1.5", "524.288",
                                         "20000000T", "18446744073709551616");
       *text; text++) {
    cr_expect(!xa_parse_size(*text, &bytes), "%s", *text);
  }
}

Test(parse, lists) {
  cr_expect_str_eq(joined(xa_parse_list("")), "");
  cr_expect_str_eq(joined(xa_parse_list(" a* , ,'b c',")), "<a*><b c>");
  cr_expect_str_eq(joined(xa_parse_list("map<int\\, int>::*,f\\*")), "<map<int, int>::*><f\\*>");
}

Test(parse, tags) {
  for (const char *const *text =
           XT_LIST("a:1,b:2", "a:1 b:2", " a:1 ,\tb:2, ", "a: 1, b : 2", "'a:1' \"b:2\"",
                   "a:1 b:2,", ":x,a:1,empty:,b:2", "a:1 empty: b:2", "a:1\nb:2", "a:1\u00a0b:2");
       *text; text++) {
    cr_expect_str_eq(joined(xa_parse_tags(*text)), "<a:1><b:2>", "%s", *text);
  }
  cr_expect_str_eq(joined(xa_parse_tags("team:Web Shop,canary")), "<team:Web Shop><canary>");
  cr_expect_str_eq(joined(xa_parse_tags("canary url:http://x:1/")), "<canary><url:http://x:1/>");
}

Test(parse, quotes_must_enclose_the_whole_value) {
  cr_expect_str_eq(xa_unquote(xt_format(" ' a b '\r\n")), "a b");
  cr_expect_str_eq(xa_unquote(xt_format("\u201ca\u201d\u00a0")), "a");
  cr_expect_str_eq(xa_unquote(xt_format("'a','b'")), "'a','b'");
  cr_expect_str_eq(xa_unquote(xt_format("\"")), "\"");
}
