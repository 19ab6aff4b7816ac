#include "select/stack.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/identity.h"
#include "scan/records.h"

/* A search of `dirs` must give each of `files` for its name. Returns one that intrudes, or NULL. */
static const char *intruder(struct machine *machine, struct strlist dirs, struct strlist files)
{
	for_each (const char, file, files) {
		for_each (const char, dir, dirs) {
			const char *candidate = path_join(dir, path_name(file));

			if (fs_same(machine, candidate, file))
				break;
			if (fs_exists(machine, candidate))
				return candidate;
		}
	}
	return NULL;
}

struct arrangement {
	struct strlist cudnn_dirs, toolkit_dirs, default_dirs;
	struct strlist files;
};

static const char *arrange(struct machine *machine, struct arrangement parts,
                           struct strlist *result)
{
	const struct strlist orders[2][2] = { { parts.cudnn_dirs, parts.toolkit_dirs },
		                              { parts.toolkit_dirs, parts.cudnn_dirs } };
	const char *wrong = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		struct strlist searched = { 0 };

		*result = (struct strlist){ 0 };
		for (size_t j = 0; j < 2; j++)
			for_each (const char, dir, orders[i][j])
				if (!fs_is_among(machine, dir, parts.default_dirs))
					strlist_add_new(result, dir);
		strlist_add_all(&searched, *result);
		strlist_add_all(&searched, parts.default_dirs);
		wrong = intruder(machine, searched, parts.files);
		if (!wrong)
			break;
	}
	return wrong;
}

struct copy_list stack_copies(const struct stack *stack)
{
	struct copy_list copies = { 0 };

	if (stack->cudnn)
		list_add(&copies, stack->cudnn->library);
	for_each (struct copy, copy, stack->toolkit->copies)
		list_add(&copies, copy);
	for_each (struct copy, copy, stack->compilers)
		list_add(&copies, copy);
	return copies;
}

struct strlist stack_pinned_parts(const struct stack *stack)
{
	struct strlist paths = { 0 };

	if (!stack->pin)
		return paths;
	for_each (const char, part, stack->cudnn->parts) {
		const char *path = path_join(path_dir(stack->cudnn->library->path), part);
		struct elf_file *file = library_open(stack->inventory, path);

		elf_file_close(file);
		if (!strlist_has(file->needed, "libcuda.so.1"))
			list_add(&paths, path);
	}
	return paths;
}

/* Only a stack that is being built needs these, so the scan does not look for them in every
 * toolkit. */
static struct copy_list compilers_of(struct machine *machine, const struct install *toolkit)
{
	struct copy_list copies = { 0 };

	for_each (const struct component, component, components()) {
		const char *soname =
			component->compiles ? component_soname(component, toolkit->version) : NULL;

		for (size_t i = 0; soname && i < toolkit->lib_dirs.count; i++) {
			const char *path = path_join(toolkit->lib_dirs.items[i], soname);
			struct copy *copy = NEW(struct copy);

			if (!fs_exists(machine, path))
				continue;
			*copy = (struct copy){ component, path, soname,
				               library_name_version(fs_real(machine, path)) };
			copy->version =
				wheel_refine(copy->version, install_wheels(machine, toolkit),
			                     component_wheel_pattern(component));
			list_add(&copies, copy);
			break;
		}
	}
	return copies;
}

const char *stack_arrange(struct stack *stack)
{
	static const struct cudnn no_cudnn;
	const struct platform *platform = stack->inventory->platform;
	const struct toolkit *toolkit = stack->toolkit;
	const struct cudnn *cudnn = stack->cudnn ? stack->cudnn : &no_cudnn;

	if (cudnn->parts.count)
		stack->compilers = compilers_of(stack->inventory->machine, &toolkit->install);

	struct arrangement headers = { cudnn->install.include_dirs, toolkit->install.include_dirs,
		                       platform->include_dirs,
		                       STRLIST(cudnn->header, toolkit->header) };
	struct arrangement libraries = { cudnn->install.lib_dirs, toolkit->install.lib_dirs,
		                         platform->library_dirs, copy_paths(stack_copies(stack)) };
	const char *wrong_header =
		arrange(stack->inventory->machine, headers, &stack->include_dirs);
	const char *wrong_library = arrange(stack->inventory->machine, libraries, &stack->lib_dirs);
	const char *wrong = str_or(wrong_library, wrong_header);

	return wrong ? str_fmt("in any order of their folders, another install's file wins, such "
	                       "as %s",
	                       wrong)
	             : NULL;
}

enum ability stack_ability(const struct stack *stack)
{
	if (stack->cudnn && stack->cudnn->install.ability < ABILITY_BUILD_C)
		return ABILITY_RUN;
	return stack->toolkit->install.ability;
}

const char *stack_label(const struct stack *stack)
{
	const struct install *toolkit = &stack->toolkit->install;

	if (!stack->cudnn)
		return install_label(toolkit);
	if (!str_eq(toolkit->root, stack->cudnn->install.root))
		return str_fmt("%s + %s", install_label(toolkit),
		               install_label(&stack->cudnn->install));
	return str_fmt("CUDA %s + %s", version_label(toolkit->version),
	               install_label(&stack->cudnn->install));
}

const char *stack_shortfall(const struct stack *stack, bool with_nvcc)
{
	const struct install *toolkit = &stack->toolkit->install;

	if (toolkit->ability < ABILITY_BUILD_C)
		return str_fmt("%s has no complete set of headers", install_label(toolkit));
	if (stack_ability(stack) < ABILITY_BUILD_C)
		return str_fmt("%s has no complete set of headers",
		               install_label(&stack->cudnn->install));
	if (with_nvcc && !stack->toolkit->nvcc)
		return str_fmt("%s has no nvcc", install_label(toolkit));
	return NULL;
}

const char *stack_assumption(const struct stack *stack)
{
	if (!stack->arch_is_assumed)
		return NULL;
	if (!stack->arches.count)
		return "no GPU is known and no --arch was given, so nvcc's default architecture is "
		       "assumed";
	return str_fmt("no GPU is known and no --arch was given, so sm_%d is assumed: the oldest "
	               "that this "
	               "stack supports, with PTX for newer GPUs",
	               stack->arches.items[0]->sm);
}
