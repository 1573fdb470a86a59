/* What a timer interrupt costs here, which no BPF program can see from inside one. */
#pragma once

#include <stdint.h>

/* Measures it, in about two milliseconds. A virtual machine's can take ten times a real one's. */
uint64_t interrupt_cost_ns(void);
