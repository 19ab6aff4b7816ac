/* Whether a stack needs a prefix, where that lies, and which stack it stands for. */
#include "emit/prefix.h"

#include "base/path.h"

static bool is_in(const struct stack *stack, const char *folder, const char *name, const char *file)
{
	return !file || fs_same(stack->inventory->machine,
	                        str_fmt("%s/%s/%s", stack->toolkit->install.root, folder,
	                                str_or(name, path_name(file))),
	                        file);
}

bool stack_is_one_prefix(const struct stack *stack)
{
	const struct toolkit *toolkit = stack->toolkit;
	const struct cudnn *cudnn = stack->cudnn;

	if (toolkit->install.in_environment || str_matches(toolkit->install.root, "/|/usr") ||
	    (stack->nvcc_from && stack->nvcc_from != toolkit))
		return false;
	for_each (struct copy, copy, stack_copies(stack))
		if (!is_in(stack, "lib64", NULL, copy->path) ||
		    !is_in(stack, "include", NULL, copy->header))
			return false;
	return is_in(stack, "bin", NULL, toolkit->nvcc) &&
	       is_in(stack, "include", NULL, toolkit->header) &&
	       (!cudnn || (is_in(stack, "include", NULL, cudnn->header) &&
	                   is_in(stack, "lib64", "libcudnn.so", cudnn->library->path)));
}

bool prefix_check_path(const char *path, struct error *error)
{
	const char *bad = strpbrk(path, ":;$`\"\\\n\r");

	return !bad ||
	       fail(error,
	            "the path %s holds %s, so nvcc and the search paths cannot name a prefix there",
	            path, *bad < ' ' ? "a line break" : str_fmt("'%c'", *bad));
}

static struct strlist places_of_parts(const struct stack *stack)
{
	struct strlist parts = STRLIST(stack->toolkit->install.root,
	                               stack->cudnn ? stack->cudnn->library->path : NULL,
	                               stack->nvcc_from ? stack->nvcc_from->nvcc : NULL,
	                               stack->needs_ccbin ? stack->compiler->path : NULL);

	for_each (struct copy, copy, stack->required)
		if (!path_within(copy->path, stack->toolkit->install.home))
			list_add(&parts, copy->path);
	return parts;
}

const char *stack_id(const struct stack *stack)
{
	struct strlist parts = places_of_parts(stack);

	list_add(&parts, version_text(stack->toolkit->install.version));
	strlist_add(&parts, stack->cudnn ? version_text(stack->cudnn->install.version) : NULL);
	return str_fmt("stack_%08zx", map_hash(strlist_join(parts, "\n")));
}

/* It is named by the places of its parts, so a configured build still finds it after an update. */
const char *prefix_usual_path(const struct stack *stack)
{
	return env_data_path(stack->inventory->machine,
	                     str_fmt("prefixes/cuda%d-%08zx",
	                             stack->toolkit->install.version.part[0],
	                             map_hash(strlist_join(places_of_parts(stack), "\n"))));
}

bool prefix_changes_stack(const struct folder *prefix)
{
	const char *old = folder_old_listing(prefix);

	for_each (struct folder_entry, entry, prefix->entries)
		if (str_matches(entry->name, "lib/libcudart.so|lib/libcudnn.so|bin/nvcc") &&
		    str_has(old, str_fmt("\n%s\t", entry->name)) &&
		    !str_has(old, str_fmt("\n%s\t%s\n", entry->name, entry->target)))
			return true;
	return false;
}

const char *prefix_beside(const char *file)
{
	return str_fmt("%s/.%s.prefix", path_dir(file), path_name(file));
}
