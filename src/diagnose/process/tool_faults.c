#include "diagnose/process/tool_faults.h"

#include "base/path.h"
#include "diagnose/process/runtime_compilers.h"
#include "remedy/blame.h"

const struct package *tool_user_package(const struct inventory *inventory,
                                        const struct python *python, const struct tool_user *user)
{
	const struct package *package = package_named(python->packages, user->packages);
	const struct framework *after = user->after ? python_framework(python, user->after) : NULL;
	struct tool_search search = { .inventory = inventory, .python = python };

	if (!package || (user->after && (!after || !after->cuda.count)) ||
	    (user->when.count && !sign_that_holds(&search, user->when)))
		return NULL;
	return sign_that_holds(&search, user->unless) ? NULL : package;
}

static const struct tool_need *need_for(const struct tool_use *use, const char *tool)
{
	struct version version = version_parse(use->package->version);

	for_each (const struct tool_need, need, use->user->needs)
		if (str_eq(need->tool, tool) && (use->gpu ? use->gpu->sm : 0) >= need->from_sm &&
		    (!need->version || version_matches(version, need->version)) &&
		    (!need->when.count || sign_that_holds(&use->search, need->when)))
			return need;
	return NULL;
}

static struct version release_in_use(const struct tool_use *use, const char *tool)
{
	struct tool_search search = use->search;

	search.tool = cuda_tool_named(tool);

	const char *path = tool_find(&search, need_for(use, tool)->places).path;

	return path ? tool_release(&search, path) : (struct version){ 0 };
}

static enum severity severity_of(const struct tool_use *use, const char *name, const char **eased)
{
	enum severity severity = str_eq(name, "error") ? SEVERITY_ERROR : SEVERITY_WARNING;

	*eased = sign_that_holds(&use->search, use->user->eased_by);
	return *eased ? severity - 1 : severity;
}

static void show_search(const struct tool_use *use, struct finding *finding,
                        const struct tool_found *found)
{
	struct machine *machine = use->search.inventory->machine;
	const char *by = found->variable ? str_fmt(", by %s", found->variable) : "";

	if (found->path)
		finding_show(finding, "%s%s", found->path, by);
	else if (found->tried.count)
		finding_show(finding, "it looks in %s%s", strlist_enumerate(found->tried), by);
	if (found->variable)
		blame_variable(finding, machine, found->variable,
		               str_eq(found->variable, "PATH") && found->path
		                       ? path_dir(found->path)
		                       : str_or(env_get(machine, found->variable), ""));
}

static void report(const struct tool_use *use, const struct tool_found *found,
                   struct tool_fault fault)
{
	const char *eased;
	enum severity severity =
		severity_of(use, found->path ? use->need->if_unfit : use->need->if_missing, &eased);
	const char *text = str_fmt(
		"%s: %s", str_replace(use->user->loses, "@", use->package->version), fault.cause);
	struct strlist names =
		STRLIST(use->need->tool, fault.gpu ? str_fmt("sm_%d", fault.gpu->sm) : NULL);
	struct finding *finding =
		fault.gpu ? report_compiler_for_gpu(use->exam, severity, names, text)
			  : exam_report(use->exam, fault.id, severity, "%s", text);

	if (!finding)
		return;
	finding->names = names;
	finding->leaves_doubt = severity > SEVERITY_NOTE;
	finding->fault = (struct fault){ FAULT_TOOL, str_or(use->user->cure,
		                                            str_or(found->path, use->need->tool)) };
	if (fault.gpu)
		list_add(&finding->gpus, fault.gpu);
	show_search(use, finding, found);
	if (eased)
		finding_show(finding,
		             "prebuilt code, a fallback or your own flags may serve instead");
	finding->steps = steps_to_tool(use, found);
}

/* A wrapper such as ccache hides the nvcc that will run. */
static void doubt_unknown_nvcc(const struct tool_use *use, const char *path)
{
	if (!str_eq(use->need->tool, "nvcc") || tool_release(&use->search, path).count ||
	    sign_that_holds(&use->search, use->user->eased_by))
		return;
	finding_unexamined(&use->exam->findings, use->exam->consumer->subject,
	                   str_fmt("compiles with %s, whose release cannot be read", path),
	                   "set CUDA_HOME to the toolkit behind it")
		->fault = (struct fault){ FAULT_TOOL, path };
}

static void check_need(struct tool_use use)
{
	use.search.tool = cuda_tool_named(use.need->tool);
	if (use.need->not_older_than)
		use.least = release_in_use(&use, use.need->not_older_than);

	struct tool_found found = tool_find(&use.search, use.need->places);

	if (!(found.path ? use.need->if_unfit : use.need->if_missing))
		return;

	struct tool_fault fault = tool_fault_of(&use, found.path);

	if (fault.id)
		report(&use, &found, fault);
	else
		doubt_unknown_nvcc(&use, found.path);
}

static void check_needs(struct tool_use use)
{
	for_each (const struct tool_need, need, use.user->needs) {
		use.need = need;
		if (need == need_for(&use, need->tool))
			check_need(use);
	}
}

void check_tools(struct examination *exam, const struct tool_user *user)
{
	const struct python *python = exam->consumer->python;
	struct gpu_list gpus = gpus_to_compile_for(exam);
	struct tool_use use = { exam, user, tool_user_package(exam->inventory, python, user),
		                .search = { exam->inventory, python, .cuda = exam->cuda } };

	if (!use.package)
		return;
	if (!gpus.count)
		check_needs(use);
	for_each (struct gpu, gpu, gpus) {
		use.gpu = gpu;
		check_needs(use);
	}
}
