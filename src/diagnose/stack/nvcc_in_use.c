#include "diagnose/stack/nvcc_in_use.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/stack/no_stack.h"
#include "diagnose/stack/variable_faults.h"
#include "remedy/advice.h"
#include "remedy/blame.h"

static const char *nvcc_of(const struct diagnosis *diagnosis, const struct pick *pick)
{
	const char *path = pick->path && fs_is_dir(diagnosis->inventory->machine, pick->path)
	                           ? path_join(pick->path, "bin/nvcc")
	                           : pick->path;

	return fs_exists(diagnosis->inventory->machine, path) ? path : NULL;
}

/* The toolkit whose nvcc should be called instead, or NULL. */
static const struct stack *stack_with_nvcc(const struct diagnosis *diagnosis)
{
	struct selection selection = diagnosis->selection;
	const struct stack *usual = selection.usual ? selection.usual : selection.stack;

	if (!python_extension_builder(diagnosis->inventory->python))
		return selection.stack;
	return usual && stack_framework(usual) ? usual : NULL;
}

const char *run_command_text(const struct diagnosis *diagnosis, struct strlist options)
{
	return str_fmt("%s -- COMMAND",
	               request_command(diagnosis->request, STRLIST("run"), options));
}

struct step *step_to_source(const struct diagnosis *diagnosis, struct strlist options)
{
	const char *write =
		request_command(diagnosis->request, STRLIST("write", "--format", "sh"), options);

	return step_manual(str_fmt("eval \"$(%s -)\"", write),
	                   str_fmt("or for one command: %s", run_command_text(diagnosis, options)));
}

/* PyTorch's headers need those of its wheels too, and only a prefix of links has both. */
static struct step_list steps_to_steer(const struct diagnosis *diagnosis, const struct pick *pick)
{
	const struct framework *framework = python_extension_builder(diagnosis->inventory->python);
	const struct stack *stack = stack_with_nvcc(diagnosis);

	if (framework && (!stack || !stack->nvcc_from))
		return advice_nvcc_for(diagnosis->inventory, framework);
	if (!stack || !stack->nvcc_from)
		return (struct step_list){ 0 };

	const struct toolkit *toolkit = stack->nvcc_from;

	if (framework)
		return STEPS(step_to_source(
			diagnosis, STRLIST("--python", diagnosis->inventory->python->prefix)));
	if (stack->needs_ccbin)
		return STEPS(step_to_source(diagnosis, STRLIST("--cuda", toolkit->install.root)));
	return STEPS(step_to_pick(diagnosis->inventory->machine, pick, toolkit));
}

static struct finding *report(struct diagnosis *diagnosis, const struct pick *pick, const char *id,
                              const char *message)
{
	struct finding *finding =
		finding_add(&diagnosis->findings, id, SEVERITY_ERROR, "%s", message);

	if (pick->path)
		finding_show(finding, "%s takes %s, by %s",
		             str_eq(pick->tool, "nvcc") ? "the shell" : pick->tool, pick->path,
		             pick->via);
	if (pick->path && !str_eq(pick->via, "default"))
		blame_variable(finding, diagnosis->inventory->machine, pick->via,
		               str_eq(pick->via, "PATH") ? path_dir(pick->path) : pick->path);
	finding->steps = steps_to_steer(diagnosis, pick);
	return finding;
}

static void judge_toolkit(struct diagnosis *diagnosis, const struct pick *pick,
                          const struct toolkit *toolkit, const char *nvcc)
{
	const struct install_mismatch *mismatch =
		nvcc_mismatch(diagnosis->inventory, diagnosis->request, toolkit);
	bool has_prefix = fs_exists(diagnosis->inventory->machine,
	                            path_join(path_dir(path_dir(nvcc)), "host-compiler"));

	if (!mismatch || (has_prefix && mismatch->remedy == REMEDY_OTHER_COMPILER))
		return;

	struct finding *finding =
		report(diagnosis, pick,
	               mismatch->by_request ? "wrong-toolkit-selected" : mismatch->finding,
	               str_fmt("a build will call the nvcc of %s, but %s",
	                       install_label(&toolkit->install), mismatch->reason));

	finding->fault = fault_in_install(&toolkit->install, mismatch->finding);
}

static void judge_for_framework(struct diagnosis *diagnosis, const struct framework *framework)
{
	const struct pick *pick = pick_of(diagnosis->searches.picks, framework->name);
	const char *nvcc = nvcc_of(diagnosis, pick);
	const struct toolkit *toolkit = inventory_toolkit_of(diagnosis->inventory, nvcc);

	if (!nvcc)
		report(diagnosis, pick, "component-missing",
		       str_fmt("%s finds no nvcc for its extensions", framework_label(framework)));
	else if (toolkit && version_differs(toolkit->install.version, framework->cuda, 1))
		report(diagnosis, pick, "wrong-toolkit-selected",
		       str_fmt("%s is built for CUDA %s, and refuses to build extensions with the "
		               "nvcc of CUDA %s",
		               framework_label(framework), version_label(framework->cuda),
		               version_label(toolkit->install.version)))
			->fault = (struct fault){ FAULT_FRAMEWORKS_NVCC,
			                          version_label(toolkit->install.version) };
	else if (toolkit)
		judge_toolkit(diagnosis, pick, toolkit, nvcc);
}

/* Makefiles and scripts call the one on PATH, and CMake has an order of its own. */
void rule_nvcc_in_use(struct diagnosis *diagnosis)
{
	const struct framework *framework = python_extension_builder(diagnosis->inventory->python);
	const struct toolkit *judged = NULL;

	if (!diagnosis->request->needs_nvcc)
		return;
	if (framework) {
		judge_for_framework(diagnosis, framework);
		return;
	}
	for_each (const char, tool, STRLIST("nvcc", "CMake")) {
		const struct pick *pick = pick_of(diagnosis->searches.picks, tool);
		const char *nvcc = str_eq(pick->via, "default") ? NULL : nvcc_of(diagnosis, pick);
		const struct toolkit *toolkit = inventory_toolkit_of(diagnosis->inventory, nvcc);

		if (diagnosis->selection.stack && toolkit && toolkit != judged)
			judge_toolkit(diagnosis, pick, judged = toolkit, nvcc);
	}
}
