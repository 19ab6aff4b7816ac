#include "diagnose/image/image_steps.h"

#include "base/path.h"
#include "host/ldconfig.h"
#include "remedy/advice.h"

/* Such steps make a new environment for CUDA's tools or libraries, with a program that an image
 * lacks. */
static bool needs_other_base(struct machine *machine, const struct finding *finding)
{
	for_each (struct step, step, finding->steps)
		if (step->kind == STEP_WRITE_FILE ||
		    (step->installer &&
		     (step->installer->is_new ||
		      (step->installer->kind == INSTALLER_CONDA &&
		       !installer_program(machine, step->installer) && !step->installer->project))))
			return true;
	return false;
}

static struct step *step_to_other_base(const struct diagnosis *diagnosis,
                                       const struct finding *finding)
{
	struct version cuda = { 0 };
	bool needs_cudnn = false;

	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->subject == finding->subject || consumer->subject == finding->leader)
			cuda = cuda.count ? cuda
			       : consumer->process && !consumer->cuda.count
			               ? process_cuda(consumer->process)
			               : consumer->cuda;
	for_each (const char, name, finding->names)
		needs_cudnn |= str_starts(name, "libcudnn");
	if (finding->subject == &build_subject) {
		needs_cudnn = !diagnosis->request->no_cudnn;
		for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits)
			cuda = cuda.count ? cuda : toolkit->install.version;
	}
	if (!cuda.count)
		cuda = cuda_for_target(diagnosis->inventory->target,
		                       (struct stack_wish){ .no_cudnn = !needs_cudnn });
	return step_advise("use an nvidia/cuda base image for CUDA %s whose tag has %s%s",
	                   version_label(version_first(cuda, 2)), needs_cudnn ? "cudnn-" : "",
	                   finding->fault.kind == FAULT_TOOL || finding->subject == &build_subject
	                           ? "devel"
	                           : "runtime");
}

/* ENV cannot take back what a script sets later. */
static struct step *step_to_edit(const struct step *step, const char *script)
{
	if (step->kind == STEP_REMOVE_PATH)
		return step_advise("in %s, take %s out of %s", script,
		                   strlist_enumerate(step->entries), step->variable);
	if (step->kind == STEP_ADD_PATH)
		return step_advise("in %s, export %s with %s first", script, step->variable,
		                   strlist_join(step->entries, ":"));
	return step->value ? step_advise("in %s, set %s to %s", script, step->variable, step->value)
	                   : step_advise("in %s, do not set %s", script, step->variable);
}

/* The requirement is all that stands in the way, so the image will work without it. */
static void offer_override(struct finding *finding, const struct diagnosis *diagnosis)
{
	for_each (struct finding, other, diagnosis->findings)
		if (!str_eq(other->id, finding->id) &&
		    (other->severity == SEVERITY_ERROR || other->is_unexamined))
			return;

	struct step_list steps =
		STEPS(step_advise("add to docker run: -e NVIDIA_DISABLE_REQUIRE=1, since nothing "
	                          "in the image needs more"));

	for_each (struct step, step, finding->steps)
		list_add(&steps,
		         step->is_alternative || step->variable ? step : step_as_alternative(step));
	finding->steps = steps;
}

struct step *step_for_launch(const struct launch_fault *fault)
{
	return fault->command ? step_manual(fault->command, NULL)
	                      : step_advise("%s", fault->advice);
}

/* A file that seems to be missing may only be out of the reach of the image's user. */
static void open_the_way(struct machine *machine, struct finding *finding)
{
	struct strlist dirs = env_dirs(machine, "LD_LIBRARY_PATH");

	for_each (struct configured_dir, listed, ldconfig_dirs(machine))
		list_add(&dirs, listed->dir);
	for_each (const char, name, finding->names) {
		for_each (const char, dir, dirs) {
			const struct launch_fault *fault =
				fault_of_closed_way(machine, path_join(dir, name));

			if (!fault)
				continue;
			finding->evidence = STRLIST(fault->text);
			finding->steps = STEPS(step_for_launch(fault));
			return;
		}
	}
}

void steps_suit_image(struct diagnosis *diagnosis, const struct entry_point *entry)
{
	for_each (struct finding, finding, diagnosis->findings) {
		struct step_list steps = { 0 };

		if (needs_other_base(diagnosis->inventory->machine, finding))
			finding->steps = STEPS(step_to_other_base(diagnosis, finding));
		if (finding->severity == SEVERITY_ERROR)
			open_the_way(diagnosis->inventory->machine, finding);
		for_each (struct step, step, finding->steps) {
			const char *script =
				step->variable ? entry_point_setter(entry, step->variable) : NULL;

			list_add(&steps, script ? step_to_edit(step, script) : step);
		}
		finding->steps = steps;
		if (str_eq(finding->id, "image-requirement-unmet") &&
		    diagnosis->inventory->target->gpus.count)
			offer_override(finding, diagnosis);
	}
}
