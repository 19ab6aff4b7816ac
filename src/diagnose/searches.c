/* Rules about the present environment: its variables, and where its searches end. */
#include "diagnose/rules.h"

#include "base/path.h"
#include "base/text.h"
#include "remedy/advice.h"
#include "scan/identity.h"
#include "scan/variables.h"

#define ADOPT_STACK "eval \"$(cudacfg write --format sh -)\"  # or build under: cudacfg run"

static const char *what_is_wrong(struct machine *machine, const struct variable *variable,
                                 const char *value)
{
	if (variable->form == NAMES_COMPILER)
		return fs_which(machine, value) ||
		                       fs_which(machine, strlist_first(shell_split(value)))
		               ? NULL
		               : "names no program";
	if (!fs_exists(machine, value))
		return strchr(value, ':') ? "holds a list, but must be one folder"
		                          : "names a folder that does not exist";
	if (variable->form == NAMES_TOOLKIT &&
	    str_matches(path_name(path_tidy(value)), "bin|lib|lib64|include|nvcc"))
		return "names a part of a toolkit, but must be its root";
	return NULL;
}

/* The install that the user evidently meant, or else the selected one. */
static const char *better_value(const struct diagnosis *diagnosis, const struct variable *variable)
{
	const struct stack *stack = diagnosis->selection.stack;
	const struct toolkit *meant = stack ? stack->toolkit : NULL;

	if (variable->form == NAMES_CUDNN)
		return NULL;
	for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits)
		if (strlist_has(toolkit->install.found_by, variable->name) &&
		    !(meant && strlist_has(meant->install.found_by, variable->name)))
			meant = toolkit;
	if (!meant)
		return NULL;
	return variable->form == NAMES_COMPILER ? meant->nvcc : meant->install.root;
}

void rule_malformed_variables(struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->inventory->machine;

	for (const struct variable *variable = install_variables; variable->name; variable++) {
		const char *value = env_get(machine, variable->name);
		bool is_single = variable->form != NAMES_SEVERAL && variable->form != NAMES_SDK;
		const char *wrong =
			value && is_single ? what_is_wrong(machine, variable, value) : NULL;

		if (!wrong)
			continue;

		/* Every build system reads the toolkit's variables; only some read cuDNN's. */
		bool is_widely_read =
			variable->form != NAMES_CUDNN && !diagnosis->inventory->in_conda_build;
		struct finding *finding = finding_add(
			&diagnosis->findings,
			variable->form == NAMES_COMPILER ? "build-path-missing" : "env-malformed",
			is_widely_read ? SEVERITY_ERROR : SEVERITY_WARNING, "%s %s", variable->name,
			wrong);

		finding_show(finding, "%s=%s", variable->name, value);
		blame_variable(finding, machine, variable->name, value);
		finding->cause = variable->name;
		finding->fix = fix_by_setting(variable->name, better_value(diagnosis, variable));
	}
}

static bool is_reported(const struct diagnosis *diagnosis, const struct lookup *lookup)
{
	return lookup && lookup->path &&
	       finding_with_cause(diagnosis->findings,
	                          fs_real(diagnosis->inventory->machine, path_dir(lookup->path)));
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

static void check_shadowing(struct diagnosis *diagnosis, const struct copy *library)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct stack *stack = diagnosis->selection.stack;
	const struct load *load = process_find(plain_program_needing(inventory, library->soname),
	                                       str_fmt("%s*", library->soname));
	const struct lookup *lookup = load ? &load->lookup : NULL;

	if (!lookup || !won_by_variable(lookup) ||
	    fs_same(inventory->machine, lookup->path, library->path) ||
	    is_reported(diagnosis, lookup))
		return;

	bool breaks =
		library == stack->cudnn->library &&
		!cudnn_is_same_build(inventory_cudnn_of(inventory, lookup->path), stack->cudnn);
	struct finding *finding = finding_add(
		&diagnosis->findings, "lib-shadowed", breaks ? SEVERITY_ERROR : SEVERITY_WARNING,
		"%s leads to another %s than the selected one", lookup->via, library->soname);

	finding_show(finding, "loaded: %s", describe_file(inventory, lookup->path));
	finding_show(finding, "selected: %s", describe_file(inventory, library->path));
	blame_search(finding, inventory->machine, lookup);
}

void rule_shadowed_stack(struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || (!env_get(machine, "LD_LIBRARY_PATH") && !env_get(machine, "LD_PRELOAD")))
		return;
	check_shadowing(diagnosis, stack->cudnn->library);
	check_shadowing(diagnosis, stack->toolkit->cudart);
	if (stack->toolkit->cublas)
		check_shadowing(diagnosis, stack->toolkit->cublas);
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

/* Loading the selected cuDNN by its path is the best case; if its parts mix even so, all do. */
void rule_mixed_parts(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || !stack->cudnn->parts.count ||
	    !loader_may_reach_another(inventory, stack->cudnn) ||
	    finding_with_id(diagnosis->findings, "cudnn-sublib-mix"))
		return;

	struct process *process = plain_program_needing(inventory, stack->cudnn->library->path);

	process_open_cudnn_parts(process);
	check_cudnn_parts(inventory, process, "a program that uses the selected cuDNN",
	                  &diagnosis->findings);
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

static bool check_agreement(struct diagnosis *diagnosis, const char *tool,
                            const struct lookup *header, const struct lookup *link)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct cudnn *linked =
		link && link->path ? inventory_cudnn_of(inventory, link->path) : NULL;

	if (!linked || !header->path)
		return false;

	const struct lookup *load = loader_find(inventory->loader, linked->library->soname);
	const struct cudnn *loaded = load->path ? inventory_cudnn_of(inventory, load->path) : NULL;
	struct version compiled = inventory_header_version(inventory, header->path);
	bool breaks = cannot_serve(linked, compiled) || cannot_serve(loaded, compiled);

	if ((!breaks && !version_differs(compiled, linked->install.version, 2)) ||
	    is_reported(diagnosis, load) ||
	    (inventory_cudnn_of(inventory, header->path) == linked &&
	     finding_with_id(diagnosis->findings, "header-lib-mismatch")))
		return false;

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
	finding->fix = ADOPT_STACK;
	if (stray)
		blame_search(finding, inventory->machine, stray);
	return true;
}

/* A conda build's compilers have a sysroot and flags of their own, and see none of this. */
void rule_searches_disagree(struct diagnosis *diagnosis)
{
	const struct searches *searches = &diagnosis->searches;

	if (!diagnosis->inventory->in_conda_build &&
	    !check_agreement(diagnosis, "cc", searches->cudnn_header, searches->cudnn_link))
		check_agreement(diagnosis, "nvcc", searches->nvcc_header, searches->nvcc_link);
}

void rule_runtime_disagrees(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct lookup *header = diagnosis->searches.cuda_header;
	const struct toolkit *compiled = inventory_toolkit_of(inventory, header->path);

	if (!compiled || inventory->toolkits.count < 2 || inventory->in_conda_build ||
	    finding_with_id(diagnosis->findings, "header-lib-mismatch"))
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
	finding->fix = ADOPT_STACK;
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
	finding->fix = is_configured ? "sudo ldconfig"
	                             : fix_by_prepending("LD_LIBRARY_PATH", STRLIST(dir));
}

/* The user has plainly tried to put this cuDNN on the paths, and has managed only some of them. */
void rule_half_visible(struct diagnosis *diagnosis)
{
	const struct searches *searches = &diagnosis->searches;
	const struct stack *stack = diagnosis->selection.stack;
	bool compiles = was_found(searches->cudnn_header, searches->nvcc_header);
	bool links = was_found(searches->cudnn_link, searches->nvcc_link);

	if (!stack || !stack->cudnn->header || diagnosis->inventory->in_conda_build ||
	    finding_with_id(diagnosis->findings, "build-path-missing"))
		return;

	const struct install *install = &stack->cudnn->install;
	const struct cudnn *linked =
		links ? inventory_cudnn_of(
				diagnosis->inventory,
				str_or(searches->cudnn_link->path,
	                               searches->nvcc_link ? searches->nvcc_link->path : NULL))
		      : NULL;
	bool only_loads = !compiles && !links &&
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
	struct strlist fixes = { 0 };

	if (!compiles) {
		finding_show(finding, "%s is on no include path", stack->cudnn->header);
		list_add(&fixes, fix_by_prepending("CPATH", stack->include_dirs));
	}
	if (!links) {
		finding_show(finding, "%s is on no link path; -l does not read LD_LIBRARY_PATH",
		             install->lib_dirs.items[0]);
		list_add(&fixes, fs_exists(diagnosis->inventory->machine,
		                           path_join(install->lib_dirs.items[0], "libcudnn.so"))
		                         ? fix_by_prepending("LIBRARY_PATH", install->lib_dirs)
		                         : str_fmt("ln -s %s %s",
		                                   shell_quote(stack->cudnn->library->soname),
		                                   shell_quote(path_join(install->lib_dirs.items[0],
		                                                         "libcudnn.so"))));
	}
	finding->fix = strlist_join(fixes, "; ");
}

static const struct framework *pytorch_of(const struct python *python)
{
	for (size_t i = 0; python && i < python->frameworks.count; i++)
		if (str_eq(python->frameworks.items[i]->name, "PyTorch"))
			return python->frameworks.items[i];
	return NULL;
}

/* Falling back on /usr/local/cuda is a tool's habit; two settings that differ are a conflict. */
static enum severity disagreement(const struct diagnosis *diagnosis, bool *disagree)
{
	enum severity severity = SEVERITY_NOTE;

	for_each (struct pick, a, diagnosis->searches.picks) {
		for_each (struct pick, b, diagnosis->searches.picks) {
			if (!a->toolkit || !b->toolkit ||
			    !version_differs(a->toolkit->install.version,
			                     b->toolkit->install.version, 2) ||
			    finding_with_cause(diagnosis->findings, a->via) ||
			    finding_with_cause(diagnosis->findings, b->via))
				continue;
			*disagree = true;
			if (!str_eq(a->via, "default") && !str_eq(b->via, "default"))
				severity = SEVERITY_WARNING;
		}
	}
	return severity;
}

void rule_picks_disagree(struct diagnosis *diagnosis)
{
	const struct framework *torch = pytorch_of(diagnosis->inventory->python);
	const struct pick *torch_pick = pick_of(diagnosis->searches.picks, "PyTorch");
	bool fails_torch = torch && torch_pick->toolkit && torch_pick->toolkit->nvcc &&
	                   version_differs(torch->cuda, torch_pick->toolkit->install.version, 1);
	bool disagree = false;
	enum severity severity = disagreement(diagnosis, &disagree);

	if (diagnosis->inventory->in_conda_build || (!disagree && !fails_torch))
		return;
	if (fails_torch && !str_eq(torch_pick->via, "default"))
		severity = SEVERITY_WARNING;

	struct finding *finding = finding_add(
		&diagnosis->findings, "wrong-toolkit-selected", severity, "%s",
		fails_torch ? str_fmt("%s is built for CUDA %s, but would build extensions with "
	                              "CUDA %s",
	                              framework_label(torch), version_label(torch->cuda),
	                              version_label(torch_pick->toolkit->install.version))
			    : "build tools would pick different toolkits");
	struct strlist variables = { 0 };

	for_each (struct pick, pick, diagnosis->searches.picks) {
		if (pick->toolkit)
			finding_show(finding, "%s: %s, by %s", pick->tool,
			             install_label(&pick->toolkit->install), pick->via);
		if (pick->toolkit && !str_matches(pick->via, "default|PATH"))
			strlist_add_new(&variables, pick->via);
	}
	for_each (const char, variable, variables)
		blame_variable(finding, diagnosis->inventory->machine, variable,
		               env_get(diagnosis->inventory->machine, variable));
	finding->fix = fails_torch && !disagree ? advice_install("CUDA", version_text(torch->cuda))
	                                        : ADOPT_STACK;
}
