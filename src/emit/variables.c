/* What templates can name. Users' templates rely on these, so none may go or change its meaning. */
#include "emit/format.h"

#include "base/pool.h"
#include "emit/environment.h"
#include "emit/flags.h"

static struct scope_list records_of(struct assignment_list assignments)
{
	struct scope_list records = { 0 };

	for_each (struct assignment, assignment, assignments) {
		struct map *record = NEW(struct map);

		scope_set(record, "name", STRLIST(assignment->name));
		scope_set(record, "value", assignment->values);
		list_add(&records, record);
	}
	return records;
}

/* A path that nvcc would pass to a shell leaves the stack without nvcc, not without gcc. */
static void set_nvcc_variables(struct map *scope, const struct stack *stack)
{
	struct strlist none = { 0 };
	bool usable = stack->toolkit->nvcc && stack_check_nvcc(stack, NULL);

	scope_set(scope, "nvcc", usable ? STRLIST(stack->toolkit->nvcc) : none);
	scope_set(scope, "nvcc_cflags", usable ? stack_nvcc_cflags(stack) : none);
	scope_set(scope, "nvcc_libs", usable ? stack_nvcc_libs(stack) : none);
	scope_set(scope, "ccbin", STRLIST(stack->needs_ccbin ? stack->compiler->path : NULL));
}

struct map *stack_scope(const struct stack *stack)
{
	const struct install *toolkit = &stack->toolkit->install;
	const struct install *cudnn = &stack->cudnn->install;
	struct map *scope = NEW(struct map);

	scope_set(scope, "cuda_version", STRLIST(version_text(toolkit->version)));
	scope_set(scope, "cuda_release", STRLIST(version_text(version_first(toolkit->version, 2))));
	scope_set(scope, "cuda_root", STRLIST(toolkit->root));
	scope_set(scope, "cudnn_version", STRLIST(version_label(cudnn->version)));
	scope_set(scope, "cudnn_root", STRLIST(cudnn->root));
	scope_set(scope, "cudnn_include_dir", cudnn->include_dirs);
	scope_set(scope, "cudnn_lib_dir", cudnn->lib_dirs);
	scope_set(scope, "cudnn_library", STRLIST(stack->cudnn->library->path));
	scope_set(scope, "include_dirs", stack->include_dirs);
	scope_set(scope, "lib_dirs", stack->lib_dirs);
	scope_set(scope, "cflags", stack_cflags(stack));
	scope_set(scope, "libs", stack_libs(stack));
	scope_set(scope, "arch", arch_names(stack->arches, "sm_"));
	scope_set(scope, "arch_numbers", arch_names(stack->arches, ""));
	scope_set(scope, "arch_is_known", STRLIST(stack->arch_is_assumed ? NULL : "yes"));
	set_nvcc_variables(scope, stack);
	scope_set_records(scope, "variables", records_of(stack_variables(stack)));
	scope_set_records(scope, "search_paths", records_of(stack_search_paths(stack)));
	return scope;
}
