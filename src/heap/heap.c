#include "heap/heap.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "heap/selected.h"
#include "heap/subject.h"

#define MAX_SUBJECTS 512

/* So many are made even if they take longer than the time that was asked for. */
#define LEAST_READINGS 12

/* For counting again, shared by all processes. */
#define RECOUNT_NS (250 * NS_PER_MS)

/* A signal that follows another sooner is the same, passed on by a parent such as `timeout`. */
#define ECHO_NS (500 * NS_PER_MS)

struct survey {
	const struct heap_settings *settings;
	struct session session;
	ARRAY(struct subject) subjects;
	size_t failures; /* processes that were wanted, and can't be read */

	bool is_watching, is_cancelled;
	uint64_t stopped_at; /* when a signal ended the watch, or 0 */
};

static void survey_clear(struct survey *survey)
{
	array_each(subject, &survey->subjects)
		subject_close(subject);
	array_free(&survey->subjects);
	session_close(&survey->session);
}

/* It is an error where nothing else was asked for. */
static void note_failure(struct survey *survey, pid_t pid, const char *interpreter, const char *why)
{
	const struct process_selection *selection = &survey->settings->session.selection;
	bool is_alone = selection->pids.count == 1 && !selection->children &&
			selector_is_empty(&selection->selector);
	autofree char *which =
		interpreter ? xasprintf("%d (%s)", pid, interpreter) : xasprintf("%d", pid);

	log_message(is_alone ? LOG_LEVEL_ERROR : LOG_LEVEL_WARNING,
		    "the heap of process %s can't be read: %s", which, why);
	survey->failures++;
}

static int open_subjects(struct survey *survey, const pid_list *pids)
{
	const struct process_selection *selection = &survey->settings->session.selection;
	cleanup(files_freep) struct files *files = files_new(NULL, NULL);
	size_t forbidden = 0;

	array_each(pid, pids) {
		struct subject subject;
		int r = subject_open(files, *pid, &subject);
		bool is_named = pid_list_has(&selection->pids, *pid);

		if (r == 0)
			array_push(&survey->subjects, subject);
		else if (r == -ETIMEDOUT)
			note_failure(survey, *pid, NULL, "its files or its memory do not answer");
		else if (r == -EACCES && is_named)
			note_failure(survey, *pid, NULL,
				     "that needs root or CAP_SYS_PTRACE. Run brood with sudo");
		else if (is_named && !selection->children)
			note_failure(survey, *pid, NULL,
				     r == -ENOEXEC ? "it runs no Python" : "it has ended");
		forbidden += r == -EACCES && !is_named;
		if (survey->subjects.count > MAX_SUBJECTS)
			return log_failure(
				-E2BIG,
				"more than %d Python processes are selected. Select fewer, as with --pids",
				MAX_SUBJECTS);
	}
	if (forbidden) {
		autofree char *count = text_counted(forbidden, "process{es}");

		log_warning("%s can't be looked at without root or CAP_SYS_PTRACE", count);
	}
	return 0;
}

/* One signal ends the watch. Any other cancels the command. */
static bool goes_on(struct survey *survey)
{
	struct signalfd_siginfo signal;

	while (exit_watch_take_signal(survey->session.watch, &signal)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		survey->stopped_at = survey->stopped_at ?: now;
		survey->is_cancelled |= !survey->is_watching || now - survey->stopped_at > ECHO_NS;
	}
	return !survey->is_cancelled;
}

static void count_objects(struct survey *survey)
{
	uint64_t patience = survey->settings->duration_ns ? RECOUNT_NS : 0;

	array_each(subject, &survey->subjects)
		if (goes_on(survey))
			subject_count_objects(subject, patience / survey->subjects.count);
}

/* Returns whether any process can still be read. */
static bool measure_holders(struct survey *survey)
{
	bool is_any_left = false;

	array_each(subject, &survey->subjects) {
		if (!goes_on(survey))
			return false;
		subject_measure_holders(subject);
		is_any_left |= !subject->problem;
	}
	return is_any_left;
}

static void drop_unreadable(struct survey *survey)
{
	size_t kept = 0;

	array_each(subject, &survey->subjects) {
		if (!subject->problem) {
			survey->subjects.items[kept++] = *subject;
			continue;
		}
		note_failure(survey, subject->instance.pid, subject->interpreter, subject->problem);
		subject_close(subject);
	}
	survey->subjects.count = kept;
}

static bool is_watch_over(struct survey *survey)
{
	return !goes_on(survey) || survey->stopped_at ||
	       (session_has_ended(&survey->session) &&
		!survey->settings->session.selection.children);
}

/* False if the watch is over sooner. */
static bool wait_until(struct survey *survey, uint64_t deadline)
{
	struct pollfd watch = {exit_watch_fd(survey->session.watch), POLLIN, 0};

	while (!is_watch_over(survey)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		struct timespec timeout = ns_to_timespec(deadline - now);

		if (now >= deadline)
			return true;
		ppoll(&watch, 1, &timeout, NULL);
	}
	return false;
}

/* Once the time is up. */
static bool needs_reading(const struct survey *survey, unsigned done)
{
	array_each(subject, &survey->subjects)
		if (!survey->stopped_at && !subject->problem &&
		    trends_are_in_doubt(&subject->holders))
			return true;
	return done < LEAST_READINGS;
}

/* The readings are spread evenly. Beyond the least, they get at most half of the time. */
static void watch_holders(struct survey *survey)
{
	uint64_t duration = survey->settings->duration_ns;
	uint64_t step = duration / (MAX_READINGS - BASE_READINGS);
	uint64_t now = clock_ns(CLOCK_MONOTONIC), start = now, end = start + duration, cost = 0;
	autofree char *count = text_counted(survey->subjects.count, "process{es}");
	autofree char *time = describe_duration(duration);

	survey->is_watching = true;
	log_info("watching %s for %s", count, time);
	for (unsigned done = BASE_READINGS;
	     done < MAX_READINGS && (now < end || needs_reading(survey, done)); done++) {
		uint64_t due = MAX(start + step * (done + 1 - BASE_READINGS),
				   now + (done < LEAST_READINGS ? 0 : cost));
		uint64_t began;

		if (!wait_until(survey, MIN(due, end)))
			end = now;
		began = clock_ns(CLOCK_MONOTONIC);
		if (!measure_holders(survey))
			break;
		now = clock_ns(CLOCK_MONOTONIC);
		cost = now - began;
	}
}

static void warn_of_gaps(const struct subject *subject)
{
	pid_t pid = subject->instance.pid;

	if (subject->problem)
		log_warning(
			"process %d was not watched to the end, so its types are as at the start: %s",
			pid, subject->problem);
	for (enum heap_loss loss = 0; loss < HEAP_LOSS_COUNT; loss++) {
		autofree char *text = NULL;

		if (!subject->losses[loss] || !heap_losses[loss].warning)
			continue;
		text = text_counted(subject->losses[loss], heap_losses[loss].warning);
		log_warning("in process %d, %s", pid, text);
	}
}

static int compare_processes(const void *first, const void *second)
{
	const struct heap_process *a = first, *b = second;

	int by_growth = COMPARE(b->total.growth, a->total.growth);

	return by_growth ?: COMPARE(b->total.bytes, a->total.bytes) ?: COMPARE(a->pid, b->pid);
}

static int write_findings(const struct survey *survey)
{
	autoarray heap_process_list processes = {};
	int r;

	array_each(subject, &survey->subjects) {
		warn_of_gaps(subject);
		array_push(&processes, subject_findings(subject));
	}
	array_sort(&processes, compare_processes);
	r = (survey->settings->json ? heap_write_json : heap_write_text)(&processes, stdout);
	array_each(process, &processes) {
		array_free(&process->types);
		array_free(&process->holders);
	}
	return r < 0 && r != -EPIPE ? log_failure(r, "cannot write: %s", strerror(-r)) : 0;
}

int heap_run(const struct heap_settings *settings)
{
	cleanup(survey_clear) struct survey survey = {.settings = settings};
	autoarray pid_list pids = {};
	int r = selected_list(&settings->session, &survey.session, &pids)
			?: open_subjects(&survey, &pids);

	if (r < 0)
		return r;

	/* At both ends a reading comes before the count, so that both growths are of one span. */
	measure_holders(&survey);
	count_objects(&survey);
	for (int i = 1; i < BASE_READINGS && settings->duration_ns; i++)
		measure_holders(&survey);
	drop_unreadable(&survey);
	if (survey.subjects.count && settings->duration_ns && goes_on(&survey)) {
		watch_holders(&survey);
		count_objects(&survey);
	}

	if (survey.is_cancelled)
		return log_failure(-EINTR, "interrupted");
	if (!survey.subjects.count && survey.failures)
		return -ENOTSUP;
	if (!survey.subjects.count)
		log_info("no Python process was found");
	return write_findings(&survey);
}
