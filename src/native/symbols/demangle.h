/* The symbols of C++ and Rust. */
#pragma once

/*
 * A new string without parameter lists, ABI tags and hashes, and if it is still long, without
 * template arguments. NULL if the symbol isn't mangled, or expands beyond all reason.
 */
char *demangle(const char *symbol);
