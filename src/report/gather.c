#include "report/gather.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "output/display.h"
#include "profile/join.h"
#include "report/levels.h"
#include "report/readers.h"

#define PROGRESS_EVERY 64 /* profiles */

struct gathering {
	const struct report_settings *settings;
	struct time_range range;
	struct join *join;
	const input_list *inputs;
	const char *first; /* the path of the first profile that was added */
	uint64_t skipped;
	bool has_filtered;		     /* a profile that was stored after filters */
	ARRAY(const struct input *) damaged; /* whose copies are still to be read */
	struct profile_info neighbour;	     /* of the daemon's profile that was read last */
	level_list levels; /* which are joined once it is known which are the last */
	uint64_t levels_read;
	bool has_unplaced_level;
	struct gathered *result;
};

static const char *label_or_null(const struct profile *profile, labels_id labels, enum label key)
{
	const char *text = profile_label_text(profile, labels, key);

	return *text ? text : NULL;
}

static bool is_selected(const struct profile *profile, labels_id labels, void *context)
{
	const struct process_selection *selection = context;
	pid_t pid = (pid_t)profile_label_number(profile, labels, LABEL_PID);

	return pid_list_has(&selection->pids, pid) ||
	       selector_matches(&selection->selector,
				label_or_null(profile, labels, LABEL_CONTAINER),
				label_or_null(profile, labels, LABEL_CONTAINER_ID),
				label_or_null(profile, labels, LABEL_POD),
				label_or_null(profile, labels, LABEL_NAMESPACE),
				label_or_null(profile, labels, LABEL_UNIT));
}

static int refuse_mixture(const struct gathering *gathering, const char *path,
			  const struct profile *profile)
{
	autofree char *before = display_measure(join_peek(gathering->join));
	autofree char *measure = display_measure(profile);

	return log_failure(
		-EINVAL,
		"%s measures %s and %s measures %s, so their sum would mean nothing. Report on each kind by itself",
		gathering->first, before, path, measure);
}

/* One bad file must not cost the rest of a folder, but a file that was asked for must be there. */
static int skip_input(const struct input *input, const char *why)
{
	if (input->named)
		return log_failure(-EINVAL, "cannot read %s: %s", input->path, why);
	log_warning("skipped %s: %s", input->path, why);
	return 0;
}

static void tell_of_filters(const char *path, const struct profile *profile)
{
	autofree char *kept = display_weight(profile, profile_total_weight(profile));
	autofree char *whole = display_weight(profile, profile_info(profile)->whole);

	log_info("%s was filtered before it was stored, and holds %s of %s", path, kept, whole);
}

static int join_profile(struct gathering *gathering, const struct input *input,
			const struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	struct gathered *result = gathering->result;
	int r = join_add(gathering->join, profile);

	gathering->first = gathering->first ?: input->path;
	if (r == -EMEDIUMTYPE)
		return refuse_mixture(gathering, input->path, profile);
	if (r < 0)
		return log_failure(r, "with %s the profiles add up to more than 2^63. Join fewer",
				   input->path);

	if (info->whole && !TAKE(gathering->has_filtered, true))
		tell_of_filters(input->path, profile);
	if (!result->without_times && profile_sample_count(profile) && !profile_timeline(profile))
		result->without_times = xstrdup(input->path);
	result->unfiltered_total =
		MIN(result->unfiltered_total + profile_total_weight(profile), INT64_MAX);
	interner_add(&result->files, &input->identity, sizeof(input->identity));
	return 0;
}

static bool has_selected(const struct profile *profile, const struct process_selection *selection)
{
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		if (is_selected(profile, profile_sample(profile, i)->labels, (void *)selection))
			return true;
	return false;
}

/* May take over the profile. */
static int add_profile(struct gathering *gathering, const struct input *input,
		       struct profile **profile)
{
	const struct profile_info *info = profile_info(*profile);
	const struct process_selection *selection = &gathering->settings->selection;
	struct level level = {.input = input};

	if (!info->start_ns && !time_range_is_all(gathering->range)) {
		gathering->skipped++;
		return skip_input(
			input, "it doesn't say when it was taken, which --since and --until need");
	}
	if (!time_range_takes(gathering->range, info->start_ns, info->duration_ns))
		return 0;
	if (!measure_is_level(&info->measure))
		return join_profile(gathering, input, *profile);

	gathering->levels_read++;
	gathering->has_unplaced_level |= !level_is_placed(*profile);
	if (!level_is_placed(*profile))
		return join_profile(gathering, input, *profile);
	level.is_wanted = !selection_names_any(selection) || has_selected(*profile, selection);
	level.profile = TAKE_PTR(*profile);
	levels_add(&gathering->levels, level);
	return 0;
}

static int join_levels(struct gathering *gathering)
{
	level_list *levels = &gathering->levels;
	int r = 0;

	levels_settle(levels);
	array_each(level, levels)
		r = r ?: join_profile(gathering, level->input, level->profile);
	if (r < 0 || gathering->levels_read < 2)
		return r;
	if (gathering->has_unplaced_level)
		log_warning(
			"memory profiles that don't say their host and time are added up, as if they were of different processes");
	else if (levels->count < gathering->levels_read)
		log_info("memory is a level, so of %" PRIu64 " profiles only %s counts",
			 gathering->levels_read,
			 levels->count == 1 ? levels->items[0].input->path : "each host's last");
	return 0;
}

/* A folded copy has lost its time and its rate. Its name and its neighbour tell them. */
static int read_copy(const struct gathering *gathering, const struct input *input, const char *path,
		     struct profile **ret, char **why)
{
	const struct profile_info *like =
		input->start && gathering->neighbour.period ? &gathering->neighbour : NULL;
	struct read_options options = gathering->settings->reading;
	int r;

	options.folded_like = like;
	r = profile_read(path, &options, ret, why);
	if (r < 0 || profile_info(*ret)->start_ns)
		return r;
	profile_edit_info(*ret)->start_ns = input->start * NS_PER_S;
	profile_edit_info(*ret)->duration_ns = like ? like->duration_ns : 0;
	if (like && measure_is_level(&like->measure))
		strcpy(profile_edit_info(*ret)->host, like->host);
	if (!profile_sample_count(*ret))
		*why = xstrdup("it is empty");
	else if (selection_names_any(&gathering->settings->selection))
		*why = xstrdup("it doesn't say whose its samples are, which the selection needs");
	return *why ? -ENODATA : 0;
}

static int add_copy(struct gathering *gathering, const struct input *input)
{
	array_each(path, &input->copies) {
		cleanup(profile_freep) struct profile *profile = NULL;
		autofree char *why = NULL, *rate = NULL;
		int r = read_copy(gathering, input, *path, &profile, &why);

		if (shortage_explain(r))
			return log_failure(r, "cannot read %s: %s", *path, shortage_explain(r));
		if (r < 0) {
			log_warning("skipped %s: %s", *path, why);
			continue;
		}
		if (measure_is_time(&profile_info(profile)->measure))
			rate = xasprintf(", at %.0f Hz",
					 1 / ns_to_seconds(profile_info(profile)->period));
		log_info("read %s in place of %s%s", *path, path_basename(input->path), rate ?: "");
		return add_profile(gathering, input, &profile);
	}
	gathering->skipped++;
	return 0;
}

static int add_copies(struct gathering *gathering)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < gathering->damaged.count; i++)
		r = add_copy(gathering, gathering->damaged.items[i]);
	gathering->damaged.count = 0;
	return r;
}

static void show_progress(const input_list *inputs, const struct input *input)
{
	size_t number = input - inputs->items + 1;
	char line[64];

	if (number % PROGRESS_EVERY)
		return;
	snprintf(line, sizeof(line), "Reading profile %zu of %zu", number, inputs->count);
	log_progress(line);
}

static int add_result(void *context, struct read_result *result)
{
	struct gathering *gathering = context;
	const struct input *input = result->input;
	int r = result->status;

	show_progress(gathering->inputs, input);
	if (shortage_explain(r))
		return log_failure(r, "cannot read %s: %s", input->path, shortage_explain(r));
	if (r < 0) {
		array_push(&gathering->damaged, input);
		return skip_input(input, result->why);
	}
	if (input->start && profile_info(result->profile)->start_ns)
		gathering->neighbour = *profile_info(result->profile);
	return add_copies(gathering) ?: add_profile(gathering, input, &result->profile);
}

static int join_all(struct gathering *gathering)
{
	int r = readers_run(gathering->inputs, &gathering->settings->reading, add_result,
			    gathering);

	r = r ?: add_copies(gathering);
	array_free(&gathering->damaged);
	log_progress(NULL);
	r = r ?: join_levels(gathering);
	levels_clear(&gathering->levels);
	return r;
}

static char *describe_moment(uint64_t ns, const char *if_open)
{
	time_t seconds = (time_t)(ns / NS_PER_S);
	char text[64];

	if (ns == 0 || ns == UINT64_MAX)
		return xstrdup(if_open);
	strftime(text, sizeof(text), "%F %T %Z", localtime_r(&seconds, &(struct tm){}));
	return xstrdup(text);
}

static int refuse_nothing(const string_list *paths, struct time_range range)
{
	const char *where = paths->count == 1 ? paths->items[0] : "the inputs";
	autofree char *since = describe_moment(range.since, "the beginning");
	autofree char *until = describe_moment(range.until, "now");

	if (time_range_is_all(range))
		return log_failure(-ENOENT, "found no profile that can be read in %s", where);
	return log_failure(-ENOENT, "found no profile from %s to %s in %s. Widen the range", since,
			   until, where);
}

int report_gather(const struct report_settings *settings, const struct report_side *side,
		  struct history *history, struct gathered *ret)
{
	cleanup(join_freep) struct join *join = join_new(&(struct join_options){
		.selects = selection_names_any(&settings->selection) ? is_selected : NULL,
		.context = (void *)&settings->selection,
		.history = history,
	});
	cleanup(gathered_clear) struct gathered result = {};
	cleanup(inputs_clear) input_list inputs = {};
	struct gathering gathering = {settings, side->range, join, &inputs, .result = &result};
	cleanup(profile_freep) struct profile *profile = NULL;
	int r = inputs_find(&side->paths, side->range, &inputs) ?: join_all(&gathering);

	if (r < 0)
		return r;
	profile = join_finish(join);
	if (!profile)
		return refuse_nothing(&side->paths, side->range);
	if (history && gathering.levels_read) /* which are all of one time */
		history_clear(history);
	profile_edit_info(profile)->losses[LOSS_PROFILE_SKIPPED] += gathering.skipped;
	result.profile = TAKE_PTR(profile);
	*ret = TAKE(result, (struct gathered){});
	return 0;
}

void gathered_clear(struct gathered *gathered)
{
	profile_free(TAKE_PTR(gathered->profile));
	free(TAKE_PTR(gathered->without_times));
	interner_clear(&gathered->files);
}

int gathered_require_times(const struct gathered *gathered, const char *what)
{
	const struct profile *profile = gathered->profile;
	const struct measure *measure = &profile_info(profile)->measure;

	if (measure_is_level(measure))
		return log_failure(-ETIME, "%s shows time, and these profiles are of memory", what);
	if (gathered->without_times)
		return log_failure(
			-ETIME,
			"%s needs the time of each sample, which %s lacks. The pprof files of `brood record` and `brood daemon --times` have it",
			what, gathered->without_times);
	if (!measure_is_time(measure))
		return log_failure(-ETIME, "%s shows time, and these profiles count %s", what,
				   measure->type);
	if (profile_sample_count(profile) && !profile_timeline(profile))
		return log_failure(
			-ETIME,
			"%s needs the time of each sample, which is lost where profiles of different rates are joined. Report on each rate by itself",
			what);
	return 0;
}

uint32_t gathered_overlap(const struct gathered *a, const struct gathered *b)
{
	uint32_t count = 0, unused;

	for (uint32_t i = 0; i < interner_count(&a->files); i++)
		count += interner_find(&b->files, interner_get(&a->files, i, NULL),
				       sizeof(struct file_id), &unused);
	return count;
}
