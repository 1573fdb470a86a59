#include <sys/param.h>

#include "base/units.h"
#include "output/calls/doings.h"
#include "output/calls/write.h"
#include "output/display.h"

/* A call's state and phase change as it goes, so they are no labels of its own. */
static json_t *labels_json(const struct profile *profile, const struct call_account *account)
{
	struct labels labels = profile_labels(profile, account->labels);
	json_t *object = json_object();

	array_each(label, &labels)
		if (label->key != LABEL_STATE && label->key != LABEL_PHASE)
			json_object_set_new(object, profile_string(profile, label->key),
					    label->is_number ? json_integer(label->number)
							     : json_string(profile_string(
								       profile, label->text)));
	if (account->call.task)
		json_object_set_new(object, "task", json_string(account->call.task));
	return object;
}

static json_t *doing_json(const struct profile *profile, const char *const *files,
			  const struct doing *doing)
{
	json_t *frames = json_array();

	array_each(frame, &doing->frames) {
		autofree char *text = display_frame(profile, files, *frame, true);

		json_array_append_new(frames, json_string(text));
	}
	return json_pack("{s:o, s:s?, s:f}", "frames", frames, "state",
			 *doing->state ? doing->state : NULL, "total",
			 ns_to_seconds(doing->weight));
}

static json_t *call_json(const struct profile *profile, const char *const *files,
			 const struct call_account *account)
{
	const struct call *call = &account->call;
	uint64_t origin = MIN(call->start_ns, profile_info(profile)->start_ns);
	json_t *doings = json_array();

	for (size_t i = 0; i < account->doing_count; i++)
		json_array_append_new(doings, doing_json(profile, files, &account->doings[i]));
	return json_pack("{s:s, s:s?, s:f, s:f, s:o, s:b, s:o}", "name", call->name, "file",
			 *call->file ? call->file : NULL, "start",
			 ns_to_seconds(call->start_ns - origin), "duration",
			 ns_to_seconds(call->duration), "labels", labels_json(profile, account),
			 "cut", call->is_cut, "did", doings);
}

json_t *calls_json(const struct profile *profile, const struct format_options *options)
{
	cleanup(call_accounts_clear) struct call_accounts accounts =
		call_accounts_of(options->calls, profile, &options->own_code);
	autofree const char **files = file_names_of(profile);
	size_t count = MIN(accounts.items.count, options->listing.limit ?: SIZE_MAX);
	json_t *calls = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(calls, call_json(profile, files, &accounts.items.items[i]));
	return calls;
}
