#include "daemon/push/tags.h"

#include <string.h>

#include "base/text.h"
#include "daemon/push/workload.h"

#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* brood's own tags that have two names. Those with a key are that label as it is. */
static const struct own_tag {
	const char *names[NAMING_COUNT];
	string_id key;
} own_tags[] = {
	{.names = {"service_name", "service.name"}},
	{.names = {"host", "host.name"}},
	{.names = {"unit", "systemd.unit"}},
	{{"container", "container.name"}, LABEL_CONTAINER},
	{{"container_id", "container.id"}, LABEL_CONTAINER_ID},
	{{"pod", "k8s.pod.name"}, LABEL_POD},
	{{"namespace", "k8s.namespace.name"}, LABEL_NAMESPACE},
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
	const char *sign = text + length + strspn(text + length, " "),
		   *value = text_after(sign, "=");

	if (value && sign > text + length) /* `NAME = VALUE` */
		value += strspn(value, " ");
	if (!strspn(text, LETTERS) || text_after(text, "__") || !value || !*value)
		return "NAME=VALUE, where NAME has letters, digits, _ and ., and starts with neither a digit, . nor __";
	printable = text_printable(value, strlen(value));
	if (length > MAX_TAG_SIZE || strlen(value) > MAX_TAG_SIZE || strcmp(printable, value) != 0)
		return "a name and a value of printable UTF-8, each of at most 1024 bytes";
	if (!strcmp(name, "process") || !strcmp(name, "state"))
		return "another name, since brood gives this one to each sample";
	set(tags, name, value);
	return tags->count > MAX_USER_TAGS ? "at most 16 labels" : NULL;
}

unsigned tags_source_keys(const struct profile *profile, labels_id labels)
{
	unsigned keys = KEY_BIT(LABEL_CONTAINER) | KEY_BIT(LABEL_CONTAINER_ID) |
			KEY_BIT(LABEL_POD) | KEY_BIT(LABEL_NAMESPACE);

	/* Scopes are left out, since there is a new one for each login and each container. */
	if (text_ends_with(profile_label_text(profile, labels, LABEL_UNIT), ".service"))
		return keys | KEY_BIT(LABEL_UNIT);
	return profile_label(profile, labels, LABEL_CONTAINER) ? keys
							       : keys | KEY_BIT(LABEL_PROCESS);
}

static char *service_of(const struct profile *profile, labels_id source, const char *unit)
{
	const char *container = profile_label_text(profile, source, LABEL_CONTAINER);
	const char *process = profile_label_text(profile, source, LABEL_PROCESS);
	size_t length = strcspn(process, "/"); /* `kworker/3:1` is no service of its own */

	if (*container)
		return xstrdup(container);
	if (*unit)
		return xstrndup(unit, (strstr(unit, "@.service") ?: strrchr(unit, '.')) - unit);
	return length ? xstrndup(process, length) : xstrdup(*process ? process : "unknown_service");
}

static const char *translated(const char *name, enum tag_naming naming)
{
	for (size_t own = 0; own < ARRAY_SIZE(own_tags); own++)
		for (enum tag_naming other = 0; other < NAMING_COUNT; other++)
			if (strcmp(name, own_tags[own].names[other]) == 0)
				return own_tags[own].names[naming];
	return name;
}

bool tags_add_missing(tag_list *tags, const tag_list *others)
{
	array_each(other, others) {
		bool is_missing = true;

		array_each(tag, tags)
			is_missing &= strcmp(translated(tag->name, NAMING_OTLP),
					     translated(other->name, NAMING_OTLP)) != 0;
		if (is_missing && tags->count == MAX_USER_TAGS)
			return false;
		if (is_missing)
			set(tags, other->name, other->value);
	}
	return true;
}

/* Pyroscope has no conventions for these, so it gets only the one that is no repeat. */
static void set_of_pod(tag_list *tags, const char *pod, const char *container,
		       enum tag_naming naming)
{
	enum workload_kind kind;
	autofree char *workload = workload_of_pod(pod, &kind);

	set(tags, "workload", workload);
	if (naming != NAMING_OTLP)
		return;
	if (*container)
		set(tags, "k8s.container.name", container);
	if (kind != WORKLOAD_OTHER)
		set(tags, kind == WORKLOAD_DEPLOYMENT ? "k8s.deployment.name" : "k8s.cronjob.name",
		    workload);
}

static int compare_tags(const void *left, const void *right)
{
	return strcmp(((const struct tag *)left)->name, ((const struct tag *)right)->name);
}

tag_list tags_for(const struct profile *profile, labels_id source, const tag_list *users,
		  enum tag_naming naming)
{
	const char *raw_host = profile_info(profile)->host;
	autofree char *host = text_printable(raw_host, strlen(raw_host));
	const char *pod = profile_label_text(profile, source, LABEL_POD);
	autofree char *unit = workload_of_unit(profile_label_text(profile, source, LABEL_UNIT));
	autofree char *service = service_of(profile, source, unit);
	tag_list tags = {};

	if (*service)
		set(&tags, translated("service_name", naming), service);
	if (*host)
		set(&tags, translated("host", naming), host);
	if (*unit)
		set(&tags, translated("unit", naming), unit);
	if (*pod)
		set_of_pod(&tags, pod, profile_label_text(profile, source, LABEL_CONTAINER),
			   naming);
	for (const struct own_tag *own = own_tags; own < own_tags + ARRAY_SIZE(own_tags); own++)
		if (own->key && profile_label(profile, source, own->key))
			set(&tags, own->names[naming],
			    profile_label_text(profile, source, own->key));
	array_each(tag, users)
		set(&tags, translated(tag->name, naming), tag->value);
	array_sort(&tags, compare_tags);
	return tags;
}
