/* What templates can name. Users' templates rely on these, so none may go or change its meaning. */
#include "emit/format.h"

#include "base/pool.h"
#include "emit/environment.h"
#include "emit/flags.h"
#include "emit/prefix.h"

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
	const char *nvcc = stack_build_toolkit(stack)->nvcc;
	bool usable = nvcc && stack_check_nvcc(stack, NULL);

	scope_set(scope, "nvcc", usable ? STRLIST(nvcc) : none);
	scope_set(scope, "nvcc_cflags", usable ? stack_nvcc_cflags(stack) : none);
	scope_set(scope, "nvcc_libs", usable ? stack_nvcc_libs(stack) : none);
	scope_set(scope, "ccbin", STRLIST(stack->needs_ccbin ? stack->compiler->path : NULL));
}

static void set_cudnn_variables(struct map *scope, const struct cudnn *cudnn)
{
	const struct install *install = cudnn ? &cudnn->install : &(struct install){ 0 };

	scope_set(scope, "cudnn_version", STRLIST(cudnn ? version_label(install->version) : NULL));
	scope_set(scope, "cudnn_root", STRLIST(install->root));
	scope_set(scope, "cudnn_include_dir", install->include_dirs);
	scope_set(scope, "cudnn_lib_dir", install->lib_dirs);
	scope_set(scope, "cudnn_library", STRLIST(cudnn ? cudnn->library->path : NULL));
}

static void set_project_variables(struct map *scope, const struct view *view)
{
	const struct stack *stack = view->stack;
	const char *nvcc = view->prefix || stack_check_nvcc(stack, NULL) ? view->nvcc : NULL;

	scope_set(scope, "project_prefix", STRLIST(view_sole_folder(view)));
	scope_set(scope, "stack_id", STRLIST(stack_id(stack)));
	scope_set(scope, "project_include_dirs", view->include_dirs);
	scope_set(scope, "project_lib_dirs", view->link_dirs);
	scope_set(scope, "project_cflags", view_cflags(view));
	scope_set(scope, "project_include_flags", view_include_flags(view));
	scope_set(scope, "project_link_flags", view_link_flags(view));
	scope_set(scope, "project_nvcc", STRLIST(nvcc));
	scope_set(scope, "project_nvcc_cflags",
	          nvcc ? view_nvcc_cflags(view) : (struct strlist){ 0 });
	scope_set(scope, "cmake_arches", cmake_arches(stack));
	scope_set(scope, "has_cmake_arches", STRLIST(cmake_arches(stack).count ? "yes" : NULL));
	scope_set(scope, "ldflags", STRLIST(view_ldflags(view)));
	scope_set_records(scope, "variables", records_of(view_variables(view)));
	scope_set_records(scope, "flag_variables", records_of(view_flag_variables(view)));
	scope_set_records(scope, "defaults", records_of(view_defaults(view)));
	scope_set_records(scope, "search_paths", records_of(view_search_paths(view)));
	scope_set_records(scope, "cmake_paths", records_of(view_cmake_paths(view)));
}

struct map *view_scope(const struct view *view)
{
	const struct stack *stack = view->stack;
	const struct install *toolkit = &stack->toolkit->install;
	struct map *scope = NEW(struct map);

	scope_set(scope, "cuda_version", STRLIST(version_text(toolkit->version)));
	scope_set(scope, "cuda_release", STRLIST(version_text(version_first(toolkit->version, 2))));
	scope_set(scope, "cuda_root", STRLIST(toolkit->root));
	scope_set(scope, "include_dirs", stack->include_dirs);
	scope_set(scope, "lib_dirs", stack->lib_dirs);
	scope_set(scope, "cflags", stack_cflags(stack));
	scope_set(scope, "libs", stack_libs(stack));
	scope_set(scope, "arch", arch_names(stack->arches, "sm_"));
	scope_set(scope, "arch_numbers", arch_names(stack->arches, ""));
	scope_set(scope, "arch_is_known", STRLIST(stack->arch_is_assumed ? NULL : "yes"));
	set_cudnn_variables(scope, stack->cudnn);
	scope_set(scope, "with", wanted_texts(stack->with));
	scope_set(scope, "has_with", STRLIST(stack->with.count ? "yes" : NULL));
	set_nvcc_variables(scope, stack);
	set_project_variables(scope, view);
	return scope;
}
