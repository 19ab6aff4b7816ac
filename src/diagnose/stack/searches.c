#include "diagnose/stack/searches.h"

#include "base/path.h"
#include "diagnose/process/examination.h"
#include "diagnose/process/loaded.h"
#include "diagnose/stack/no_stack.h"
#include "remedy/advice.h"
#include "remedy/blame.h"

/* Puts the stack's folders first on the paths of the compiler, the linker and the loader. */
static struct step_list steps_to_adopt(const struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;
	const struct machine *machine = diagnosis->inventory->machine;

	if (!stack || !stack->lib_dirs.count)
		return STEPS(step_advise("keep only one CUDA and one cuDNN on the paths of the "
		                         "compiler and the linker"));
	return steps_merge(STEPS(step_add_path(machine, "CPATH", stack->include_dirs),
	                         step_add_path(machine, "LIBRARY_PATH", stack->lib_dirs),
	                         step_add_path(machine, "LD_LIBRARY_PATH", stack->lib_dirs)));
}

/* What a program with no paths of its own loads for that name, preloads considered. */
static struct process *plain_program_needing(const struct inventory *inventory, const char *soname)
{
	struct process *process = process_new(inventory->loader);

	process->follows_only_cuda = true;
	process_start(process, NULL);
	process_open(process, NULL, soname, false);
	return process;
}

static void check_shadowed_copy(struct diagnosis *diagnosis, const struct copy *library)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct stack *stack = diagnosis->selection.stack;
	const struct load *load = process_find(plain_program_needing(inventory, library->soname),
	                                       str_fmt("%s*", library->soname));
	const struct lookup *lookup = load ? &load->lookup : NULL;

	if (!lookup || !won_by_variable(lookup) ||
	    fs_same(inventory->machine, lookup->path, library->path))
		return;

	bool breaks =
		stack->cudnn && library == stack->cudnn->library &&
		!cudnn_is_same_build(inventory_cudnn_of(inventory, lookup->path), stack->cudnn);
	struct finding *finding = finding_add(
		&diagnosis->findings, "lib-shadowed", breaks ? SEVERITY_ERROR : SEVERITY_WARNING,
		"programs will load %s from %s instead of the selected one", library->soname,
		lookup->via);

	finding_show(finding, "loaded: %s", describe_file(inventory, lookup->path));
	finding_show(finding, "selected: %s", describe_file(inventory, library->path));
	blame_search(finding, inventory->machine, lookup, library->path);
}

void rule_shadowed_stack(struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || !diagnosis->judges_build ||
	    (!env_get(machine, "LD_LIBRARY_PATH") && !env_get(machine, "LD_PRELOAD")))
		return;
	for_each (struct copy, copy, stack_copies(stack))
		check_shadowed_copy(diagnosis, copy);
}

static bool loader_may_reach_another(const struct inventory *inventory,
                                     const struct cudnn *selected)
{
	for_each (struct cudnn, cudnn, inventory->cudnns)
		if (cudnn != selected &&
		    str_eq(cudnn->library->soname, selected->library->soname) &&
		    (cudnn->install.reach > REACH_FOUND ||
		     str_matches(cudnn->install.root, "/|/usr")))
			return true;
	return inventory->loader->library_path;
}

/* If cuDNN's parts mix even when it is loaded by its path, they mix for every program. */
void rule_mixed_parts(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || !stack->cudnn || !diagnosis->judges_build || !stack->cudnn->parts.count ||
	    !loader_may_reach_another(inventory, stack->cudnn))
		return;

	struct process *process = plain_program_needing(inventory, stack->cudnn->library->path);
	struct consumer program = { .subject = MAKE(
					    struct finding_subject,
					    .label = "a program that uses the selected cuDNN") };
	struct examination exam = { .inventory = inventory,
		                    .consumer = &program,
		                    .process = process };

	process_open_cudnn_parts(process);
	check_cudnn_parts(&exam);
	diagnosis->findings = exam.findings;
}

/* From cuDNN 7, a later minor release serves a program that was compiled with an earlier one. */
static bool cannot_serve(const struct cudnn *cudnn, struct version compiled)
{
	struct version library = cudnn ? cudnn->install.version : (struct version){ 0 };

	return version_differs(library, compiled, compiled.part[0] < 7 ? 2 : 1) ||
	       (version_differs(library, compiled, 2) && library.part[1] < compiled.part[1]);
}

static const struct lookup *first_stray(const struct diagnosis *diagnosis,
                                        const struct lookup *const lookups[3])
{
	const struct stack *stack = diagnosis->selection.stack;

	for (int i = 0; i < 3; i++)
		if (lookups[i] && won_by_variable(lookups[i]) &&
		    (!stack ||
		     inventory_cudnn_of(diagnosis->inventory, lookups[i]->path) != stack->cudnn))
			return lookups[i];
	return NULL;
}

static void check_agreement(struct diagnosis *diagnosis, const char *tool,
                            const struct lookup *header, const struct lookup *link)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct cudnn *linked =
		link && link->path ? inventory_cudnn_of(inventory, link->path) : NULL;

	if (!linked || !header->path)
		return;

	const struct lookup *load = loader_find(inventory->loader, linked->library->soname);
	const struct cudnn *loaded = load->path ? inventory_cudnn_of(inventory, load->path) : NULL;
	struct version compiled = inventory_header_version(inventory, header->path);
	bool breaks = cannot_serve(linked, compiled) || cannot_serve(loaded, compiled);

	if (!breaks && !version_differs(compiled, linked->install.version, 2))
		return;

	const struct lookup *stray =
		first_stray(diagnosis, (const struct lookup *const[]){ header, link, load });
	struct finding *finding =
		finding_add(&diagnosis->findings, "header-lib-mismatch",
	                    breaks ? SEVERITY_ERROR : SEVERITY_WARNING,
	                    "%s would compile against one cuDNN and use another", tool);

	finding_show(finding, "compiler: %s (cuDNN %s), by %s", header->path,
	             version_label(compiled), header->via);
	finding_show(finding, "linker: %s, by %s", describe_file(inventory, link->path), link->via);
	if (load->path)
		finding_show(finding, "loader: %s, by %s", describe_file(inventory, load->path),
		             load->via);
	if (inventory_cudnn_of(inventory, header->path) == linked &&
	    version_differs(compiled, linked->install.version, 2)) {
		finding->fault = fault_in_install(&linked->install, finding->id);
		finding->steps = advice_reinstall_cudnn(inventory, linked);
	} else if (stray) {
		blame_search(finding, inventory->machine, stray, NULL);
	} else {
		finding->fault.kind = FAULT_DEFAULT_SEARCHES;
		finding->steps = steps_to_adopt(diagnosis);
	}
}

/* A conda build's compilers have a sysroot and flags of their own, and see none of this. */
void rule_searches_disagree(struct diagnosis *diagnosis)
{
	const struct searches *searches = &diagnosis->searches;

	if (diagnosis->inventory->in_conda_build || diagnosis->request->no_cudnn)
		return;
	check_agreement(diagnosis, "cc", searches->cudnn_header, searches->cudnn_link);
	check_agreement(diagnosis, "nvcc", searches->nvcc_header, searches->nvcc_link);
}

void rule_runtime_disagrees(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct lookup *header = diagnosis->searches.cuda_header;
	const struct toolkit *compiled = inventory_toolkit_of(inventory, header->path);

	if (!compiled || inventory->toolkits.count < 2 || inventory->in_conda_build)
		return;

	const struct lookup *link =
		linker_find(inventory->platform, (struct strlist){ 0 }, "cudart");
	const struct toolkit *linked = inventory_toolkit_of(inventory, link->path);

	if (!linked || !version_differs(compiled->install.version, linked->install.version, 1))
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "header-lib-mismatch", SEVERITY_WARNING,
	                    "cc would compile against one CUDA major and link another");

	finding_show(finding, "compiler: %s, by %s", describe_file(inventory, header->path),
	             header->via);
	finding_show(finding, "linker: %s, by %s", describe_file(inventory, link->path), link->via);
	finding->steps = steps_to_adopt(diagnosis);
	if (won_by_variable(header))
		finding->fault = fault_in_folder_of(inventory->machine, header->path);
}

static bool was_found(const struct lookup *by_cc, const struct lookup *by_nvcc)
{
	return by_cc->path || (by_nvcc && by_nvcc->path);
}

static void report_unloadable(struct diagnosis *diagnosis, const struct cudnn *cudnn)
{
	struct machine *machine = diagnosis->inventory->machine;
	const char *dir = cudnn->install.lib_dirs.items[0];
	bool is_configured = strlist_has(cudnn->install.found_by, "ld.so.conf");
	bool cc_links = diagnosis->searches.cudnn_link->path;
	struct finding *finding =
		finding_add(&diagnosis->findings, "lib-not-on-loader-path",
	                    cc_links || is_configured ? SEVERITY_WARNING : SEVERITY_NOTE,
	                    "a program that links -lcudnn without an rpath would not start");

	finding_show(finding, "the loader does not see %s", cudnn->library->path);
	if (is_configured)
		finding_show(finding, "its folder is in ld.so.conf, but not yet in ld.so.cache");
	blame_variable(finding, machine, "LIBRARY_PATH", dir);
	finding->steps =
		STEPS(is_configured ? step_manual("sudo ldconfig", NULL)
	                            : step_add_path(machine, "LD_LIBRARY_PATH", STRLIST(dir)));
}

/* The user has plainly tried to put this cuDNN on the paths, and has managed only some of them. */
void rule_half_visible(struct diagnosis *diagnosis)
{
	const struct searches *searches = &diagnosis->searches;
	const struct stack *stack = diagnosis->selection.stack;
	bool compiles = was_found(searches->cudnn_header, searches->nvcc_header);
	bool links = was_found(searches->cudnn_link, searches->nvcc_link);

	if (!stack || !stack->cudnn || !stack->cudnn->header ||
	    diagnosis->inventory->in_conda_build)
		return;

	const struct install *install = &stack->cudnn->install;
	const struct cudnn *linked =
		links ? inventory_cudnn_of(
				diagnosis->inventory,
				str_or(searches->cudnn_link->path,
	                               searches->nvcc_link ? searches->nvcc_link->path : NULL))
		      : NULL;
	/* A consumer that compiles its own code has its own paths for that. */
	bool only_loads = !compiles && !links && !diagnosis->request->need &&
	                  strlist_has(install->found_by, "LD_LIBRARY_PATH") &&
	                  !install->in_environment;

	if (compiles && linked && !searches->cudnn_load->path)
		report_unloadable(diagnosis, linked);
	if (compiles == links && !only_loads)
		return;

	struct finding *finding = finding_add(&diagnosis->findings, "build-path-missing",
	                                      SEVERITY_WARNING, "cuDNN is installed, but %s",
	                                      compiles ? "-lcudnn finds nothing"
	                                      : links  ? "the compiler finds no cudnn.h"
	                                               : "neither cudnn.h nor -lcudnn is found");
	struct machine *machine = diagnosis->inventory->machine;

	if (!compiles) {
		finding_show(finding, "%s is on no include path", stack->cudnn->header);
		list_add(&finding->steps, step_add_path(machine, "CPATH", stack->include_dirs));
	}
	if (!links) {
		finding_show(finding, "%s is on no link path; -l does not read LD_LIBRARY_PATH",
		             install->lib_dirs.items[0]);
		list_add(&finding->steps,
		         step_add_path(machine, "LIBRARY_PATH", install->lib_dirs));
		if (!fs_exists(machine, path_join(install->lib_dirs.items[0], "libcudnn.so")))
			list_add(&finding->steps,
			         step_link(stack->cudnn->library->path, "libcudnn.so"));
	}
}
