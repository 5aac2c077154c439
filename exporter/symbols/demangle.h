/* Readable names for C++ and Rust symbols. */
#pragma once

/* With its NUL. A longer name is cut and ends in "...". */
#define XA_LONGEST_DEMANGLED 4096

enum xa_name_style {
  XA_NAME_FULL, /* shop::Cart::add(Item const&), which tells overloads apart. */
  XA_NAME_BARE, /* shop::Cart::add */
};

/* Returns `name`, filled in, or `symbol` itself if it is not mangled or not understood. Return
 * types and Rust's hashes are left out. Stack use grows with nesting, up to 768 KiB. */
const char *xa_demangle(const char *symbol, enum xa_name_style style,
                        char name[XA_LONGEST_DEMANGLED]);
