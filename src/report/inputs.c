#include "report/inputs.h"

#include <errno.h>
#include <string.h>

#include "base/interner.h"
#include "base/log.h"
#include "report/folder.h"

struct input *inputs_add(input_list *inputs, const char *path, const struct stat *status)
{
	struct stat own;

	array_push(inputs, (struct input){
				   .path = xstrdup(path),
				   .is_link = lstat(path, &own) == 0 && S_ISLNK(own.st_mode),
				   .identity = {status->st_dev, status->st_ino},
			   });
	return &inputs->items[inputs->count - 1];
}

static void input_clear(struct input *input)
{
	free(input->path);
	array_free_deep(&input->copies);
}

static bool is_new(struct interner *seen, const struct input *input)
{
	uint32_t count = interner_count(seen);

	return interner_add(seen, &input->identity, sizeof(input->identity)) == count;
}

/* A shell's wildcard names the link to the latest as well, and folders may overlap. */
static void drop_repeats(input_list *inputs)
{
	cleanup(interner_clear) struct interner seen = {};
	size_t kept = 0;

	array_each(input, inputs)
		if (input->named && !input->is_link)
			is_new(&seen, input);
	array_each(input, inputs) {
		if ((input->named && !input->is_link) || is_new(&seen, input))
			inputs->items[kept++] = *input;
		else
			input_clear(input);
	}
	inputs->count = kept;
}

int inputs_find(const string_list *paths, struct time_range range, input_list *inputs)
{
	array_each(path, paths) {
		struct stat status = {};

		if (strcmp(*path, "-") != 0 && stat(*path, &status) < 0)
			return log_failure(-errno, "cannot read %s: %s", *path, strerror(errno));
		if (!S_ISDIR(status.st_mode))
			inputs_add(inputs, *path, &status)->named = true;
		else if (inputs_add_folder(inputs, *path, range) < 0)
			return -EIO;
	}
	drop_repeats(inputs);
	return 0;
}

void inputs_clear(input_list *inputs)
{
	array_each(input, inputs)
		input_clear(input);
	array_free(inputs);
}
