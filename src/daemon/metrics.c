#include "daemon/metrics.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/usage.h"
#include "proc/proc.h"

static struct memory_counts count_memory(const struct profile *profile)
{
	struct memory_counts counts = {.accounted = profile_info(profile)->accounted_bytes};

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);

		if (profile_label(profile, sample->labels, LABEL_MEMORY))
			counts.with_stack += sample->weight;
	}
	return counts;
}

void metrics_count(struct metrics *metrics, const struct profile *profile)
{
	if (measure_is_level(&profile_info(profile)->measure))
		metrics->memory = count_memory(profile);
	else
		metrics->samples += profile_total_count(profile);
	metrics->accounted_ns += profile_info(profile)->accounted_ns;
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
		metrics->losses[loss] += profile_info(profile)->losses[loss];
}

static double own_resident_bytes(void)
{
	uint64_t kibibytes = 0;

	proc_status_number(getpid(), "VmRSS:", 10, &kibibytes);
	return (double)KIB(kibibytes);
}

static void write_heading(const char *name, const char *help, FILE *out)
{
	fprintf(out, "# HELP brood_%s %s\n# TYPE brood_%s %s\n", name, help, name,
		text_ends_with(name, "_total") ? "counter" : "gauge");
}

static void write_text(const struct metrics *metrics, FILE *out)
{
	const struct archive_counts *archives = &metrics->archives;
	const struct {
		const char *name, *help;
		double value;
	} plain[] = {
		{"samples_total", "Samples taken.", metrics->samples},
		{"accounted_cpu_seconds_total",
		 "CPU time that the kernel charged to the profiled processes.",
		 ns_to_seconds(metrics->accounted_ns)},
		{"accounted_memory_bytes",
		 "Resident anonymous memory of the profiled processes, in the last memory profile.",
		 metrics->memory.accounted},
		{"attributed_memory_bytes", "The part of that which has a stack.",
		 metrics->memory.with_stack},
		{"oom_kills_total", "Profiled processes that were killed for lack of memory.",
		 metrics->oom_kills},
		{"profiles_written_total", "Profiles written.", archives->profiles_written},
		{"write_failures_total", "Times that the output folder could not be written.",
		 archives->write_failures},
		{"last_write_timestamp_seconds", "When the last profile was written.",
		 ns_to_seconds(archives->last_write_ns)},
		{"waiting_profiles", "Profiles in memory, waiting for the output folder.",
		 archives->waiting_profiles},
		{"stored_profiles", "Profiles in the output folder.", archives->stored_profiles},
		{"stored_bytes", "Their size, in all formats.", archives->stored_bytes},
		{"push_accepted_requests_total", "Requests that a server took.",
		 archives->push.accepted},
		{"push_refused_requests_total", "Requests that a server refused for good.",
		 archives->push.refused},
		{"push_failed_requests_total", "Tries that failed, and are repeated.",
		 archives->push.failed},
		{"push_waiting_profiles", "Profiles on disk, waiting for a server.",
		 archives->push.waiting},
		{"push_dropped_profiles_total",
		 "Profiles deleted or damaged before they were sent.", archives->push.dropped},
		{"last_reload_successful", "0 if the last reload was refused.",
		 !metrics->reload_failed},
		{"cpu_seconds_total", "The daemon's own CPU time.", ns_to_seconds(usage_cpu_ns())},
		{"kernel_cpu_seconds_total",
		 "CPU time that its BPF programs and their interrupts took from other tasks.",
		 ns_to_seconds(metrics->overhead->kernel_ns)},
		{"overhead_limit_ratio",
		 "--max-overhead as a share of all CPUs, or 0 for no limit.",
		 metrics->overhead->limit},
		{"overhead_shedding", "1 while native stacks are left out for --max-overhead.",
		 metrics->overhead->sheds_stacks},
		{"overhead_sample_weight",
		 "How many samples each one stands for. Above 1 only for --max-overhead.",
		 metrics->overhead->stride},
		{"resident_memory_bytes", "The daemon's own memory.", own_resident_bytes()},
	};

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		write_heading(plain[i].name, plain[i].help, out);
		fprintf(out, "brood_%s %.15g\n", plain[i].name, plain[i].value);
	}
	write_heading("losses_total", "Samples, or parts of them, that were lost.", out);
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
		fprintf(out, "brood_losses_total{reason=\"%s\"} %" PRIu64 "\n", loss_name(loss),
			loss == LOSS_UNWRITTEN ? archives->dropped_samples : metrics->losses[loss]);
}

int metrics_prepare(const char *path)
{
	autoclose int folder = file_open_folder(path);
	struct stat status;
	int r;

	if (folder < 0)
		return folder;
	/* Replacing would destroy a device such as /dev/null. */
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -EEXIST;
	file_clear_leftovers(folder);
	r = file_check_folder(folder);
	return r == -ENOSPC || r == -EDQUOT ? 0 : r;
}

int metrics_write(const struct metrics *metrics, const char *path)
{
	autoclose int folder = file_open_folder(path);
	cleanup(atomic_file_close) struct atomic_file file = {};
	int r = folder < 0 ? folder : atomic_file_open(folder, &file);

	if (r < 0)
		return r;
	write_text(metrics, file.stream);
	return atomic_file_commit(&file, path_basename(path), FILE_REPLACE | FILE_PUBLIC);
}
