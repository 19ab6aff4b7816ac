#include "explain/by_files.h"

#include "base/path.h"
#include "explain/by_findings.h"
#include "explain/scene.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/library_steps.h"

/* The selected toolkit, or else the newest that is not in a cloned repository; or NULL. */
static const struct toolkit *toolkit_here(const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;

	if (diagnosis->selection.stack)
		return diagnosis->selection.stack->toolkit;
	for_each (struct toolkit, toolkit, inventory->toolkits)
		if (install_is_offered(&toolkit->install))
			return toolkit;
	return NULL;
}

static struct version cuda_here(const struct diagnosis *diagnosis)
{
	return toolkit_here(diagnosis) ? toolkit_here(diagnosis)->install.version
	                               : (struct version){ 0 };
}

/* A log does not say who lacked the library. The active environment is the likeliest. */
static const struct python *python_of(const struct clue *clue, const struct diagnosis *diagnosis)
{
	return clue->site_dir ? diagnosis_python(diagnosis) : diagnosis->inventory->python;
}

static struct step_list steps_to_get(const struct clue *clue, const struct diagnosis *diagnosis,
                                     const char *soname)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct python *python = python_of(clue, diagnosis);
	struct recipient recipient = { inventory, python, NULL, cuda_here(diagnosis), false };

	if (!is_cuda_library(soname))
		return (struct step_list){ 0 };
	for (size_t i = 0; python && !recipient.framework && i < python->frameworks.count; i++) {
		const struct framework *framework = python->frameworks.items[i];

		if (str_eq(framework_soname(framework, component_of(soname)->library), soname))
			recipient =
				(struct recipient){ inventory, python, framework, framework->cuda,
				                    import_finds_wheels(inventory, framework) };
	}
	return advice_library(&recipient, soname);
}

/* The file that a build missed is here, and its folder only has to join that search path. */
static void settle_on_copy(struct clue *clue, const struct inventory *inventory, const char *copy,
                           const char *variable, const char *dir)
{
	struct step *step = step_add_path(inventory->machine, variable, STRLIST(dir));

	step->remark = "or build with $(cudacfg flags)";
	clue_settle(clue, "build-path-missing",
	            str_fmt("it is here: %s", describe_file(inventory, copy)), STEPS(step));
}

/* Of several copies, the selected stack's. */
static const char *best_of(const struct diagnosis *diagnosis, struct strlist paths)
{
	const struct stack *stack = diagnosis->selection.stack;
	struct strlist dirs = { 0 };

	if (stack) {
		strlist_add_all(&dirs, stack->lib_dirs);
		strlist_add_all(&dirs, stack->include_dirs);
	}
	for_each (const char, path, paths)
		for_each (const char, dir, dirs)
			if (path_within(path, dir))
				return path;
	return strlist_first(paths);
}

/* Where a framework brings another major, it is the caller that has to change. */
static void settle_on_other_major(struct clue *clue, const struct diagnosis *diagnosis,
                                  const char *soname, const char *other)
{
	const struct python *python = python_of(clue, diagnosis);
	const struct scene *scene = python ? scene_of_python(clue, python) : NULL;
	bool keeps_framework = scene && scene_brings(scene, soname) == NEVER;
	struct cause *cause = clue_settle(clue, "soname-major-mismatch",
	                                  str_fmt("there is no %s here, only %s", soname, other),
	                                  keeps_framework ? (struct step_list){ 0 }
	                                                  : steps_to_get(clue, diagnosis, soname));

	if (!keeps_framework)
		return;
	cause->steps = (struct step_list){ 0 };
	tailor_to_library(clue, cause, scene);
	for_each (struct step, step, cause->steps)
		if (step->installer)
			step->installer =
				installer_of_wheels(diagnosis->inventory->machine, python);
	cause_set_steps(cause, cause->steps);
}

void confirm_library(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *name = clue_fact(clue, "library");
	const char *visible = loader_find(inventory->loader, name)->path;
	const char *copy = best_of(diagnosis, inventory_copies_of(inventory, name));
	const char *other = strlist_first(inventory_other_majors(inventory, name));

	if (visible) {
		/* Then the program ran elsewhere, or in another environment than this one. */
		for_each (struct cause, cause, clue->causes)
			cause->confirmation = str_eq(cause->id, "lib-not-on-loader-path")
			                              ? CAUSE_UNKNOWN
			                              : CAUSE_REFUTED;
		list_add(&clue->causes.items[0]->evidence,
		         str_fmt("in this environment the loader does find %s", visible));
	} else if (copy) {
		clue_settle(clue, "lib-not-on-loader-path",
		            str_fmt("it is here: %s", describe_file(inventory, copy)),
		            STEPS(step_add_path(inventory->machine, "LD_LIBRARY_PATH",
		                                STRLIST(path_dir(copy)))));
	} else if (other && library_name_version(name).count) {
		settle_on_other_major(clue, diagnosis, name, other);
	} else {
		clue_settle(clue, "component-missing", str_fmt("there is no %s here", name),
		            other ? STEPS(step_link(other, name))
		                  : steps_to_get(clue, diagnosis, name));
	}
}

void confirm_driver_library(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct loader *loader = diagnosis->inventory->loader;
	const char *name = clue_fact(clue, "library");
	const char *visible = loader_find(loader, name)->path;
	const char *versioned = loader_find(loader, str_fmt("%s.1", name))->path;

	if (visible) {
		clue_refute(clue, "libcuda-not-found",
		            str_fmt("in this environment the loader does find %s", visible));
		clue_refute(clue, "container-no-gpu", NULL);
	} else if (versioned) {
		clue_settle(clue, "libcuda-not-found",
		            str_fmt("the loader finds only %s here", versioned),
		            STEPS(step_manual(str_fmt("sudo %s && sudo ldconfig",
		                                      step_link(versioned, name)->command),
		                              NULL)));
	} else {
		confirm_driver(clue, diagnosis);
	}
}

/* With its headers and the link for -l. */
static struct step_list steps_for_component(const struct diagnosis *diagnosis,
                                            const struct component *component)
{
	const struct toolkit *toolkit = toolkit_here(diagnosis);

	if (!toolkit)
		return advice_stack(diagnosis->inventory, (struct stack_wish){ 0 });
	if (!component)
		return advice_build_parts(diagnosis->inventory, &toolkit->install,
		                          (struct stack_wish){ 0 });
	if (str_eq(component->library, "libcudnn"))
		return advice_cudnn(diagnosis->inventory, NULL, toolkit->install.version);
	return advice_to_build_with(diagnosis->inventory, &toolkit->install, component, NULL);
}

static struct step_list steps_for_header(const struct diagnosis *diagnosis, const char *name)
{
	const struct toolkit *toolkit = toolkit_here(diagnosis);

	if (toolkit && loose_header_of(name))
		return advice_loose_header(diagnosis->inventory, &toolkit->install,
		                           loose_header_of(name));
	return steps_for_component(diagnosis, component_of_header(name));
}

/* Whether any install has a library of that very name, which a misspelt one only resembles. */
static bool is_link_name(const char *name)
{
	const struct component *component = component_named(name);

	return component && strlist_has(component_links(component), str_fmt("lib%s", name));
}

void confirm_header(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *name = clue_fact(clue, "header");
	struct strlist dirs = { 0 };
	struct strlist copies = { 0 };

	for_each (struct cudnn, cudnn, inventory->cudnns)
		if (install_is_offered(&cudnn->install))
			strlist_add_all_new(&dirs, cudnn->install.include_dirs);
	for_each (struct toolkit, toolkit, inventory->toolkits)
		if (install_is_offered(&toolkit->install))
			strlist_add_all_new(&dirs, toolkit->install.include_dirs);
	/* CUDA 13 keeps Thrust and CUB in a folder that only nvcc searches by itself. */
	for_each (const char, dir, dirs)
		for_each (const char, path,
		          STRLIST(path_join(dir, name), path_join(path_join(dir, "cccl"), name)))
			if (fs_exists(inventory->machine, path))
				list_add(&copies, path);

	const char *copy = best_of(diagnosis, copies);
	const char *visible =
		compiler_find(inventory->platform, LANGUAGE_C, (struct strlist){ 0 }, name)->path;

	if (visible && env_get(inventory->machine, "CPATH"))
		clue_refute_all(clue,
		                str_fmt("in this environment the compiler does find %s", visible));
	else if (copy)
		settle_on_copy(clue, inventory, copy, "CPATH",
		               str_or(path_without_tail(copy, name), path_dir(copy)));
	else
		clue_settle(clue, "component-missing", str_fmt("no install here has %s", name),
		            steps_for_header(diagnosis, name));
}

void confirm_link(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *name = clue_fact(clue, "name");
	const char *file = name[0] == ':' ? name + 1 : str_fmt("lib%s.so", name);
	const char *named =
		clue_fact(clue, "folder") ? path_join(clue_fact(clue, "folder"), file) : NULL;
	const char *copy = fs_exists(inventory->machine, named)
	                           ? named
	                           : best_of(diagnosis, inventory_copies_of(inventory, file));
	const char *versioned = strlist_first(inventory_other_majors(inventory, file));

	for_each (struct toolkit, toolkit, inventory->toolkits)
		for_each (const char, dir, toolkit->install.lib_dirs)
			for_each (const char, other,
			          STRLIST(path_join("stubs", file), str_fmt("lib%s.a", name)))
				if (!copy && install_is_offered(&toolkit->install) &&
				    fs_exists(inventory->machine, path_join(dir, other)))
					copy = path_join(dir, other);
	if (copy && strlist_has(env_dirs(inventory->machine, "LIBRARY_PATH"), path_dir(copy)))
		clue_refute_all(clue, str_fmt("in this environment the linker does find %s", copy));
	else if (copy)
		settle_on_copy(clue, inventory, copy, "LIBRARY_PATH", path_dir(copy));
	else if (versioned)
		clue_settle(clue, "component-missing",
		            str_fmt("%s is here, but not the link %s", versioned, file),
		            STEPS(step_link(versioned, file)));
	else if (is_link_name(name))
		clue_settle(clue, "component-missing", str_fmt("there is no %s here", file),
		            steps_for_component(diagnosis, component_of(file)));
}

void confirm_cudnn_name(struct clue *clue, const struct diagnosis *diagnosis)
{
	int added = str_to_int(clue_fact(clue, "added_in"));
	int removed = str_to_int(clue_fact(clue, "removed_in"));
	const struct install *with = NULL;
	const struct install *without = NULL;

	for_each (struct cudnn, cudnn, diagnosis->inventory->cudnns) {
		int major = cudnn->install.version.part[0];
		const struct install **side =
			major >= added && (removed < 0 || major < removed) ? &with : &without;

		if (!*side && install_is_offered(&cudnn->install))
			*side = &cudnn->install;
	}
	if (!without || (added < 0 && removed < 0))
		return;

	const char *id = removed > 0 ? "cudnn-api-removed"
	                 : with      ? "header-lib-mismatch"
	                             : "cudnn-build-incompatible";
	const char *spec = removed > 0 ? str_fmt("<%d", removed) : str_fmt(">=%d", added);

	clue_settle(clue, id, str_fmt("%s does not have it", install_label(without)),
	            with ? STEPS(step_manual(
				   str_fmt("cudacfg flags --cudnn %s", shell_quote(with->root)),
				   "or cudacfg write, with the same option; then build again"))
	                 : advice_cudnn(diagnosis->inventory, spec, cuda_here(diagnosis)));
}
