/* Whether the host, and each Python process on it, can be profiled. */
#pragma once

/* Says so on standard output. Fails, and logs why, if the host can't. */
int check_run(void);
