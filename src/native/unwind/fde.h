/*
 * The entries of .eh_frame and .debug_frame. An FDE holds the program that computes one function's
 * rules; a CIE holds what many FDEs share.
 */
#pragma once

#include "base/cursor.h"

/* An entry without its length, and where it was found. */
struct frame_entry {
	struct cursor bytes;
	uint64_t address; /* of `bytes`; in .debug_frame, their offset */
	bool is_debug;	  /* from .debug_frame, which links its entries in another way */
};

/* Points into the bytes of both entries. */
struct fde {
	uint64_t start, end;
	uint64_t code_alignment, return_register;
	int64_t data_alignment;
	bool is_signal_frame;
	struct cursor common_program, program;
};

/* The address of the FDE's CIE, or false if the entry is no FDE. */
bool fde_cie_address(struct frame_entry entry, uint64_t *address);

bool fde_parse(struct frame_entry entry, struct frame_entry cie, struct fde *fde);
