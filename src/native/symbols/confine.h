/*
 * Limits for a helper that runs parsers. DWARF and mangled names are small programs, and any user
 * can write one that makes libdw or libiberty loop, or allocate without end. In a helper that costs
 * one file's names; and what an honest but huge file needed goes back to the system afterwards.
 */
#pragma once

/*
 * Around the work of a job, in a helper that runs no other kind. It can open no file from then on,
 * has limited memory, and dies if the job takes too long.
 */
void confine_begin(void);
void confine_end(void);
