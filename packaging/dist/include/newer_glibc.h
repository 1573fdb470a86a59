/* What brood uses of glibc after 2.31. Each file is compiled behind this one. */
#pragma once

#include <asm/unistd.h>

#define GRND_INSECURE 0x04
#define SYS_openat2 __NR_openat2
#define closefrom(lowest) syscall(__NR_close_range, lowest, ~0U, 0)
