#include "diagnose/stack/bypassed.h"

#include "base/path.h"
#include "diagnose/stack/nvcc_in_use.h"
#include "remedy/advice.h"

/* The install of that kind that the environment has, if it outranks the selected one; or NULL. */
static const struct install *environments_own(const struct inventory *inventory,
                                              const struct install *selected)
{
	struct install_list installs = { 0 };

	for_each (struct toolkit, toolkit, inventory->toolkits)
		list_add(&installs, &toolkit->install);
	for_each (struct cudnn, cudnn, inventory->cudnns)
		list_add(&installs, &cudnn->install);
	for_each (struct install, install, installs)
		if (str_eq(install->kind, selected->kind) && install->in_environment &&
		    install->reach >= REACH_ACTIVE && install->reach > selected->reach)
			return install;
	return NULL;
}

/* Under `cudacfg run`, or with a module loaded, the linker is led to the selected library. */
static bool is_steered_to(struct machine *machine, const struct copy *library)
{
	for_each (const char, dir, env_dirs(machine, "LIBRARY_PATH"))
		for_each (const char, name,
		          STRLIST(str_fmt("%s.so", library->component->library), library->soname))
			if (fs_exists(machine, path_join(dir, name)))
				return fs_same(machine, path_join(dir, name), library->path);
	return false;
}

static bool is_named(const struct request *request, const struct stack *stack,
                     const struct install *install)
{
	bool is_in_one_place =
		stack->cudnn && stack->cudnn->install.home == stack->toolkit->install.home;

	return (constraint_is_path(&request->cuda) &&
	        (is_in_one_place || !install_is_cudnn(install))) ||
	       (constraint_is_path(&request->cudnn) &&
	        (is_in_one_place || install_is_cudnn(install)));
}

/* The requirement that the install misses, or NULL. Its other faults have rules of their own. */
static const char *missed_requirement(const struct diagnosis *diagnosis,
                                      const struct install *install)
{
	const struct request *request = diagnosis->request;

	for_each (struct install_mismatch, mismatch, diagnosis->selection.mismatches) {
		bool is_asked_for = mismatch->by_request ||
		                    (request->arches.count &&
		                     str_eq(mismatch->finding, "gpu-arch-unsupported")) ||
		                    (diagnosis->inventory->target->driver_is_given &&
		                     str_eq(mismatch->finding, "driver-too-old"));

		if (mismatch->install == install)
			return is_asked_for ? mismatch->reason : NULL;
	}
	return NULL;
}

/* A toolkit or cuDNN may meet every requirement, and still not suit the rest of the stack. */
static const char *mismatch_with(const struct stack *stack, const struct install *own)
{
	struct version own_cuda =
		install_is_cudnn(own) ? ((const struct cudnn *)own)->built_for : own->version;

	if (!version_differs(own_cuda, stack->toolkit->install.version, 1))
		return NULL;
	return str_fmt("what is required needs CUDA %d", stack->toolkit->install.version.part[0]);
}

static struct strlist options_naming(const struct stack *stack)
{
	struct strlist options = STRLIST("--cuda", stack->toolkit->install.root, "--cudnn",
	                                 stack->cudnn ? stack->cudnn->install.root : "none");

	if (stack->with.count)
		strlist_add_all(&options,
		                STRLIST("--with", strlist_join(wanted_texts(stack->with), ",")));
	return options;
}

/* Switching the whole shell would give the environment's frameworks the wrong libraries. */
static struct step_list steps_to_meet(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis->inventory->python;
	const struct stack *usual = diagnosis->selection.usual;
	struct strlist options = options_naming(diagnosis->selection.stack);

	if (usual && stack_framework(usual))
		return advice_nvcc_for(diagnosis->inventory, stack_framework(usual));
	if (!python || !python->frameworks.count)
		return STEPS(step_to_source(diagnosis, options));
	return STEPS(
		step_advise("%s needs the environment's own CUDA, so switch for the build only: %s",
	                    framework_label(python->frameworks.items[0]),
	                    run_command_text(diagnosis, options)));
}

static void judge_half(struct diagnosis *diagnosis, const struct install *selected,
                       const struct copy *library, const struct install *usual)
{
	const struct stack *stack = diagnosis->selection.stack;
	const struct install *own = environments_own(diagnosis->inventory, selected);
	const struct install *taken = own ? own : usual;

	if (!taken || taken == selected || is_named(diagnosis->request, stack, selected) ||
	    is_steered_to(diagnosis->inventory->machine, library))
		return;

	const char *reason = missed_requirement(diagnosis, taken);

	if (!reason && own && request_is_specific(diagnosis->request))
		reason = mismatch_with(stack, own);
	if (!reason)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "wrong-toolkit-selected", SEVERITY_ERROR,
	                    "a build here takes %s%s, but %s", own ? "the environment's " : "",
	                    install_label(taken), reason);

	finding->fault.kind = FAULT_OTHER_STACK;
	finding->adds_evidence = true;
	finding_show(finding, "%s meets the requirements, but is not in use", stack_label(stack));
	finding->steps = steps_to_meet(diagnosis);
}

void rule_bypassed_installs(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;
	const struct stack *usual = diagnosis->selection.usual;

	if (!stack || !diagnosis->judges_build)
		return;
	judge_half(diagnosis, &stack->toolkit->install, stack->toolkit->cudart,
	           usual ? &usual->toolkit->install : NULL);
	if (stack->cudnn)
		judge_half(diagnosis, &stack->cudnn->install, stack->cudnn->library,
		           usual && usual->cudnn ? &usual->cudnn->install : NULL);
}
