/* Gathering a stack's components, and ordering their folders so that each search finds its own. */
#include "select/stack.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/binary/identity.h"
#include "scan/installs/copies.h"

enum {
	GROUPS = 3
};

struct arrangement {
	struct strlist groups[GROUPS]; /* the folders of cuDNN, of the toolkit, and of --with */
	struct strlist default_dirs;
	struct strlist files; /* that must win */
};

/* A search of `dirs` must give each of `files` for its name. Returns one that intrudes, or NULL. */
static const char *intruder(struct machine *machine, struct strlist dirs, struct strlist files)
{
	for_each (const char, file, files) {
		for_each (const char, dir, dirs) {
			const char *candidate = fs_real_in(machine, dir, path_name(file));

			if (str_eq(candidate, fs_real(machine, file)))
				break;
			if (candidate)
				return path_join(dir, path_name(file));
		}
	}
	return NULL;
}

void add_unless_default(struct machine *machine, struct strlist *dirs, struct strlist more,
                        struct strlist default_dirs)
{
	for_each (const char, dir, more)
		if (!fs_is_among(machine, dir, default_dirs))
			strlist_add_new(dirs, dir);
}

static const char *arrange(struct machine *machine, struct arrangement parts,
                           struct strlist *result)
{
	static const int orders[][GROUPS] = { { 0, 1, 2 }, { 1, 0, 2 }, { 0, 2, 1 },
		                              { 2, 0, 1 }, { 2, 1, 0 }, { 1, 2, 0 } };
	const char *wrong = NULL;
	size_t count = parts.groups[2].count ? ARRAY_SIZE(orders) : 2;

	for (size_t i = 0; i < count; i++) {
		struct strlist searched = { 0 };

		*result = (struct strlist){ 0 };
		for (size_t j = 0; j < GROUPS; j++)
			add_unless_default(machine, result, parts.groups[orders[i][j]],
			                   parts.default_dirs);
		strlist_add_all(&searched, *result);
		strlist_add_all(&searched, parts.default_dirs);
		wrong = intruder(machine, searched, parts.files);
		if (!wrong)
			break;
	}
	return wrong;
}

static void gather_others(struct stack *stack)
{
	for_each (const struct component, component, components()) {
		struct copy *copy =
			component->in_stack || copy_among(stack->required, component->library)
				? NULL
				: copy_of_toolkit(stack->inventory->machine,
		                                  &stack->toolkit->install, component);

		if (copy && component->compiles && stack->cudnn && stack->cudnn->parts.count)
			list_add(&stack->compilers, copy);
		if (copy)
			list_add(&stack->others, copy);
	}
}

static void add_needed(struct stack *stack, struct strlist sonames, struct copy_list copies)
{
	for_each (struct copy, copy, copies)
		if (strlist_has(sonames, copy->soname) &&
		    !copy_among(stack->required, copy->component->library))
			list_add(&stack->required, copy);
}

/* cuSOLVER's own RUNPATH loses to LD_LIBRARY_PATH, so the program has to need its cuSPARSE too. */
static void add_dependencies(struct stack *stack)
{
	list_unshare(&stack->required);
	for (size_t i = 0; i < stack->required.count; i++) {
		struct copy *copy = stack->required.items[i];
		struct elf_file *file = library_headers(stack->inventory, copy->path);

		if (copy->component->compiles && stack->cudnn && stack->cudnn->parts.count &&
		    !copy_among(stack->compilers, copy->component->library))
			list_add(&stack->compilers, copy);
		add_needed(stack, file->needed, stack->toolkit->copies);
		add_needed(stack, file->needed, stack->others);
	}
}

static struct strlist headers_of(struct copy_list copies)
{
	struct strlist headers = { 0 };

	for_each (struct copy, copy, copies)
		strlist_add(&headers, copy->header);
	return headers;
}

static struct strlist dirs_of(struct strlist paths)
{
	struct strlist dirs = { 0 };

	for_each (const char, path, paths)
		strlist_add_new(&dirs, path_dir(path));
	return dirs;
}

static const char *arrange_headers(struct stack *stack, const struct cudnn *cudnn)
{
	const struct inventory *inventory = stack->inventory;
	struct arrangement headers = { { cudnn->install.include_dirs,
		                         stack->toolkit->install.include_dirs,
		                         dirs_of(headers_of(stack->required)) },
		                       inventory->platform->include_dirs,
		                       STRLIST(cudnn->header, stack->toolkit->header) };

	strlist_add_all(&headers.files, headers_of(stack->required));

	const char *wrong = arrange(inventory->machine, headers, &stack->include_dirs);

	add_unless_default(inventory->machine, &stack->include_dirs,
	                   dirs_of(headers_of(stack->others)), headers.default_dirs);
	return wrong;
}

static const char *arrange_libraries(struct stack *stack, const struct cudnn *cudnn)
{
	const struct inventory *inventory = stack->inventory;
	struct arrangement libraries = { { cudnn->install.lib_dirs,
		                           stack->toolkit->install.lib_dirs,
		                           dirs_of(copy_paths(stack->required)) },
		                         inventory->platform->library_dirs,
		                         copy_paths(stack_copies(stack)) };
	const char *wrong = arrange(inventory->machine, libraries, &stack->lib_dirs);

	add_unless_default(inventory->machine, &stack->lib_dirs, dirs_of(copy_paths(stack->others)),
	                   libraries.default_dirs);
	for_each (const char, dir, dirs_of(libraries.files))
		if (fs_is_among(inventory->machine, dir, libraries.default_dirs))
			list_add(&stack->system_lib_dirs, dir);
	return wrong;
}

static const char *arrange_both(struct stack *stack, bool has_prefix)
{
	static const struct cudnn no_cudnn;
	const struct cudnn *cudnn = stack->cudnn ? stack->cudnn : &no_cudnn;
	const char *wrong_header = arrange_headers(stack, cudnn);

	stack->system_lib_dirs = (struct strlist){ 0 };
	return wrong_header && !has_prefix ? wrong_header : arrange_libraries(stack, cudnn);
}

const char *stack_arrange(struct stack *stack, bool has_prefix)
{
	/* Try first without the other components: they are slow to gather, and end no clash. */
	const char *wrong = arrange_both(stack, has_prefix);

	if (wrong)
		return wrong;
	gather_others(stack);
	add_dependencies(stack);
	return arrange_both(stack, has_prefix);
}
