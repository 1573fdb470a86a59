/* Python frames as the daemon reads them, in the form that the kernel's walker gives its own. */
#pragma once

#include "base/interner.h"
#include "records.h"
#include "runtime/cpython/object.h"

typedef ARRAY(struct python_frame) python_frames;

struct code_description {
	uint64_t id;
	bool is_asyncio; /* it is from one of the files whose coroutines wait for other tasks */
	ARRAY(uint8_t) record; /* a RECORD_CODE */
};

/* The code objects met during one visit. A zeroed one is empty. */
struct code_book {
	struct interner keys; /* numbered like `codes` */
	ARRAY(struct code_description) codes;
	size_t bytes;
};

void code_book_clear(struct code_book *book);

/* The address of the instruction after the one at which a frame stands, up to 3.12. */
uint64_t frame_next_instruction(struct remote *remote, uint64_t frame);

/* Appends a frame. Returns its code, valid until the book grows, or NULL if that is unreadable. */
const struct code_description *frame_read(struct remote *remote, struct code_book *book,
					  uint64_t frame, python_frames *frames);

/* Appends a thread's frames from `root` to the leaf. False if it is not running that frame. */
bool frames_from(struct remote *remote, struct code_book *book, uint64_t thread_state,
		 uint64_t root, python_frames *frames);
