#include "diagnose/process/runnable.h"

#include "base/text.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/build_steps.h"
#include "remedy/extension_steps.h"
#include "scan/binary/identity.h"
#include "scan/gpu/driver.h"

/* A package with GPU code of its own has that for one CUDA, whatever its extras bring. */
static struct step_list steps_for_extra(const struct examination *exam)
{
	const struct consumer *consumer = exam->consumer;

	return consumer->extension && consumer->python && !consumer->has_gpu_code
	               ? advice_extra_for_cuda(exam->inventory, consumer->python,
	                                       consumer->extension->package, exam->cuda)
	               : (struct step_list){ 0 };
}

struct step_list exam_steps_to_replace(const struct examination *exam, const char *need)
{
	const struct consumer *consumer = exam->consumer;
	const struct owner *owner =
		consumer->file ? owner_of(exam->inventory->machine, consumer->file->path) : NULL;

	if (consumer->framework)
		return advice_other_build(exam->inventory, consumer->framework);
	if (steps_for_extra(exam).count)
		return steps_for_extra(exam);
	if (owner || consumer->version)
		return STEPS(step_advise("install a release of %s that is built %s",
		                         owner ? owner->name : consumer->name, need));
	return STEPS(step_advise("build %s again %s", consumer->label, need));
}

struct step_list exam_steps_for_gpus(const struct examination *exam)
{
	const struct consumer *consumer = exam->consumer;

	if (consumer->framework || !consumer->file || steps_for_extra(exam).count)
		return exam_steps_to_replace(exam, "for these GPUs");
	return advice_code_of(exam->inventory, consumer->python, consumer->file->path);
}

static const char *for_fitting_cuda(const struct target *target)
{
	struct version cuda = cuda_for_target(target, (struct stack_wish){ 0 });

	return cuda.count ? str_fmt("for CUDA %s", version_text(cuda))
	                  : "for these GPUs, with a driver that knows them";
}

static void report_stub(struct examination *exam, const struct load *load)
{
	struct finding *finding = exam_report(exam, "wrong-libcuda", SEVERITY_ERROR,
	                                      "will load the link-time stub instead of the driver");

	finding_show(finding, "%s wins by %s", load->lookup.path, load->lookup.via);
	finding->steps = STEPS(step_manual(
		str_fmt("patchelf --print-rpath %s", shell_quote(load->needed_by->file->path)),
		"then link it again without the stubs folder in that list"));
	if (won_by_variable(&load->lookup))
		blame_search(finding, exam->inventory->machine, &load->lookup, NULL);
}

void check_driver_library(struct examination *exam)
{
	const struct target *target = exam->inventory->target;
	const struct load *load = process_find(exam->process, "libcuda.so*");

	/* For Python, the rules about the machine's driver say all there is. */
	if (!load || exam->consumer->python)
		return;
	/* In a container, so they do for all but a program's own paths. */
	if (load->object && (!target->node || str_matches(load->lookup.via, "rpath|runpath")) &&
	    driver_library_kind(exam->inventory, load->lookup.path) == DRIVER_STUB)
		report_stub(exam, load);
	if (load->object || (target->driver_is_given && !target->lacks_driver))
		return;

	struct finding *finding = exam_report(
		exam, "libcuda-not-found",
		target->lacks_driver || (target->driver && target->driver->kernel_version)
			? SEVERITY_ERROR
			: SEVERITY_WARNING,
		"needs the driver's library, and will not start without it");

	finding_show(finding, "%s needs %s", load->needed_by->file->path, load->lookup.name);
	finding->steps = STEPS(step_manual(
		"nvidia-smi",
		"if this fails, install NVIDIA's driver or run on a machine with a GPU"));
	finding->leaves_doubt = true;
}

/* Some wheels also serve the CPU. If no GPU is expected, their GPU faults are only notes. */
static enum severity if_gpu_unusable(const struct examination *exam)
{
	return exam->consumer->if_unopened == SEVERITY_NOTE ? SEVERITY_NOTE : SEVERITY_ERROR;
}

void check_driver_version(struct examination *exam)
{
	const struct target *target = exam->inventory->target;
	const struct mismatch *too_old = fit_driver_to_cuda(exam->cuda, target);

	if (!too_old || exam_shares_cuda(exam))
		return;

	struct finding *finding = exam_report(exam, mismatch_id(too_old), if_gpu_unusable(exam),
	                                      "%s", mismatch_text(too_old));

	finding_show(finding_of_mismatch(finding, too_old), "%s", mismatch_driver_text(too_old));
	finding->fault = exam->cuda_fault;
	finding->leaves_doubt = true;
	finding->steps = exam_steps_to_replace(exam, for_fitting_cuda(target));
	if (!exam->consumer->framework && !arch_is_retired(target_oldest_sm(target), exam->cuda))
		list_add(&finding->steps, step_or_update_driver(target, exam->cuda));
}

void check_processor(struct examination *exam)
{
	const char *own = exam->inventory->platform->processor->name;
	const char *theirs = exam->inventory->target->processor;

	if (str_eq(own, theirs) || exam->consumer->leader)
		return;

	struct finding *finding = exam_report(
		exam, exam->consumer->python ? "wrong-python-package" : "wrong-toolkit-selected",
		SEVERITY_ERROR, "is built for %s, but the target's processor is %s", own, theirs);

	finding->steps =
		STEPS(step_advise("%s on a machine with that processor",
	                          exam->consumer->python ? "create the environment" : "build it"));
}

bool comes_from_system(const struct lookup *lookup)
{
	return str_matches(lookup->via, "default|ld.so.cache|interpreter");
}

bool travels_to_target(const struct load *load)
{
	return load->object && !load->inherited && !comes_from_system(&load->lookup);
}

bool has_other_system(const struct inventory *inventory)
{
	return inventory->target->is_reported &&
	       !str_eq(inventory->target->hostname, inventory->platform->hostname);
}

const struct mismatch *glibc_mismatch(const struct target *target, struct elf_file *file)
{
	struct needs needs = { .glibc = glibc_needed_by(file) };

	elf_file_close(file);
	return fit_worst(&needs, target);
}

/* The target has system libraries of its own, so only the files that travel there count. */
void check_glibc(struct examination *exam)
{
	const struct target *target = exam->inventory->target;
	struct object_list objects = { 0 };
	const struct mismatch *worst = NULL;
	const char *culprit = NULL;

	if (!exam->consumer->python)
		list_add(&objects, exam->process->objects.items[0]);
	for_each (struct load, load, exam->process->loads)
		if (travels_to_target(load))
			list_add(&objects, load->object);
	for_each (struct object, object, objects) {
		const struct mismatch *mismatch = glibc_mismatch(target, object->file);

		if (mismatch &&
		    (!worst || version_compare(mismatch->version, worst->version) > 0)) {
			worst = mismatch;
			culprit = object->file->path;
		}
	}
	if (!worst)
		return;

	struct finding *finding =
		exam_report(exam, mismatch_id(worst), SEVERITY_ERROR, "%s", mismatch_text(worst));

	finding_show(finding, "%s needs GLIBC_%s", culprit, version_label(worst->version));
	finding->steps = exam_steps_to_replace(exam, mismatch_cure(worst));
}

/* A report does not tell whether the target has the libraries of this machine's system. */
void check_borrowed_libraries(struct examination *exam)
{
	struct finding *finding = NULL;

	if (!has_other_system(exam->inventory))
		return;
	for_each (struct load, load, exam->process->loads) {
		if (!load->object || load->inherited || !comes_from_system(&load->lookup) ||
		    !is_cuda_library(load->lookup.name) ||
		    is_library_of(load->lookup.name, "libcuda"))
			continue;

		struct recipient recipient = exam_recipient(exam, load->needed_by);

		if (!finding)
			finding = exam_report(exam, "component-missing", SEVERITY_WARNING,
			                      "takes %s from this machine's system, and the target "
			                      "may not have it",
			                      load->lookup.name);
		finding->leaves_doubt = true;
		steps_add_all(&finding->steps, advice_library(&recipient, load->lookup.name));
		finding_show(finding, "%s", load->lookup.path);
	}
}
