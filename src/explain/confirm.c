/* One message often fits several causes. This looks at the machine to tell them apart. */
#include "explain/explain.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/libraries.h"
#include "remedy/script.h"
#include "scan/identity.h"

static struct cause *cause_named(const struct clue *clue, const char *id)
{
	for_each (struct cause, cause, clue->causes)
		if (str_eq(cause->id, id))
			return cause;
	return NULL;
}

/* The machine shows this cause, and so rules out the others. Without steps, its usual fix stays. */
static void settle(struct clue *clue, const char *id, const char *evidence, struct step_list steps)
{
	struct cause *shown = cause_named(clue, id);

	if (!shown)
		return;
	for_each (struct cause, cause, clue->causes)
		cause->confirmation = CAUSE_REFUTED;
	*shown = (struct cause){ id, CAUSE_CONFIRMED,
		                 steps.count ? script_line(steps, steps) : shown->fix, steps,
		                 STRLIST(evidence) };
}

static struct version cuda_here(const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;

	if (diagnosis->selection.stack)
		return diagnosis->selection.stack->toolkit->install.version;
	return inventory->toolkits.count ? inventory->toolkits.items[0]->install.version
	                                 : (struct version){ 0 };
}

/* A log does not say who lacked the library. The active environment is the likeliest. */
static struct step_list steps_to_get(const struct diagnosis *diagnosis, const char *soname)
{
	const struct python *python = diagnosis->inventory->python;
	struct recipient recipient = { diagnosis->inventory, python, NULL, cuda_here(diagnosis),
		                       false };

	for (size_t i = 0; python && !recipient.framework && i < python->frameworks.count; i++) {
		const struct framework *framework = python->frameworks.items[i];

		if (is_cuda_library(soname) &&
		    str_eq(framework_soname(framework, component_of(soname)->library), soname))
			recipient = (struct recipient){
				diagnosis->inventory, python, framework, framework->cuda,
				import_finds_wheels(diagnosis->inventory, framework)
			};
	}
	return is_cuda_library(soname) ? advice_library(&recipient, soname)
	                               : (struct step_list){ 0 };
}

static struct step_list steps_to_show_build(const struct machine *machine, const char *variable,
                                            const char *dir)
{
	struct step *step = step_add_path(machine, variable, STRLIST(dir));

	step->remark = "or build with $(cudacfg flags)";
	return STEPS(step);
}

/* Of several copies, the selected stack's. */
static const char *best_of(const struct diagnosis *diagnosis, struct strlist paths)
{
	const struct stack *stack = diagnosis->selection.stack;

	for_each (const char, path, paths)
		if (stack && (strlist_has(stack->lib_dirs, path_dir(path)) ||
		              strlist_has(stack->include_dirs, path_dir(path))))
			return path;
	return strlist_first(paths);
}

static void confirm_library(struct clue *clue, const struct diagnosis *diagnosis)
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
	} else if (cause_named(clue, "libcuda-not-found")) {
		const char *versioned = loader_find(inventory->loader, str_fmt("%s.1", name))->path;

		settle(clue, "libcuda-not-found",
		       str_fmt("the loader finds no %s here either", name),
		       STEPS(versioned ? step_manual(str_fmt("sudo %s && sudo ldconfig",
		                                             step_link(versioned, name)->command),
		                                     NULL)
		                       : NULL));
	} else if (copy) {
		settle(clue, "lib-not-on-loader-path",
		       str_fmt("it is here: %s", describe_file(inventory, copy)),
		       STEPS(step_add_path(inventory->machine, "LD_LIBRARY_PATH",
		                           STRLIST(path_dir(copy)))));
	} else if (other && library_name_version(name).count) {
		settle(clue, "soname-major-mismatch",
		       str_fmt("there is no %s here, only %s", name, other),
		       steps_to_get(diagnosis, name));
	} else {
		settle(clue, "component-missing", str_fmt("there is no %s here", name),
		       other ? STEPS(step_link(other, name)) : steps_to_get(diagnosis, name));
	}
}

static struct step_list steps_for_header(const struct diagnosis *diagnosis, const char *name)
{
	const struct component *component = component_of_header(name);
	struct version cuda = cuda_here(diagnosis);

	if (!component || !cuda.count)
		return advice_stack(diagnosis->inventory, (struct stack_wish){ 0 });
	if (str_eq(component->library, "libcudnn"))
		return advice_cudnn(diagnosis->inventory, NULL, cuda);
	return STEPS(step_advise(
		"install the headers of %s for CUDA %d%s", component->name, cuda.part[0],
		component_wheel(component, cuda)
			? str_fmt("; the wheel %s has them", component_wheel(component, cuda))
			: ""));
}

static void confirm_header(struct clue *clue, const struct diagnosis *diagnosis)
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
	for_each (const char, dir, dirs)
		if (fs_exists(inventory->machine, path_join(dir, name)))
			list_add(&copies, path_join(dir, name));

	const char *copy = best_of(diagnosis, copies);

	if (copy)
		settle(clue, "build-path-missing",
		       str_fmt("it is here: %s", describe_file(inventory, copy)),
		       steps_to_show_build(inventory->machine, "CPATH",
		                           str_or(path_without_tail(copy, name), path_dir(copy))));
	else
		settle(clue, "component-missing", str_fmt("no install here has %s", name),
		       steps_for_header(diagnosis, name));
}

static void confirm_link(struct clue *clue, const struct diagnosis *diagnosis)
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
	if (copy)
		settle(clue, "build-path-missing",
		       str_fmt("it is here: %s", describe_file(inventory, copy)),
		       steps_to_show_build(inventory->machine, "LIBRARY_PATH", path_dir(copy)));
	else if (versioned)
		settle(clue, "component-missing",
		       str_fmt("%s is here, but not the link %s", versioned, file),
		       STEPS(step_link(versioned, file)));
	else
		settle(clue, "component-missing", str_fmt("there is no %s here", file),
		       steps_to_get(diagnosis, file));
}

static void confirm_cudnn_name(struct clue *clue, const struct diagnosis *diagnosis)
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
	if (without && (removed > 0 || with))
		settle(clue, removed > 0 ? "cudnn-api-removed" : "header-lib-mismatch",
		       str_fmt("%s does not have it", install_label(without)),
		       with ? STEPS(step_manual(
				      str_fmt("cudacfg flags --cudnn %s", shell_quote(with->root)),
				      "or cudacfg write, with the same option; then build again"))
		            : advice_cudnn(diagnosis->inventory, str_fmt("<%d", removed),
		                           cuda_here(diagnosis)));
	else if (without)
		settle(clue, "cudnn-build-incompatible",
		       str_fmt("%s does not have it", install_label(without)),
		       advice_cudnn(diagnosis->inventory, str_fmt(">=%d", added),
		                    cuda_here(diagnosis)));
}

static void confirm_arch(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct toolkit *used = diagnosis->searches.picks.count
	                                     ? pick_of(diagnosis->searches.picks, "nvcc")->toolkit
	                                     : NULL;
	struct arch_list arches = { 0 };
	const struct toolkit *able = NULL;

	if (!used || !arch_parse(&arches, clue_fact(clue, "arch"), NULL))
		return;
	for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits) {
		struct toolkit_arches known = toolkit_arches_of(diagnosis->inventory, toolkit);

		if (!toolkit->nvcc || !install_is_offered(&toolkit->install) ||
		    arches_support(&known, arches.items[0]) == UNSUPPORTED)
			continue;
		if (toolkit == used)
			return;
		able = able ? able : toolkit;
	}
	settle(clue, "gpu-arch-unsupported",
	       str_fmt("the nvcc on PATH is of %s, which cannot target it",
	               install_label(&used->install)),
	       able ? STEPS(step_manual(str_fmt("cudacfg run --cuda %s -- make",
	                                        shell_quote(able->install.root)),
	                                "or your build's command"))
	            : advice_stack(diagnosis->inventory,
	                           (struct stack_wish){ .arches = arches, .needs_nvcc = true }));
}

/* Having no driver is healthy on a build host, and so no finding, but it explains such a log. */
static void confirm_driver(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct cause *cause = cause_named(clue, "libcuda-not-found");

	if (cause && cause->confirmation == CAUSE_UNKNOWN && !diagnosis->inventory->driver)
		settle(clue, cause->id, "there is no NVIDIA driver here", (struct step_list){ 0 });
}

/* Where the machine's rules see everything, their silence refutes. */
static bool silence_refutes(const char *id, const struct diagnosis *diagnosis)
{
	const struct driver *driver = diagnosis->inventory->driver;

	if (str_eq(id, "driver-kernel-mismatch"))
		return driver && driver->kernel_version && driver->library_version;
	return str_matches(id, "wrong-libcuda|libcuda-not-found") && driver &&
	       driver->kind == DRIVER_REAL;
}

static const struct finding *gravest_with_id(struct finding_list findings, const char *id)
{
	for_each (struct finding, finding, findings)
		if (str_eq(finding->id, id))
			return finding;
	return NULL;
}

static void confirm_by_findings(struct clue *clue, const struct diagnosis *diagnosis)
{
	for_each (struct cause, cause, clue->causes) {
		const struct finding *finding = gravest_with_id(diagnosis->findings, cause->id);

		/* That something is missing here does not show that this is what the log missed. */
		if (cause->confirmation != CAUSE_UNKNOWN ||
		    str_matches(cause->id, "component-missing|build-path-missing"))
			continue;
		if (finding && finding->severity > SEVERITY_NOTE) {
			*cause = (struct cause){ cause->id, CAUSE_CONFIRMED,
				                 finding_fix(finding, diagnosis->findings),
				                 finding->steps, STRLIST(finding->message) };
			strlist_add_all(&cause->evidence, finding->evidence);
		} else if (silence_refutes(cause->id, diagnosis)) {
			cause->confirmation = CAUSE_REFUTED;
		}
	}
}

static const struct {
	const char *fact;
	void (*confirm)(struct clue *clue, const struct diagnosis *diagnosis);
} checks[] = {
	{ "library", confirm_library },
	{ "header", confirm_header },
	{ "name", confirm_link },
	{ "added_in", confirm_cudnn_name },
	{ "removed_in", confirm_cudnn_name },
	{ "arch", confirm_arch },
};

static void order_causes(struct clue *clue)
{
	struct cause_list ordered = { 0 };

	for (int confirmation = CAUSE_CONFIRMED; confirmation >= CAUSE_REFUTED; confirmation--)
		for_each (struct cause, cause, clue->causes)
			if ((int)cause->confirmation == confirmation)
				list_add(&ordered, cause);
	clue->causes = ordered;
}

void explain_confirm(struct clue_list clues, const struct diagnosis *diagnosis)
{
	for_each (struct clue, clue, clues) {
		for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
			if (clue_fact(clue, checks[i].fact))
				checks[i].confirm(clue, diagnosis);
		confirm_driver(clue, diagnosis);
		confirm_by_findings(clue, diagnosis);
		order_causes(clue);
	}
	clues_sort(clues);
}

void explain_as_finding(const struct inventory *inventory, const char *output,
                        struct finding_list *findings)
{
	struct clue_list clues = explain_text(output, strlen(output));

	if (!clues.count)
		return;
	explain_confirm(clues, &(struct diagnosis){ .inventory = inventory });

	const struct clue *clue = clues.items[0];
	const struct cause *cause = clue->causes.items[0];
	struct finding *finding =
		finding_add(findings, cause->id, SEVERITY_ERROR, "%s", clue->message);

	finding->evidence = STRLIST(clue->text);
	strlist_add_all(&finding->evidence, cause->evidence);
	finding->steps = cause->steps.count ? cause->steps : STEPS(step_advise("%s", cause->fix));
}
