/*
 * Two files are candidates if no third ends as much like either. An installed module then moves
 * with its environment. The user's own files only speak for a move of the folders in which their
 * paths differ, since `billing/api/views.py` and `search/api/views.py` are candidates too.
 */
#include "report/moves.h"

#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "output/function_names.h"
#include "report/versions.h"

#define FEWEST_SHARED_FUNCTIONS 2

struct folder {
	unsigned own_sides,
		installed_sides; /* of the files below it, and of those it is the root of */
	size_t own_functions;
	bool has_lasting_file; /* of the user's own, below it and on both sides */
	const char *moved_to;
};

/* What speaks for one folder having become another. */
struct move {
	uint32_t from, to;
	size_t shared_functions;
	bool has_outside_caller, shares_a_telling_name;
	const struct compared_file *example[SIDE_COUNT];
};

struct search {
	struct compared_files *files;
	ARRAY(struct folder) folders;
	ARRAY(struct move) moves;
	struct interner folder_paths, move_keys; /* numbered like those */
};

bool compared_file_has(const struct compared_file *file, enum side side, const char *function)
{
	return interner_find(&file->functions[side], function, strlen(function), &(uint32_t){0});
}

static size_t count_found(const struct interner *functions, const struct compared_file *file,
			  enum side side)
{
	size_t count = 0;

	for (uint32_t i = 0; i < interner_count(functions); i++) {
		const char *name = interner_get(functions, i, NULL);

		count += compared_file_has(file, side, name) ||
			 compared_file_has(file, side, function_bare_name(name));
	}
	return count;
}

static size_t count_shared(const struct compared_file *before, const struct compared_file *now)
{
	size_t forwards = count_found(&before->functions[SIDE_BASE], now, SIDE_NOW);
	size_t backwards = count_found(&now->functions[SIDE_NOW], before, SIDE_BASE);

	return MAX(forwards, backwards);
}

/* Any two programs share the others. */
static bool share_a_telling_name(const struct compared_file *before,
				 const struct compared_file *now)
{
	static const char *const usual[] = {"<module>", "main", "__init__"};
	size_t count = count_shared(before, now);

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		count -= compared_file_has(before, SIDE_BASE, usual[i]) &&
			 compared_file_has(now, SIDE_NOW, usual[i]);
	return count > 0;
}

/* The folder that a file's key names up to `end`. */
static uint32_t add_folder(struct search *search, const struct compared_file *file, const char *end)
{
	uint32_t id = interner_add(&search->folder_paths, file->key, end - file->key);

	if (id == search->folders.count)
		array_push(&search->folders, (struct folder){});
	return id;
}

static void add_to_folders(struct search *search, const struct compared_file *file)
{
	const char *end = file->key;
	uint32_t id;

	if (file->origin != ORIGIN_OWN) {
		id = add_folder(search, file, file->name);
		search->folders.items[id].installed_sides |= file->sides;
		return;
	}
	for (unsigned depth = 0; depth < MAX_PATH_DEPTH && (end = strchr(end, '/')); depth++) {
		id = add_folder(search, file, ++end);
		search->folders.items[id].own_sides |= file->sides;
		search->folders.items[id].has_lasting_file |= file->sides == ON_BOTH;
		search->folders.items[id].own_functions +=
			interner_count(&file->functions[SIDE_BASE]) +
			interner_count(&file->functions[SIDE_NOW]);
	}
}

static void pair(struct compared_file *before, struct compared_file *now)
{
	now->functions[SIDE_BASE] = TAKE(before->functions[SIDE_BASE], (struct interner){});
	now->sides |= TAKE(before->sides, 0);
	before->moved_to = now;
}

/* A frozen module is in every environment whose Python is new enough, so its folder says nothing.
 */
static bool has_environment(const struct compared_file *file)
{
	return (file->origin == ORIGIN_STANDARD_LIBRARY || file->origin == ORIGIN_PACKAGE) &&
	       *file->key != '<';
}

static void consider_installed(struct search *search, struct compared_file *before,
			       struct compared_file *now)
{
	uint32_t from = add_folder(search, before, before->name);
	uint32_t to = add_folder(search, now, now->name);
	struct folder *folders = search->folders.items;

	if (before->origin != now->origin)
		return;
	if (has_environment(before) && has_environment(now)) {
		/* Both environments were in use all along, and each file was just too rare to be
		 * seen. */
		if (folders[from].installed_sides == ON_BOTH &&
		    folders[to].installed_sides == ON_BOTH)
			return;
		folders[from].moved_to = interner_get(&search->folder_paths, to, NULL);
	}
	pair(before, now);
}

/* The two keys end in the same `length` bytes. */
static void consider(struct search *search, struct compared_file *before, struct compared_file *now,
		     size_t length)
{
	size_t from = strlen(before->key) - length, to = strlen(now->key) - length;
	uint32_t key[2], id;
	const char *slash;
	struct move *move;

	if (before->origin != ORIGIN_OWN && now->origin != ORIGIN_OWN) {
		consider_installed(search, before, now);
		return;
	}
	/* A folded file has only the ends of paths. */
	if (!from || !to) {
		if ((*before->key == '/' || *now->key == '/') && count_shared(before, now))
			pair(before, now);
		return;
	}

	/* `/` has not become `/srv/`, but `/app/` may have become `/srv/app/`. */
	if (strncmp(before->key, now->key, MIN(from, to)) == 0 &&
	    (slash = strchr(before->key + from, '/'))) {
		to += slash + 1 - (before->key + from);
		from = slash + 1 - before->key;
	}
	key[0] = add_folder(search, before, before->key + from);
	key[1] = add_folder(search, now, now->key + to);
	id = interner_add(&search->move_keys, key, sizeof(key));
	if (id == search->moves.count)
		array_push(&search->moves, (struct move){key[0], key[1], .example = {before, now}});
	move = &search->moves.items[id];
	move->shared_functions += count_shared(before, now);
	move->shares_a_telling_name |= share_a_telling_name(before, now);
	move->has_outside_caller |=
		before->shared_with_callers < from || now->shared_with_callers < to;
}

/* Considers each two files that are alone in having their last `depth` components. */
static void find_candidates(struct search *search, unsigned depth, bool *is_taken)
{
	struct compared_file *files = search->files->all.items;
	cleanup(interner_clear) struct interner ends = {};
	autofree struct {
		size_t counts[SIDE_COUNT], files[SIDE_COUNT];
	} *groups = xcalloc(search->files->all.count, sizeof(*groups));

	for (size_t i = 0; i < search->files->all.count; i++) {
		const char *end = path_tail(files[i].key, depth);
		enum side side = files[i].sides == ON(SIDE_NOW) ? SIDE_NOW : SIDE_BASE;
		uint32_t id;

		if (is_taken[i] || files[i].sides == ON_BOTH || end > files[i].name)
			continue;
		id = interner_add(&ends, end, strlen(end));
		groups[id].counts[side]++;
		groups[id].files[side] = i;
	}
	for (uint32_t id = 0; id < interner_count(&ends); id++) {
		size_t before = groups[id].files[SIDE_BASE], now = groups[id].files[SIDE_NOW];

		for (enum side side = 0; side < SIDE_COUNT; side++)
			if (groups[id].counts[side] == 1 && groups[id].counts[!side] > 1 &&
			    strcmp(files[groups[id].files[side]].key,
				   interner_get(&ends, id, NULL)) == 0)
				log_warning(
					"%s could be any of %zu files on the other side, so it is compared with none",
					files[groups[id].files[side]].path,
					groups[id].counts[!side]);
		if (groups[id].counts[SIDE_BASE] != 1 || groups[id].counts[SIDE_NOW] != 1)
			continue;
		is_taken[before] = is_taken[now] = true;
		consider(search, &files[before], &files[now],
			 strlen(interner_get(&ends, id, NULL)));
	}
}

static int compare_moves(const void *left, const void *right)
{
	const struct move *a = left, *b = right;

	return COMPARE(b->shared_functions, a->shared_functions) ?: COMPARE(a->from, b->from) ?:
		COMPARE(a->to, b->to);
}

/* Whether both folders are in one where other code stays, as the apps of one program are. */
static bool are_within_a_program(const struct search *search, const struct move *move)
{
	const char *from = interner_get(&search->folder_paths, move->from, NULL);
	const char *to = interner_get(&search->folder_paths, move->to, NULL);
	size_t parent = 0;
	uint32_t id;

	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		parent = from[i] == '/' ? i + 1 : parent;
	return parent > 1 && interner_find(&search->folder_paths, from, parent, &id) &&
	       search->folders.items[id].has_lasting_file;
}

/* A program moves as a whole, leaves nothing behind, and keeps most of its functions. */
static void judge(struct search *search, const struct move *move)
{
	struct folder *from = &search->folders.items[move->from];
	const struct folder *to = &search->folders.items[move->to];

	if (from->moved_to || move->has_outside_caller || from->own_sides & ON(SIDE_NOW) ||
	    to->own_sides & ON(SIDE_BASE) || move->shared_functions < FEWEST_SHARED_FUNCTIONS ||
	    !move->shares_a_telling_name || are_within_a_program(search, move) ||
	    2 * move->shared_functions <= MIN(from->own_functions, to->own_functions))
		return;
	from->moved_to = interner_get(&search->folder_paths, move->to, NULL);
	log_info("took %s for an earlier copy of %s, and likewise the files around it",
		 move->example[SIDE_BASE]->path, move->example[SIDE_NOW]->path);
}

static void follow_folder(struct search *search, struct compared_file *file)
{
	const char *end = file->key;

	for (unsigned depth = 0; depth < MAX_PATH_DEPTH && (end = strchr(end, '/')); depth++) {
		autofree char *key = NULL;
		uint32_t id;

		if (!interner_find(&search->folder_paths, file->key, ++end - file->key, &id) ||
		    !search->folders.items[id].moved_to)
			continue;
		key = xasprintf("%s%s", search->folders.items[id].moved_to, end);
		if (interner_find(&search->files->keys, key, strlen(key), &id) &&
		    search->files->all.items[id].sides == ON(SIDE_NOW)) {
			pair(file, &search->files->all.items[id]);
			return;
		}
	}
}

void moves_find(struct compared_files *files)
{
	autofree bool *is_taken = xcalloc(files->all.count, sizeof(*is_taken));
	struct search search = {.files = files};

	array_each(file, &files->all)
		add_to_folders(&search, file);
	for (unsigned depth = MAX_PATH_DEPTH; depth > 0; depth--)
		find_candidates(&search, depth, is_taken);

	array_sort(&search.moves, compare_moves);
	array_each(move, &search.moves)
		judge(&search, move);
	array_each(file, &files->all)
		if (file->sides == ON(SIDE_BASE))
			follow_folder(&search, file);

	array_free(&search.folders);
	array_free(&search.moves);
	interner_clear(&search.folder_paths);
	interner_clear(&search.move_keys);
}
