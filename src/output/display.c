#include "output/display.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

char *display_name(const struct profile *profile, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);

	if (frame->name)
		return xstrdup(profile_string(profile, frame->name));
	if (profile_frame_kind(profile, id) == FRAME_PYTHON)
		return xstrdup(MARKER_UNKNOWN);
	return xasprintf("0x%" PRIx64, frame->address);
}

static char *frame_text(const struct profile *profile, frame_id id, const char *file,
			bool with_line)
{
	uint32_t line = profile_frame(profile, id)->line;
	enum frame_kind kind = profile_frame_kind(profile, id);
	autofree char *name = display_name(profile, id);

	if (kind == FRAME_KERNEL)
		return xasprintf("%s_[k]", name);
	if (!file_of_frame(profile, id))
		return TAKE_PTR(name);
	if (kind == FRAME_PYTHON && with_line && line)
		return xasprintf("%s (%s:%" PRIu32 ")", name, file, line);
	return xasprintf("%s (%s)", name, file);
}

char *display_frame(const struct profile *profile, const char *const *files, frame_id id,
		    bool with_line)
{
	string_id file = file_of_frame(profile, id);
	autofree char *cell = file_cell_name(profile_string(profile, file));

	return frame_text(profile, id,
			  cell
				  ?: files ? files[file]
					   : file_usual_name(profile, id),
			  with_line);
}

bool display_frame_can_read(const struct profile *profile, frame_id id, const char *text)
{
	const char *file = profile_string(profile, file_of_frame(profile, id));
	const char *shortest = file_usual_name(profile, id);

	if (!strstr(text, shortest))
		return false;
	for (;; file = strchr(file, '/') + 1) {
		autofree char *function = frame_text(profile, id, file, false);
		autofree char *line = frame_text(profile, id, file, true);

		if (strcmp(text, function) == 0 || strcmp(text, line) == 0)
			return true;
		if (file == shortest)
			return false;
	}
}

const char *display_kind(enum frame_kind kind)
{
	static const char *const names[FRAME_KIND_COUNT] = {
		[FRAME_PYTHON] = "python",	     [FRAME_NATIVE] = "native",
		[FRAME_INTERPRETER] = "interpreter", [FRAME_KERNEL] = "kernel",
		[FRAME_MARKER] = "marker",
	};

	return names[kind];
}

char *display_charge(const struct profile *profile, bool python_first)
{
	return xasprintf("native %s charged to %s",
			 measure_is_level(&profile_info(profile)->measure) ? "memory" : "time",
			 python_first ? "its Python caller" : "the leaf");
}

char *display_weight(const struct profile *profile, uint64_t weight)
{
	return measure_amount(&profile_info(profile)->measure, weight);
}

char *display_change(const struct profile *profile, uint64_t before, uint64_t now)
{
	autofree char *size = display_weight(profile, now < before ? before - now : now - before);

	return xasprintf("%c%s", now < before ? '-' : '+', size);
}

char *display_measure(const struct profile *profile)
{
	return measure_title(&profile_info(profile)->measure);
}

/* A level is that of its profile's end. */
static char *display_span(const struct profile *profile, uint64_t start_ns, uint64_t duration_ns)
{
	bool is_level = measure_is_level(&profile_info(profile)->measure);
	time_t seconds = (time_t)((start_ns + (is_level ? duration_ns : 0)) / NS_PER_S);
	char start[32] = "", duration[32] = "";
	struct tm utc;

	if (start_ns)
		strftime(start, sizeof(start), is_level ? ", at %F %T UTC" : ", %F %T UTC",
			 gmtime_r(&seconds, &utc));
	if (duration_ns && !is_level)
		snprintf(duration, sizeof(duration), ", %.2f s long", ns_to_seconds(duration_ns));
	return xasprintf("%s%s", start, duration);
}

char *display_title(const struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	autofree char *measure = display_measure(profile);
	autofree char *host = text_printable(info->host, strlen(info->host));
	autofree char *span = display_span(profile, info->start_ns, info->duration_ns);

	return xasprintf("%s%s%s%s", measure, *host ? " on " : "", host, span);
}

char *display_base(const struct profile *profile)
{
	static const char *const scalings[] = {
		[SCALED_TO_DURATION] = "scaled to the same duration",
		[SCALED_TO_TOTAL] = "scaled to the same total",
		[NOT_SCALED] = "not scaled",
	};
	const struct base_info *base = &profile_info(profile)->base;
	uint64_t before = profile_total_base(profile), now = profile_total_weight(profile);
	autofree char *span = display_span(profile, base->start_ns, base->duration_ns);
	autofree char *before_text = display_weight(profile, before);
	autofree char *now_text = display_weight(profile, now);
	autofree char *growth = xasprintf(" (%+.1f%%)", display_share(now, before) - 100);

	if (base->scaling == SCALED_TO_TOTAL &&
	    !(base->duration_ns && profile_info(profile)->duration_ns))
		return xasprintf(
			"Compared with a base%s, scaled to the same total, since a duration is unknown.",
			span);
	return xasprintf("Compared with a base%s, %s: %s before, %s now%s.", span,
			 scalings[base->scaling], before_text, now_text, before ? growth : "");
}

double display_share(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
