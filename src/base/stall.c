#include "base/stall.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/alloc.h"

#define NAME_SIZE 512

enum state {
	IDLE,
	BUSY,
	ABANDONED
};

struct slot {
	_Atomic enum state state;
	_Atomic stall_key key;
};

static struct board {
	atomic_uint recoveries;
	atomic_uint slots_used; /* the others have never been abandoned */
	struct slot slots[MAX_HELPERS];
	char names[MAX_HELPERS][NAME_SIZE];
} * board;

static struct slot *own; /* NULL in brood itself */
static bool key_is_pinned;
static __thread uint64_t count;

stall_key stall_key_of(const char *kind, uint64_t number)
{
	return XXH3_64bits_withSeed(kind, strlen(kind), number);
}

stall_key stall_key_of_fd(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) < 0)
		return 0;
	return stall_key_of("device", makedev(status.stx_dev_major, status.stx_dev_minor));
}

static bool is_stalled(stall_key key)
{
	for (unsigned i = 0; board && key && i < board->slots_used; i++)
		if (board->slots[i].state == ABANDONED && board->slots[i].key == key)
			return true;
	return false;
}

bool stall_enter(stall_key key)
{
	/* Nobody wants the rest of an abandoned job. */
	if (is_stalled(key) || (own && own->state == ABANDONED)) {
		count++;
		return false;
	}
	if (own && !key_is_pinned)
		own->key = key;
	return true;
}

void stall_name(const char *format, ...)
{
	va_list arguments;

	if (!own || own->state == ABANDONED)
		return;
	va_start(arguments, format);
	vsnprintf(board->names[own - board->slots], NAME_SIZE, format, arguments);
	va_end(arguments);
}

void stall_name_file(int fd, const char *below)
{
	char link[sizeof("/proc/self/fd/-2147483648")], path[NAME_SIZE] = "";

	if (!own || key_is_pinned)
		return;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		strcpy(path, "...");
	below += strspn(below, "/");
	stall_name("%s%s%s", path, *below && strcmp(path, "/") != 0 ? "/" : "", below);
}

uint64_t stall_count(void)
{
	return count;
}

bool stall_in_job(void)
{
	return own && count;
}

void stall_count_one(void)
{
	count++;
}

unsigned stall_recoveries(void)
{
	return board ? board->recoveries : 0;
}

int stall_share(void)
{
	void *shared = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		return -errno;
	board = shared;
	return 0;
}

void stall_begin(unsigned slot, stall_key key)
{
	strcpy(board->names[slot], "a helper process");
	board->slots[slot].key = key;
	board->slots[slot].state = BUSY;
}

static bool leave_busy(struct slot *slot, enum state next)
{
	enum state expected = BUSY;

	return atomic_compare_exchange_strong(&slot->state, &expected, next);
}

bool stall_abandon(unsigned slot)
{
	unsigned used = board->slots_used;

	while (used <= slot && !atomic_compare_exchange_weak(&board->slots_used, &used, slot + 1))
		;
	return leave_busy(&board->slots[slot], ABANDONED);
}

void stall_clear(unsigned slot)
{
	if (atomic_exchange(&board->slots[slot].state, IDLE) == ABANDONED)
		stall_note_recovery();
}

void stall_note_recovery(void)
{
	board->recoveries++;
}

char *stall_subject(unsigned slot)
{
	return xstrndup(board->names[slot], NAME_SIZE);
}

void stall_take_slot(unsigned slot)
{
	own = &board->slots[slot];
}

bool stall_end(void)
{
	count = 0;
	return leave_busy(own, IDLE);
}

void stall_pin_key(void)
{
	key_is_pinned = true;
}
