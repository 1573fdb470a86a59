/* One JSON object with the tables of the text format, for scripts. docs/report.md has its keys. */
#include "output/json.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "output/annotation.h"
#include "output/calls/write.h"
#include "output/changes.h"
#include "output/display.h"
#include "output/format.h"
#include "output/group_table.h"
#include "output/imports.h"
#include "output/noise.h"

#define DIGITS_OF_A_DOUBLE 15

static json_t *amount_json(const struct profile *profile, uint64_t weight)
{
	if (measure_is_time(&profile_info(profile)->measure))
		return json_real(ns_to_seconds(weight));
	return json_integer((json_int_t)weight);
}

/* In a comparison, the base's amount goes beside it as `KEY_before`. */
static void set_amount(json_t *object, const char *key, const struct profile *profile,
		       uint64_t weight, uint64_t base)
{
	autofree char *base_key = xasprintf("%s_before", key);

	json_object_set_new(object, key, amount_json(profile, weight));
	if (profile_is_diff(profile))
		json_object_set_new(object, base_key, amount_json(profile, base));
}

/* Scripts get every row, unless they ask for fewer. */
static size_t rows_wanted(const struct listing *listing, size_t count)
{
	return MIN(count, listing->limit ?: count);
}

static json_t *function_json(const struct profile *profile, const struct ranking_row *row)
{
	autofree char *name = row->has_frame ? display_name(profile, row->frame) : NULL;
	string_id file = row->has_frame ? file_of_frame(profile, row->frame) : 0;
	json_t *function = json_pack("{s:s, s:s?, s:s}", "name", name ?: row->function, "file",
				     file ? profile_string(profile, file) : NULL, "kind",
				     display_kind(row->kind));

	set_amount(function, "self", profile, row->self, row->base_self);
	set_amount(function, "total", profile, row->total, row->base_total);
	return function;
}

/* What the list leaves out as noise comes last. */
static json_t *changes_json(const struct profile *profile, const struct listing *listing)
{
	cleanup(changes_clear) struct changes changes =
		changes_of(profile, listing_query(listing, listing_usual_charge(profile)));
	json_t *functions = json_array();

	for (size_t i = 0; i < rows_wanted(listing, changes.items.count); i++) {
		const struct change *change = &changes.items.items[i];
		json_t *function = function_json(profile, change->row);

		json_object_set_new(function, "noise", amount_json(profile, change->noise));
		json_object_set_new(function, "changed", json_boolean(change->trend < TREND_NOISE));
		json_array_append_new(functions, function);
	}
	return functions;
}

static json_t *functions_json(const struct profile *profile, const struct listing *listing)
{
	struct ranking_query query = listing_query(listing, listing_usual_charge(profile));
	cleanup(ranking_clear) struct ranking ranking = {};
	json_t *functions = json_array();

	ranking_fill(&ranking, profile, &query);
	for (size_t i = 0; i < rows_wanted(listing, ranking.rows.count); i++)
		json_array_append_new(functions, function_json(profile, &ranking.rows.items[i]));
	return functions;
}

static json_t *groups_json(const struct profile *profile, const struct format_options *options)
{
	cleanup(group_table_clear) struct group_table table =
		group_table_of(profile, &options->groups);
	json_t *groups = json_array();

	for (size_t i = 0; i < rows_wanted(&options->listing, table.rows.count); i++) {
		const struct group_row *row = &table.rows.items[i];
		json_t *labels = json_object(), *group = json_pack("{s:o}", "labels", labels);

		for (size_t j = 0; j < options->groups.count; j++) {
			autofree char *cell =
				group_cell(profile, row->labels, options->groups.keys[j]);

			json_object_set_new(labels, options->groups.keys[j], json_string(cell));
		}
		set_amount(group, "total", profile, row->total, row->base);
		json_array_append_new(groups, group);
	}
	return groups;
}

static json_t *imports_json(const struct profile *profile, const struct listing *listing)
{
	cleanup(profile_freep) struct profile *imports = profile_imports(profile);
	cleanup(ranking_clear) struct ranking ranking = {};
	json_t *modules = json_array();

	ranking_fill(&ranking, imports, &(struct ranking_query){.by_total = true});
	for (size_t i = 0; i < rows_wanted(listing, ranking.rows.count); i++) {
		const struct ranking_row *row = &ranking.rows.items[i];
		json_t *module = json_pack("{s:s}", "module", row->function);

		set_amount(module, "self", profile, row->self, row->base_self);
		set_amount(module, "total", profile, row->total, row->base_total);
		json_array_append_new(modules, module);
	}
	return modules;
}

static json_t *lines_json(const struct profile *profile, const struct format_options *options)
{
	cleanup(annotation_clear) struct annotation annotation = {};
	autofree char *why = NULL;
	json_t *lines = json_array();

	annotation_of(profile, options, &annotation, &why);
	array_each(time, &annotation.lines)
		json_array_append_new(lines,
				      json_pack("{s:I, s:o, s:o}", "line", (json_int_t)time->line,
						"self", amount_json(profile, time->self), "total",
						amount_json(profile, time->total)));
	return lines;
}

static json_t *losses_json(const struct profile_info *info)
{
	json_t *losses = json_object();

	for (size_t i = 0; i < LOSS_SLOTS; i++) {
		const char *name;
		uint64_t count = loss_at(info, i, &name);

		if (count)
			json_object_set_new(losses, name,
					    json_integer((json_int_t)MIN(count, INT64_MAX)));
	}
	return losses;
}

static json_t *about_json(const struct profile *profile)
{
	const struct measure *measure = &profile_info(profile)->measure;
	autofree char *type = text_printable(measure->type, strlen(measure->type));
	autofree char *unit = text_printable(measure->unit, strlen(measure->unit));
	json_t *about = json_pack("{s:s, s:s}", "measure", type, "unit",
				  measure_is_time(measure) ? "seconds" : unit);

	set_amount(about, "total", profile, profile_total_weight(profile),
		   profile_total_base(profile));
	if (profile_is_diff(profile))
		json_object_set_new(about, "noise", amount_json(profile, noise_of_total(profile)));
	if (profile_info(profile)->whole)
		json_object_set_new(about, "whole",
				    amount_json(profile, profile_info(profile)->whole));
	return about;
}

static int json_write(const struct profile *profile, const struct format_options *options,
		      FILE *out)
{
	json_t *all = about_json(profile);
	autofree char *text = NULL;

	if (options->groups.is_given)
		json_object_set_new(all, "groups", groups_json(profile, options));
	json_object_set_new(all, "functions",
			    (profile_is_diff(profile) ? changes_json : functions_json)(
				    profile, &options->listing));
	if (options->calls)
		json_object_set_new(all, "calls", calls_json(profile, options));
	if (options->listing.imports)
		json_object_set_new(all, "imports", imports_json(profile, &options->listing));
	if (options->listing.annotate)
		json_object_set_new(all, "lines", lines_json(profile, options));
	json_object_set_new(all, "lost", losses_json(profile_info(profile)));

	text = json_text(all, JSON_REAL_PRECISION(DIGITS_OF_A_DOUBLE));
	fprintf(out, "%s\n", text);
	return format_finish(out);
}

const struct format json_format = {
	.name = "json",
	.endings = ENDINGS(".json"),
	.is_for_scripts = true,
	.write = json_write,
};
