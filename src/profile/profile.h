/*
 * A profile: how often each stack was seen under each set of labels.
 *
 * Strings, mappings, frames, stacks and label sets are each stored once and referred to by dense
 * numbers, which mean nothing outside their profile. Pointers to them last as long as it does.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "loss.h"
#include "profile/measure.h"
#include "profile/timeline.h"

/* String 0 is empty, and stands for "none". */
typedef uint32_t string_id;
typedef uint32_t mapping_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;
typedef uint32_t labels_id;

enum frame_kind {
	FRAME_PYTHON,
	FRAME_NATIVE,
	FRAME_INTERPRETER, /* native code of the interpreter itself */
	FRAME_KERNEL,
	FRAME_MARKER, /* brood's own, named in brackets */
	FRAME_KIND_COUNT,
};

#define MARKER_TRUNCATED "[truncated]"
#define MARKER_UNKNOWN "[unknown]"
#define MARKER_GC "[gc]"
#define MARKER_JIT "[jit]"
#define MARKER_NATIVE "[native]"
#define MARKER_BEFORE_BROOD "[before brood]"
#define MARKER_INHERITED "[inherited]"

/* Where code comes from. Only native and interpreter code has a path. */
struct mapping {
	enum frame_kind kind;
	string_id path;
	string_id build_id; /* in hexadecimal */
	uint32_t source;    /* until the profile is symbolized, what to name its frames from */
};

/* One function on a stack. An inlined function is a frame of its own. */
struct frame {
	/*
	 * Only in frames without a name: an address in the mapping's file, as its headers count
	 * them. Symbolizing names the frame, or else moves this to the start of its function.
	 */
	uint64_t address;
	mapping_id mapping;
	string_id name;
	string_id file; /* the source file */
	uint32_t line;
	uint32_t start_line;
	uint32_t unused; /* always 0: frames are compared as bytes */
};

/* The keys of brood's own labels: the first strings of every profile. Any string can be a key. */
enum label {
	LABEL_PID = 1,
	LABEL_TID,
	LABEL_PROCESS,
	LABEL_THREAD,
	LABEL_CONTAINER,
	LABEL_POD,
	LABEL_NAMESPACE,
	LABEL_UNIT,
	LABEL_CONTAINER_ID,
	LABEL_TASK,
	LABEL_STATE,
	LABEL_PHASE,
	LABEL_MEMORY,
	FIRST_OTHER_KEY,
};

/* The values of LABEL_MEMORY: whether an allocator shares the page out among small blocks. */
#define MEMORY_POOLED "pooled"
#define MEMORY_OWN "own"

/* The IDs of an OpenTelemetry span, in hexadecimal. */
#define TRACE_ID_LABEL "trace_id"
#define SPAN_ID_LABEL "span_id"

/* Stands for those of a label's values that are too many. */
#define OTHER_VALUES "[other]"

/* Whether a key is one of enum label; and whether it is either of those IDs. */
bool label_is_broods(const char *key);
bool label_is_of_trace(const char *key);

#define MAX_LABELS 256 /* of one sample */

/*
 * A key with a text, or with a number and perhaps its unit. With none of them it doesn't apply,
 * and the next rewrite drops it.
 */
struct label_pair {
	string_id key : 31;
	string_id is_number : 1;
	string_id text; /* of a number, its unit */
	int64_t number;
};

#define TEXT_LABEL(key_, text_) ((struct label_pair){.key = (key_), .text = (text_)})
#define NUMBER_LABEL(key_, number_) \
	((struct label_pair){.key = (key_), .is_number = true, .number = (number_)})

/* Whether it is of those that rules find, such as a route; or another tool's own text. */
static inline bool label_is_of_request(const struct label_pair *label)
{
	return label->key >= FIRST_OTHER_KEY && !label->is_number && label->text;
}

/* A key may be repeated. Sets are equal only if their order is, which is that of the keys above. */
struct labels {
	const struct label_pair *items;
	size_t count;
};

struct stack {
	const frame_id *frames; /* from the root to the leaf */
	size_t depth;		/* may be 0 */
};

struct sample {
	labels_id labels;
	stack_id stack;
	uint64_t count;
	uint64_t weight; /* in the unit of the profile's measure */
	uint64_t base;	 /* in a comparison, the weight that it is compared with */
	uint32_t slice;	 /* in a profile that has a history, when it was taken */
};

#define NO_SAMPLE UINT32_MAX /* as an index */

#define OTHER_LOSS_COUNT 16
#define LOSS_SLOTS (LOSS_COUNT + OTHER_LOSS_COUNT)

/* A loss that a later brood has counted, for a reason that this one doesn't know. */
struct other_loss {
	char name[40];
	uint64_t count;
};

enum base_scaling {
	NOT_COMPARED,
	SCALED_TO_DURATION,
	SCALED_TO_TOTAL,
	NOT_SCALED,
};

/* What a comparison is with. */
struct base_info {
	enum base_scaling scaling;
	double factor; /* by which its weights have been scaled */
	uint64_t start_ns, duration_ns, period;
	uint32_t first_track; /* of the comparison's timeline that is the base's, if any is */
};

struct profile_info {
	struct measure measure;
	char host[72];	 /* as the kernel has it: not yet printable */
	uint64_t period; /* the weight of one sample */
	uint64_t start_ns;
	uint64_t duration_ns;
	uint64_t accounted_ns;	  /* CPU time that the kernel charged to the profiled processes */
	uint64_t accounted_bytes; /* in a memory profile, their resident anonymous memory */
	uint64_t whole;		  /* if filters have left samples out, the total before them */
	uint64_t losses[LOSS_COUNT];
	struct other_loss other_losses[OTHER_LOSS_COUNT]; /* up to the first without a count */
	struct base_info base;
};

struct profile;

struct profile *profile_new(const struct profile_info *info);
void profile_free(struct profile *profile);
DEFINE_CLEANUP(struct profile *, profile_free);

const struct profile_info *profile_info(const struct profile *profile);
struct profile_info *profile_edit_info(struct profile *profile);

/*
 * For an empty profile that will only be copied, as by joining. From now on frames, stacks and
 * samples are appended without a search, so equal ones may have several numbers.
 */
void profile_allow_repeats(struct profile *profile);

/* Adds any bytes as printable UTF-8 without `;`, so that no format has to distrust a name. */
string_id profile_add_string(struct profile *profile, const char *text);
mapping_id profile_add_mapping(struct profile *profile, const struct mapping *mapping);
frame_id profile_add_frame(struct profile *profile, const struct frame *frame);
stack_id profile_add_stack(struct profile *profile, struct stack stack);
labels_id profile_add_labels(struct profile *profile, const struct labels *labels);

/* With the kind FRAME_PYTHON a marker stands for Python frames, and stays with --python-only. */
frame_id profile_add_marker(struct profile *profile, enum frame_kind kind, const char *name);

/* Changes a label that a set has, for all its samples so far. It may then equal another set. */
void profile_relabel(struct profile *profile, labels_id id, string_id key, const char *text);

/* Adds the amounts to the sample that has the same labels, stack and slice. Returns its index. */
uint32_t profile_add_sample(struct profile *profile, const struct sample *sample);

/* The same for several, which is quicker in a large profile. */
void profile_add_samples(struct profile *profile, const struct sample *samples, size_t count,
			 uint32_t *indexes);

/* By the numbers of one profile, those of another plus 1, or 0. */
struct renumbering {
	uint32_t *strings, *mappings, *frames, *stacks;
};

/* Finds what `profile` already has of the strings, mappings, frames and stacks of `from`. */
void profile_find_all(const struct profile *profile, const struct profile *from,
		      const struct renumbering *numbers);

const char *profile_string(const struct profile *profile, string_id id);
const struct mapping *profile_mapping(const struct profile *profile, mapping_id id);
const struct frame *profile_frame(const struct profile *profile, frame_id id);
enum frame_kind profile_frame_kind(const struct profile *profile, frame_id id);
struct stack profile_stack(const struct profile *profile, stack_id id);
struct labels profile_labels(const struct profile *profile, labels_id id);

/* The last value of that type under a key; 0, "" and 0 if there is none. */
string_id profile_label(const struct profile *profile, labels_id id, string_id key);
const char *profile_label_text(const struct profile *profile, labels_id id, string_id key);
int64_t profile_label_number(const struct profile *profile, labels_id id, string_id key);

/* Valid until the next sample is added. */
const struct sample *profile_sample(const struct profile *profile, uint32_t index);

/*
 * When its samples were taken, or NULL if that isn't known. rewrite_run() hands it on, so a filter
 * keeps the times of what it keeps.
 */
const struct timeline *profile_timeline(const struct profile *profile);

/*
 * Takes a reference. A moment's `sample` is an index into `places`, which have the profile's own
 * indexes or NO_SAMPLE; without any, it is such an index itself.
 */
void profile_set_timeline(struct profile *profile, struct timeline *timeline,
			  const uint32_t *places, size_t count);

/* Hands the timeline on to a copy. `new_indexes` says where each sample of `from` has gone. */
void profile_descend(struct profile *to, const struct profile *from, const uint32_t *new_indexes);

/* The sample that now holds a moment's `sample`; NULL and NO_SAMPLE if it has been left out. */
const struct sample *profile_descendant(const struct profile *profile, uint32_t origin);
uint32_t profile_descendant_index(const struct profile *profile, uint32_t origin);

/* The labels of the last sample of a track. False if the profile has none of its samples. */
bool profile_track_labels(const struct profile *profile, uint32_t track, labels_id *ret);

uint32_t profile_string_count(const struct profile *profile);
uint32_t profile_mapping_count(const struct profile *profile);
uint32_t profile_frame_count(const struct profile *profile);
uint32_t profile_stack_count(const struct profile *profile);
uint32_t profile_labels_count(const struct profile *profile);
uint32_t profile_sample_count(const struct profile *profile);

/* The sums over all samples. */
uint64_t profile_total_count(const struct profile *profile);
uint64_t profile_total_weight(const struct profile *profile);
uint64_t profile_total_base(const struct profile *profile);

/* Whether profile_diff() made it, or one that it is a copy of. */
bool profile_is_diff(const struct profile *profile);

/* Whether the totals can grow by this much and still be stored, as pprof's signed numbers. */
bool profile_has_room(const struct profile *profile, uint64_t count, uint64_t weight);

/* The bytes of memory in use, about. */
size_t profile_memory(const struct profile *profile);

const char *loss_name(enum loss loss);

/* A new string, such as "12 samples dropped because brood fell behind". */
char *loss_describe(enum loss loss, uint64_t count);

/* The same for all that a profile has counted; empty if nothing is lost. */
char *loss_describe_all(const struct profile_info *info, const char *separator);

/* The count and name of a reason, known or not, for an index below LOSS_SLOTS. */
uint64_t loss_at(const struct profile_info *info, size_t index, const char **name);

/* Counts a loss by its name in profiles. Unknown reasons that find no room are called `other`. */
void loss_add_named(struct profile_info *info, const char *name, uint64_t count);
void loss_add_all(struct profile_info *sum, const struct profile_info *info);
