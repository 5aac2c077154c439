#include "exporter/symbols/demangle.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <string.h>

#include "tests/support/scratch.h"

static char name[XA_LONGEST_DEMANGLED];

static const char *full(const char *symbol) {
  return xa_demangle(symbol, XA_NAME_FULL, name);
}

static const char *repeat(const char *text, int count) {
  char *result = xt_alloc((strlen(text) * (size_t)count) + 1);
  for (char *end = result; count > 0; count--) end = stpcpy(end, text);
  return result;
}

Test(demangle, cxx) {
  cr_expect_str_eq(full("_ZN4shop4Cart3addERK4Item"), "shop::Cart::add(Item const&)");
  cr_expect_str_eq(xa_demangle("_ZN4shop4Cart3addERK4Item", XA_NAME_BARE, name), "shop::Cart::add");
  cr_expect_str_eq(full("_Z3maxIiET_S0_S0_"), "max<int>(int, int)");
  cr_expect_str_eq(full("_Z1fv.cold"), "f() [clone .cold]");
}

Test(demangle, rust_loses_its_hashes) {
  cr_expect_str_eq(full("_ZN4shop4cart3add17h0123456789abcdefE"), "shop::cart::add");
  cr_expect_str_eq(full("_ZN4shop4cart3add17h0123456789abcdefE.llvm.123"), "shop::cart::add");
  cr_expect_str_eq(full("_ZN4shop13Cart$LT$T$GT$3add17h0123456789abcdefE"), "shop::Cart<T>::add");
  cr_expect_str_eq(full("_RNvNtCs1234_4shop4cart3add"), "shop::cart::add");
}

Test(demangle, other_symbols_are_left_alone) {
  static const char *const symbols[] = {"", "_", "i", "main", "_Z", "_Zzz", "_Read"};
  for (size_t i = 0; i < XA_LENGTH(symbols); i++) cr_expect_eq(full(symbols[i]), symbols[i]);
}

Test(demangle, a_symbol_too_long_for_libiberty_keeps_its_bare_name) {
  cr_expect_str_eq(full(xt_format("_ZN4shop3addE%s", repeat("4Item", 400))), "shop::add");
}

Test(demangle, a_name_that_doubles_at_every_step_is_cut) {
  const char *symbol = "_Z1f1A1BIS_S_E";
  for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++) {
    symbol = xt_format("%sS0_IS%c_S%c_E", symbol, *digit, *digit);
  }
  cr_assert_eq(strlen(full(symbol)), XA_LONGEST_DEMANGLED - 1);
  cr_expect_str_eq(name + XA_LONGEST_DEMANGLED - sizeof "...", "...");
}

static void *demangle_deep_nests(void *unused) {
  full(xt_format("_RINvC1a1f%slE", repeat("R", 4000)));
  full(xt_format("_Z1f%si%s", repeat("1AI", 250), repeat("E", 250)));
  full(xt_format("_Z1f%si", repeat("P", 1000)));
  return unused;
}

Test(demangle, deep_nests_fit_the_stated_stack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 768 << 10);
  pthread_t thread;
  cr_assert_eq(pthread_create(&thread, &attributes, demangle_deep_nests, NULL), 0);
  pthread_join(thread, NULL);
  cr_expect_str_eq(name, xt_format("f(int%s)", repeat("*", 1000)));
}
