#include "diagnose/process/examination.h"

#include "base/path.h"
#include "diagnose/process/absences.h"
#include "diagnose/process/gpu_support.h"
#include "diagnose/process/loaded.h"
#include "diagnose/process/pages.h"
#include "diagnose/process/runnable.h"
#include "diagnose/process/runtime_compilers.h"
#include "diagnose/process/undefined.h"
#include "diagnose/python/pin_faults.h"
#include "diagnose/python/record_faults.h"
#include "remedy/blame.h"
#include "replay/import.h"

/* Causes come first, because the earlier of two merged findings names the fault. */
static void (*const checks[])(struct examination *exam) = {
	check_overwritten,  check_absences,        check_driver_library, check_cudnn_parts,
	check_shadowing,    check_driver_version,  check_processor,      check_glibc,
	check_page_size,    check_versions,        check_gpus,           check_compilers,
	check_cudnn_build,  check_cudnn_minor,     check_symbols,        check_borrowed_libraries,
	check_library_pins, check_leftover_wheels, check_two_majors,
};

struct finding *exam_report(struct examination *exam, const char *id, enum severity severity,
                            const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	const char *predicate = str_vfmt(format, arguments);

	va_end(arguments);
	return consumer_report(&exam->findings, exam->consumer, id, severity, predicate);
}

bool exam_shares_cuda(const struct examination *exam)
{
	const struct consumer *leader = exam->consumer->leader;

	return leader && version_agrees(exam->cuda, leader->cuda, 1);
}

struct recipient exam_recipient(const struct examination *exam, const struct object *needed_by)
{
	const struct consumer *consumer = exam->consumer;
	bool finds_wheels =
		consumer->framework && import_finds_wheels(exam->inventory, consumer->framework);
	struct version cuda = exam->cuda;

	if (consumer->extension) {
		finds_wheels = consumer->extension->facts->opens.count;
		cuda = cuda.count ? cuda : package_cuda(consumer->extension->package);
	}
	/* NVIDIA's own wheels reach each other by relative paths. */
	if (needed_by)
		finds_wheels |= str_has(needed_by->file->path, "/nvidia/") ||
		                str_has(str_or(needed_by->file->runpath, needed_by->file->rpath),
		                        "/nvidia/");
	return (struct recipient){ exam->inventory, consumer->python, consumer->framework, cuda,
		                   finds_wheels };
}

const struct cudnn *exam_cudnn(const struct examination *exam, const struct load **load)
{
	*load = process_find(exam->process, "libcudnn.so*");
	return *load && (*load)->object ? inventory_cudnn_of(exam->inventory, (*load)->lookup.path)
	                                : NULL;
}

void exam_blame(const struct examination *exam, struct finding *finding, const struct load *load,
                struct step_list steps)
{
	finding_show(finding, "%s, by %s", describe_file(exam->inventory, load->lookup.path),
	             load->lookup.via);
	list_add(&finding->names, path_name(load->lookup.path));
	finding->steps = steps;
	if (won_by_variable(&load->lookup) && load->lookup.shadowed.count)
		blame_search(finding, exam->inventory->machine, &load->lookup, NULL);
	else if (won_by_variable(&load->lookup))
		finding->fault = fault_in_folder_of(exam->inventory->machine, load->lookup.path);
}

void exam_blame_copy(const struct examination *exam, struct finding *finding,
                     const struct load *load, struct step_list steps)
{
	const struct python *python = exam->consumer->python;

	if (!python || !path_within(load->lookup.path, python->prefix)) {
		exam_blame(exam, finding, load, steps);
		return;
	}
	finding_show(finding, "%s, by %s", load->lookup.path, load->lookup.via);
	finding->steps = steps;
}

/* A program that links only cuDNN needs the CUDA that is built into the cuDNN that it gets. */
static void find_cuda(struct examination *exam)
{
	const struct load *core;

	exam->cuda = process_cuda(exam->process);
	if (!exam->consumer->cuda_is_static)
		exam->cuda = version_refine(exam->cuda, exam->consumer->cuda);
	if (exam->cuda.count)
		return;
	exam->cuda = version_first(process_cudnn_built_for(exam->process, &core), 1);
	if (exam->cuda.count && won_by_variable(&core->lookup))
		exam->cuda_fault = fault_in_folder_of(exam->inventory->machine, core->lookup.path);
}

/* A plugin for CUDA may go unused. One for the framework, in a chosen package, hardly will. */
static void lower_for_plugin(const struct consumer *consumer, struct finding_list findings)
{
	for_each (struct finding, finding, findings) {
		bool is_error = finding->severity == SEVERITY_ERROR;

		finding->leaves_doubt |= is_error;
		finding->severity = is_error && consumer->leader && !consumer->is_incidental
		                            ? SEVERITY_WARNING
		                            : SEVERITY_NOTE;
		finding->is_unexamined = false;
	}
}

struct finding_list examine_process(const struct inventory *inventory, struct consumer *consumer,
                                    const struct process *process)
{
	struct examination exam = { .inventory = inventory,
		                    .consumer = consumer,
		                    .process = process };

	find_cuda(&exam);
	check_framework_fit(&exam);

	/* An extension for another framework is replaced, so its other faults do not matter. */
	bool is_replaced =
		consumer->extension && (consumer->is_for_other_framework || exam.findings.count);

	for (size_t i = 0; !is_replaced && i < ARRAY_SIZE(checks); i++)
		checks[i](&exam);
	if (consumer->is_optional)
		lower_for_plugin(consumer, exam.findings);
	return exam.findings;
}

struct finding_list examine_symbols(const struct inventory *inventory, struct consumer *consumer,
                                    const struct process *process)
{
	struct examination exam = { .inventory = inventory,
		                    .consumer = consumer,
		                    .process = process,
		                    .cuda = consumer->cuda };

	check_symbols(&exam);
	return exam.findings;
}

struct finding_list examine_file(const struct inventory *inventory, struct consumer *consumer)
{
	struct examination exam = { .inventory = inventory,
		                    .consumer = consumer,
		                    .cuda = consumer->cuda };

	check_driver_version(&exam);
	check_gpus(&exam);
	return exam.findings;
}
