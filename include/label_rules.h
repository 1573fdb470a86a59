/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Rules that find a sample's labels among its program's objects, and what they have found. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define MAX_RULE_LABELS 16
#define MAX_RULES 128
#define MAX_RULE_SITES 64
#define MAX_RULE_STEPS 256
#define MAX_RULE_NAME 62
#define MAX_LABEL_BYTES 128 /* of a value, in UTF-8 */

/* In ASCII. */
struct rule_name {
	char text[MAX_RULE_NAME];
	__u8 length;
	bool is_prefix; /* of the text that is meant */
};

/* A rule's path leads from a frame, by one object after another, to a value. */
enum step_kind {
	STEP_VARIABLE, /* of the frame */
	STEP_CONTEXT,  /* a context variable */
	STEP_ATTRIBUTE,
	STEP_KEY,
	STEP_INDEX,

	/* One of these ends it. */
	STEP_VALUE,   /* text or an integer */
	STEP_SPAN,    /* OpenTelemetry's SpanContext */
	STEP_AWAITED, /* a future: the rules go on in the task that waits for it */
	STEP_OBJECT,  /* anything, of which only the address is taken */
	STEP_PREFIX,  /* text that is longer than a slash; likewise */
	STEP_NONE,    /* in place of a path */
};

struct rule_step {
	struct rule_name name;
	__u8 kind;
	bool is_optional; /* so that its absence is no sign of a moved name */
	__u16 index;
	char until;  /* the value stops short of this character, unless it is 0 */
	char after;  /* which counts only from the first of these on, if there is one */
	char blank;  /* stands for an empty value, unless it is 0 */
	char unused; /* in place of padding, since rules are hashed */
};

enum rule_role {
	ROLE_VALUE,	/* gives a label that has no value yet */
	ROLE_OTHERWISE, /* the same, but only where the rule before has found nothing there */
	ROLE_MOUNT,	/* also goes in front of a value from further in */
	ROLE_PREFIX,	/* only goes there, and only after ROLE_MOUNTED has found something */
	ROLE_HAND_OVER, /* ends in STEP_AWAITED, and has no label of its own */

	/* Conditions, which give no value. */
	ROLE_NEEDS, /* an object: the value is whole once that is provided */
	ROLE_PROVIDES,
	ROLE_MOUNTED, /* the value so far lacks a prefix */
	ROLE_WITHIN,  /* one of the callers should have a rule for the label */
};

static inline bool role_is_condition(enum rule_role role)
{
	return role >= ROLE_NEEDS;
}

struct label_rule {
	__u8 label; /* its number */
	__u8 role;
	__u8 first_step;
};

/* A function whose frames rules start from. Each name is matched against the end of the code's. */
struct rule_site {
	struct rule_name file;
	struct rule_name function, qualified; /* the second where code knows its class */
	__u8 first_rule, rule_count;
	bool has_mounts; /* among those */
};

/* The first site is no function's. Its rules start from the context, in every sample. */
#define NO_SITE 0

/* What the closures of asyncio's shield(), gather() and wait() call the future that they resolve.
 */
#define RELAY_NAMES               \
	{                         \
		"outer", "waiter" \
	}
#define RELAY_COUNT 2

struct label_rules {
	__u32 site_count;
	struct rule_site sites[MAX_RULE_SITES];
	struct label_rule rules[MAX_RULES]; /* by site */
	struct rule_step steps[MAX_RULE_STEPS];
	struct rule_name relays[RELAY_COUNT];
};

#define LABEL_MEMOS 4096

/* What all readers of labels share. */
struct label_tables {
	struct label_rules rules;
	__u64 memos[LABEL_MEMOS]; /* each a word, so that no two CPUs can tear one */
};

enum finding_kind {
	FOUND_TEXT,    /* followed by its characters */
	FOUND_NUMBER,  /* or by its digits, the lowest first */
	FOUND_SPAN,    /* or by those of the trace's ID; the span's is the next finding, a number */
	FOUND_NOTHING, /* the path has come to None, or to what is not yet set */
	FOUND_MOVED,   /* the objects are not as the rule says */
	FOUND_UNREAD,  /* memory was absent or changing, or there was too much of it */
};

/* How one rule has fared in one frame. What follows it is padded to a whole word. */
struct finding {
	__u8 rule, step;
	__u8 frame; /* any number that tells it from the frames before and after */
	__u8 kind;
	__u8 width; /* the bytes in a character, or the bits in a digit of 4 bytes */
	__u8 is_negative;
	__u16 size;
};

/* One character more than fits tells that a value has been cut. */
#define MAX_FINDING_BYTES (4 * (MAX_LABEL_BYTES + 2))

/* Once the findings take this much no more rules are tried, and so none of them can be trusted. */
#define FINDINGS_FULL 1024

/* Those of one sample, from the innermost frame on. */
struct findings {
	__u64 size;
	__u64 word[(FINDINGS_FULL + sizeof(struct finding) + MAX_FINDING_BYTES) / sizeof(__u64)];
};

_Static_assert(sizeof(struct finding) == sizeof(__u64), "a finding is a word");
