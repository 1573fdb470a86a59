#include "daemon/push/tags.h"

#include <string.h>

#include "base/text.h"

#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
	OWN_SERVICE,
	OWN_HOST,
	OWN_CONTAINER,
	OWN_POD,
	OWN_NAMESPACE,
	OWN_UNIT,
	OWN_COUNT
};

static const char *const own_names[OWN_COUNT][NAMING_COUNT] = {
	[OWN_SERVICE] = {"service_name", "service.name"},
	[OWN_HOST] = {"host", "host.name"},
	[OWN_CONTAINER] = {"container", "container.name"},
	[OWN_POD] = {"pod", "k8s.pod.name"},
	[OWN_NAMESPACE] = {"namespace", "k8s.namespace.name"},
	[OWN_UNIT] = {"unit", "systemd.unit"},
};

void tags_clear(tag_list *tags)
{
	array_each(tag, tags) {
		free(tag->name);
		free(tag->value);
	}
	array_free(tags);
}

/* A long value is cut between characters. */
static void set(tag_list *tags, const char *name, const char *value)
{
	size_t size = strnlen(value, MAX_TAG_SIZE);

	while ((value[size] & 0xc0) == 0x80)
		size--;
	array_each(tag, tags) {
		if (strcmp(tag->name, name) == 0) {
			free(TAKE(tag->value, xstrndup(value, size)));
			return;
		}
	}
	array_push(tags, (struct tag){xstrdup(name), xstrndup(value, size)});
}

tag_list tags_copy(const tag_list *tags)
{
	tag_list copy = {};

	array_each(tag, tags)
		set(&copy, tag->name, tag->value);
	return copy;
}

char *tags_join(const tag_list *tags)
{
	char *text = xstrdup("");

	array_each(tag, tags)
		free(TAKE(text, xasprintf("%s%s=%s\n", text, tag->name, tag->value)));
	return text;
}

const char *tags_add(tag_list *tags, const char *text)
{
	size_t length = strspn(text, LETTERS ".0123456789");
	autofree char *name = xstrndup(text, length), *printable = NULL;
	const char *value = text + length + 1;

	if (!strspn(text, LETTERS) || text_after(text, "__") || text[length] != '=' || !*value)
		return "NAME=VALUE, where NAME has letters, digits, _ and ., and starts with neither a digit, . nor __";
	printable = text_printable(value, strlen(value));
	if (length > MAX_TAG_SIZE || strlen(value) > MAX_TAG_SIZE || strcmp(printable, value) != 0)
		return "a name and a value of printable UTF-8, each of at most 1024 bytes";
	if (!strcmp(name, label_name(LABEL_PROCESS)) || !strcmp(name, label_name(LABEL_STATE)))
		return "another name, since brood gives this one to each sample";
	set(tags, name, value);
	return tags->count > MAX_USER_TAGS ? "at most 16 labels" : NULL;
}

struct labels tags_source(const struct profile *profile, const struct labels *labels)
{
	struct labels source = {
		.text[LABEL_CONTAINER] = labels->text[LABEL_CONTAINER],
		.text[LABEL_POD] = labels->text[LABEL_POD],
		.text[LABEL_NAMESPACE] = labels->text[LABEL_NAMESPACE],
	};

	/* Scopes are left out, since there is a new one for each login and each container. */
	if (text_ends_with(profile_string(profile, labels->text[LABEL_UNIT]), ".service"))
		source.text[LABEL_UNIT] = labels->text[LABEL_UNIT];
	if (!source.text[LABEL_CONTAINER] && !source.text[LABEL_UNIT])
		source.text[LABEL_PROCESS] = labels->text[LABEL_PROCESS];
	return source;
}

static char *service_of(const struct profile *profile, const struct labels *source)
{
	const char *unit = profile_string(profile, source->text[LABEL_UNIT]);
	const char *process = profile_string(profile, source->text[LABEL_PROCESS]);
	size_t length = strcspn(process, "/"); /* `kworker/3:1` is no service of its own */

	if (source->text[LABEL_CONTAINER])
		return xstrdup(profile_string(profile, source->text[LABEL_CONTAINER]));
	if (*unit)
		return xstrndup(unit, strrchr(unit, '.') - unit);
	return length ? xstrndup(process, length) : xstrdup(*process ? process : "unknown_service");
}

static const char *translated(const char *name, enum tag_naming naming)
{
	for (size_t own = 0; own < OWN_COUNT; own++)
		for (enum tag_naming other = 0; other < NAMING_COUNT; other++)
			if (strcmp(name, own_names[own][other]) == 0)
				return own_names[own][naming];
	return name;
}

static int compare_tags(const void *left, const void *right)
{
	return strcmp(((const struct tag *)left)->name, ((const struct tag *)right)->name);
}

tag_list tags_for(const struct profile *profile, const struct labels *source, const tag_list *users,
		  enum tag_naming naming)
{
	const char *raw_host = profile_info(profile)->host;
	autofree char *host = text_printable(raw_host, strlen(raw_host));
	autofree char *service = service_of(profile, source);
	const char *values[OWN_COUNT] = {
		[OWN_SERVICE] = service,
		[OWN_HOST] = host,
		[OWN_CONTAINER] = profile_string(profile, source->text[LABEL_CONTAINER]),
		[OWN_POD] = profile_string(profile, source->text[LABEL_POD]),
		[OWN_NAMESPACE] = profile_string(profile, source->text[LABEL_NAMESPACE]),
		[OWN_UNIT] = profile_string(profile, source->text[LABEL_UNIT]),
	};
	tag_list tags = {};

	for (size_t own = 0; own < OWN_COUNT; own++)
		if (*values[own])
			set(&tags, own_names[own][naming], values[own]);
	array_each(tag, users)
		set(&tags, translated(tag->name, naming), tag->value);
	array_sort(&tags, compare_tags);
	return tags;
}
