/* The frame that a trace keeps in its variables, which PyPy calls virtualizable. */
#pragma once

#include "pypy.h"
#include "runtime/pypy/rpython.h"

/*
 * Which of that frame's fields in a guard's resume data is its instruction, from 1 on, or 0. Their
 * order was a dictionary's when PyPy was built.
 */
uint16_t pypy_find_own_instruction(const struct rpython *program, const struct pypy_frames *frames);
