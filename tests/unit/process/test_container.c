#include <string.h>

#include "process/container/cgroup.h"
#include "process/container/metadata.h"
#include "unit/unit.h"

#define ID "4f1c09d2ab7e55aa4f1c09d2ab7e55aa4f1c09d2ab7e55aa4f1c09d2ab7e55aa"
#define OUTER "0000000000000000000000000000000000000000000000000000000000000000"

#define assert_text(text, expected) assert_string_equal((text) ?: "(none)", (expected) ?: "(none)")

static cgroup_list only(const char *path)
{
	cgroup_list cgroups = {};

	array_push(&cgroups, xstrdup(path));
	return cgroups;
}

/* The JSON has ' for ". */
static struct container read_with(void (*fill)(const json_t *, struct container *),
				  const char *text)
{
	struct container container = {.id = xstrdup(ID)};
	autofree char *copy = xstrdup(text);
	cleanup(json_decrefp) json_t *content = NULL;

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';
	content = json_loads(copy, JSON_ALLOW_NUL, NULL);
	assert_non_null(content);
	fill(content, &container);
	return container;
}

TEST(paths_come_from_the_leaf_up)
{
	static const char names[] = "b\0a\0\0\0b\0a\0\0cut\0short";
	cleanup(cgroups_clear) cgroup_list cgroups = cgroups_parse(cursor_of(names, sizeof(names)));

	assert_int_equal(cgroups.count, 2);
	assert_string_equal(cgroups.items[0], "/a/b");
	assert_string_equal(cgroups.items[1], "");
}

TEST(each_engine_has_its_own_paths)
{
	static const struct {
		const char *path, *id, *unit;
	} cases[] = {
		{"/docker/" ID, ID, NULL},
		{"/system.slice/docker-" ID ".scope", ID, "docker-" ID ".scope"},
		{"/libpod_parent/libpod-" ID, ID, NULL},
		{"/machine.slice/libpod-" ID ".scope/container", ID, "libpod-" ID ".scope"},
		{"/machine.slice/libpod-conmon-" ID ".scope", NULL, "libpod-conmon-" ID ".scope"},
		{"/system.slice/db.service/libpod-payload-" ID, ID, "db.service"},
		{"/kubepods/burstable/pod5d3c/" ID, ID, NULL},
		{"/kubepods/pod5d3c/crio-" ID "/exec", ID, NULL},
		{"/kubepods/pod5d3c/crio-conmon-" ID, NULL, NULL},
		{"/kubepods.slice/crio-" ID ".scope/container/exec", ID, "crio-" ID ".scope"},
		{"/kubepods.slice/crio-conmon-" ID ".scope", NULL, "crio-conmon-" ID ".scope"},
		{"/system.slice/k3s.service/pod.slice:cri-containerd:" ID, ID, "k3s.service"},
		{"/docker/" OUTER "/kubelet/pod5d3c/" ID, ID, NULL},
		{"/docker/0" ID, NULL, NULL},
		{"/user.slice/user@1000.service/app.slice/web.service", NULL, "web.service"},
		{"/system.slice/_cpu.service", NULL, "cpu.service"},
		{"/system.slice", NULL, NULL},
		{"", NULL, NULL},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cleanup(cgroups_clear) cgroup_list cgroups = only(cases[i].path);
		autofree char *id = cgroups_container_id(&cgroups), *unit = cgroups_unit(&cgroups);

		assert_text(id, cases[i].id);
		assert_text(unit, cases[i].unit);
	}
}

TEST(half_way_into_a_container_is_in_its_unit)
{
	static const struct {
		const char *left, *entered, *unit;
	} cases[] = {
		{"/pod.slice/crio-conmon-" ID ".scope", "/pod.slice/crio-" ID ".scope",
		 "crio-" ID ".scope"},
		{"/user.slice/user-0.slice/session-3.scope", "/machine.slice/libpod-" ID ".scope",
		 "libpod-" ID ".scope"},
		{"/system.slice/containerd.service", "/docker/" ID, "containerd.service"},
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		const char *paths[] = {cases[i / 2].left, cases[i / 2].entered};
		cleanup(cgroups_clear) cgroup_list cgroups = only(paths[i % 2]);
		autofree char *unit = NULL;

		array_push(&cgroups, xstrdup(paths[1 - i % 2]));
		unit = cgroups_unit(&cgroups);
		assert_text(unit, cases[i / 2].unit);
	}
}

TEST(a_runtime_names_cgroups_in_two_ways)
{
	cleanup(cgroups_clear) cgroup_list plain = only("/outer/default/web/inner");
	cleanup(cgroups_clear) cgroup_list scope = only("/system.slice/ctr-web.scope");

	assert_true(cgroups_lie_in(&plain, "/default/web"));
	assert_true(cgroups_lie_in(&scope, "system.slice:ctr:web"));
	assert_false(cgroups_lie_in(&plain, "/default/we"));
	assert_false(cgroups_lie_in(&plain, ""));
	assert_false(cgroups_lie_in(&scope, "system.slice:ctr:db"));
}

TEST(a_pod_on_docker_goes_by_the_kubelets_labels)
{
	cleanup(container_clear) struct container container = read_with(
		metadata_from_docker,
		"{'Name': '/k8s_api_shop', 'Config': {'Labels': {'io.kubernetes.pod.name': 'shop',"
		"'io.kubernetes.pod.namespace': 'prod', 'io.kubernetes.container.name': 'api'}}}");

	assert_text(container.name, "api");
	assert_text(container.pod, "shop");
	assert_text(container.namespace, "prod");
}

TEST(podman_lists_all_containers_in_one_file)
{
	cleanup(container_clear) struct container container = read_with(
		metadata_from_storage,
		"[7, {'id': '" OUTER "', 'names': ['db']}, {'id': '" ID "', 'names': ['web']}]");

	assert_text(container.name, "web");
}

TEST(only_crios_names_are_taken_apart)
{
	cleanup(container_clear) struct container container = {};

	metadata_from_crio_name("k8s_web_1", &container);
	metadata_from_crio_name("k8s_a_b_c_d_0_1", &container);
	metadata_from_crio_name("my_a_b_c_d_0", &container);
	assert_null(container.name);
	metadata_from_crio_name("k8s_api_shop-7_prod_5d3c_2", &container);
	assert_text(container.name, "api");
	assert_text(container.pod, "shop-7");
	assert_text(container.namespace, "prod");
}

TEST(what_is_no_name_is_not_taken_for_one)
{
	autofree char *too_long = xasprintf("{'Name': '%0513d'}", 0);
	const char *const texts[] = {
		"[]", "{'Name': 7}", "{'Name': '/'}", "{'Name': 'web\\u0000x'}", too_long,
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		cleanup(container_clear) struct container container =
			read_with(metadata_from_docker, texts[i]);

		assert_null(container.name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_come_from_the_leaf_up),
		cmocka_unit_test(each_engine_has_its_own_paths),
		cmocka_unit_test(half_way_into_a_container_is_in_its_unit),
		cmocka_unit_test(a_runtime_names_cgroups_in_two_ways),
		cmocka_unit_test(a_pod_on_docker_goes_by_the_kubelets_labels),
		cmocka_unit_test(podman_lists_all_containers_in_one_file),
		cmocka_unit_test(only_crios_names_are_taken_apart),
		cmocka_unit_test(what_is_no_name_is_not_taken_for_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
