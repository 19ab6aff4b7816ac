#include "diagnose/stack/variable_faults.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/stack/nvcc_in_use.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "scan/installs/install_variables.h"
#include "scan/installs/trust.h"

static const char *what_is_wrong(struct machine *machine, const struct variable *variable,
                                 const char *value)
{
	if (variable->form == NAMES_COMPILER)
		return fs_which(machine, value) ||
		                       fs_which(machine, strlist_first(shell_split(value)))
		               ? NULL
		               : "names no program";
	if (fs_dead_mount(machine, value))
		return "names a folder on a mount that does not answer";
	if (fs_is_out_of_reach(machine, value))
		return NULL;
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

		finding->steps =
			STEPS(step_set_variable(variable->name, better_value(diagnosis, variable)));
	}
}

/* Falling back on /usr/local/cuda is a tool's habit; two settings that differ are a conflict. */
static enum severity disagreement(const struct diagnosis *diagnosis, bool *disagree)
{
	enum severity severity = SEVERITY_NOTE;

	for_each (struct pick, a, diagnosis->searches.picks) {
		for_each (struct pick, b, diagnosis->searches.picks) {
			if (!a->toolkit || !b->toolkit ||
			    !version_differs(a->toolkit->install.version,
			                     b->toolkit->install.version, 2))
				continue;
			*disagree = true;
			if (!str_eq(a->via, "default") && !str_eq(b->via, "default"))
				severity = SEVERITY_WARNING;
		}
	}
	return severity;
}

/* The toolkit for every tool to pick: the selected one if it will do. NULL if none will. */
static const struct toolkit *common_toolkit(const struct diagnosis *diagnosis, struct version cuda)
{
	const struct toolkit *selected = diagnosis->selection.best_toolkit;

	if (selected && selected->nvcc && !version_differs(selected->install.version, cuda, 1))
		return selected;
	for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits)
		if (toolkit->nvcc && install_is_offered(&toolkit->install) &&
		    !version_differs(toolkit->install.version, cuda, 1) &&
		    !install_open_paths(diagnosis->inventory->machine, &toolkit->install).count)
			return toolkit;
	return NULL;
}

struct step *step_to_pick(const struct machine *machine, const struct pick *pick,
                          const struct toolkit *toolkit)
{
	const char *variable = str_eq(pick->via, "default") ? pick->first_variable : pick->via;

	if (str_eq(variable, "PATH"))
		return step_add_path(machine, "PATH", STRLIST(path_dir(toolkit->nvcc)));
	return step_set_variable(variable, str_eq(variable, "CUDACXX") ? toolkit->nvcc
	                                                               : toolkit->install.root);
}

static struct step_list steps_to_agree(const struct diagnosis *diagnosis, struct version cuda)
{
	const struct toolkit *toolkit = common_toolkit(diagnosis, cuda);
	struct step_list steps = { 0 };

	if (!toolkit)
		return advice_stack(
			diagnosis->inventory,
			(struct stack_wish){ .cuda = version_text(cuda), .needs_nvcc = true });
	for_each (struct pick, pick, diagnosis->searches.picks)
		if (pick->toolkit && pick->toolkit != toolkit)
			list_add(&steps,
			         step_to_pick(diagnosis->inventory->machine, pick, toolkit));
	return steps_merge(steps);
}

void rule_picks_disagree(struct diagnosis *diagnosis)
{
	const struct framework *torch = python_extension_builder(diagnosis->inventory->python);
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

	if (fails_torch)
		finding->fault =
			(struct fault){ FAULT_FRAMEWORKS_NVCC,
			                version_label(torch_pick->toolkit->install.version) };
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
	finding->steps = steps_to_agree(diagnosis, torch ? torch->cuda : (struct version){ 0 });
}
