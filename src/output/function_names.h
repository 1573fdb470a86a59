/* The parts of a Python function's name. */
#pragma once

/* `settle` for `Ledger.settle`, as Python before 3.11 calls it. */
const char *function_bare_name(const char *name);
