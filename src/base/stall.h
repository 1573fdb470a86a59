/*
 * Which file systems and processes don't answer, in memory that brood shares with its helpers.
 *
 * A helper notes what it is about to wait for. If it is abandoned there, that thing is stalled
 * until the helper comes back, and whoever else asks for it is refused at once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_HELPERS 512

/* Names something that can stall. 0 names nothing. */
typedef uint64_t stall_key;

stall_key stall_key_of(const char *kind, uint64_t number);

/* That of the file system which a descriptor is on. It asks that file system nothing. */
stall_key stall_key_of_fd(int fd);

/* Comes before whatever may wait for the thing. False, and counted, if it is stalled. */
bool stall_enter(stall_key key);

/* In a job, after that: what the log is to call the thing. `below` is a path from `fd`, or "". */
void stall_name(const char *format, ...) __attribute__((format(printf, 1, 2)));
void stall_name_file(int fd, const char *below);

/* How often this thread has been refused, or has given up waiting. */
uint64_t stall_count(void);
void stall_count_one(void);

/* In a job: whether that has happened to it. If it fails after that, it fails with -ETIMEDOUT. */
bool stall_in_job(void);

/* Changes whenever what was refused may be worth another try. */
unsigned stall_recoveries(void);

/* The rest is for helper.c and spawner.c. Each helper has a slot. */

int stall_share(void);

/* In brood: a job starts; brood gives it up, unless it has just ended; the helper is gone. */
void stall_begin(unsigned slot, stall_key key);
bool stall_abandon(unsigned slot);
void stall_clear(unsigned slot);
void stall_note_recovery(void);

/* In brood: a new string that names what the helper waits for. */
char *stall_subject(unsigned slot);

/* In a helper: which slot is its own; its job ends, which is false if it was abandoned. */
void stall_take_slot(unsigned slot);
bool stall_end(void);

/* In a helper: keeps the key that its job began with, since page faults enter nothing. */
void stall_pin_key(void);
