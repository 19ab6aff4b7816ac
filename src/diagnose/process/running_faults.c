#include "diagnose/process/running_faults.h"

#include "base/path.h"
#include "diagnose/machine/unread.h"
#include "diagnose/process/examination.h"
#include "diagnose/process/loaded.h"
#include "remedy/blame.h"
#include "remedy/fold.h"
#include "scan/gpu/driver.h"

static void check_replaced(struct examination *exam, struct strlist replaced)
{
	struct finding *finding = NULL;

	for_each (const char, path, replaced) {
		if (!is_cuda_library(path) && !framework_with_library(path))
			continue;
		if (!finding)
			finding = exam_report(
				exam,
				is_library_of(path, "libcuda") ? "driver-kernel-mismatch"
							       : "header-lib-mismatch",
				SEVERITY_WARNING,
				"has loaded a %s that has since been replaced or removed",
				path_name(path));
		finding_show(finding, "%s", path);
		finding->leaves_doubt = true;
		finding->steps = STEPS(step_advise(
			"restart it; whatever it loads from now on is of the new release"));
	}
}

/* Two copies of one SONAME are an accident, unless a wheel bundles one for itself. */
static void check_doubles(struct examination *exam)
{
	struct map firsts = { 0 };

	for_each (struct load, load, exam->process->loads) {
		const char *stem = library_stem(path_name(load->lookup.name));
		const struct load *first = stem ? map_get(&firsts, stem) : NULL;

		if (!stem || !is_cuda_library(stem) || is_library_of(stem, "libcudnn") ||
		    str_ends(path_dir(load->lookup.path), ".libs"))
			continue;
		if (!first) {
			map_put(&firsts, stem, load);
			continue;
		}

		bool is_same = str_eq(first->lookup.name, load->lookup.name);
		struct finding *finding = exam_report(
			exam, is_same ? "lib-shadowed" : "multiple-toolkits",
			is_same ? SEVERITY_WARNING : SEVERITY_NOTE, "has loaded two %s of %s",
			is_same ? "copies" : "builds", is_same ? load->lookup.name : stem);

		finding_show(finding, "%s", describe_file(exam->inventory, first->lookup.path));
		finding_show(finding, "%s", describe_file(exam->inventory, load->lookup.path));
		finding->leaves_doubt = is_same;
		if (is_same)
			finding->steps = STEPS(step_advise(
				"keep one of them off its search paths, and restart it"));
	}
}

static void check_stub(struct examination *exam)
{
	const struct load *load = process_find(exam->process, "libcuda.so*");

	if (!load || driver_library_kind(exam->inventory, load->lookup.path) != DRIVER_STUB)
		return;

	struct finding *finding =
		exam_report(exam, "wrong-libcuda", SEVERITY_ERROR,
	                    "has loaded the link-time stub instead of the driver");

	finding_show(finding, "%s", load->lookup.path);
	finding->steps = STEPS(step_advise("start it without %s on its search paths",
	                                   path_dir(load->lookup.path)));
}

/* Parts of cuDNN 8 and of cuDNN 9 have other names, and do not meet. */
static void check_each_cudnn(struct examination *exam)
{
	struct map majors = { 0 };

	for_each (struct load, front, exam->process->loads) {
		struct version major = version_first(library_name_version(front->lookup.name), 1);
		struct examination part = *exam;
		struct process process = { 0 };

		if (!is_library_of(front->lookup.name, "libcudnn") ||
		    !map_first_visit(&majors, version_label(major)))
			continue;
		for_each (struct load, load, exam->process->loads)
			if (version_agrees(library_name_version(load->lookup.name), major, 1))
				list_add(&process.loads, load);
		part.process = &process;
		check_cudnn_parts(&part);
		exam->findings = part.findings;
	}
}

/* Whether the loaded runtime and cuBLAS are all of one CUDA major. */
static bool has_one_cuda(const struct examination *exam)
{
	for_each (struct load, load, exam->process->loads)
		if (str_matches(load->lookup.name, "libcudart[.-]*|libcublas*") &&
		    version_differs(library_name_version(load->lookup.name), exam->cuda, 1))
			return false;
	return true;
}

struct finding_list diagnose_running(const struct inventory *inventory, struct consumer *consumer,
                                     const struct running_process *running, struct strlist silenced)
{
	struct machine *machine = inventory->machine;
	struct strlist own = machine->environment;
	struct examination exam = { .inventory = inventory,
		                    .consumer = consumer,
		                    .process = running->process,
		                    .is_running = true,
		                    .cuda = process_cuda(running->process) };

	/* The search paths to blame are those that it started with. */
	if (running->environment.count)
		machine->environment = running->environment;
	check_replaced(&exam, running->replaced);
	check_stub(&exam);
	check_each_cudnn(&exam);
	check_doubles(&exam);
	if (has_one_cuda(&exam))
		check_cudnn_build(&exam);
	machine->environment = own;
	report_past_limits(machine, &exam.findings);

	struct finding_list findings = findings_fold(exam.findings, silenced);

	for_each (struct finding, finding, findings)
		if (finding->steps.count && finding->steps.items[0]->kind != STEP_MANUAL)
			list_add(&finding->steps, step_advise("then start it again"));
	consumer_judge(consumer, inventory->target, findings, exam.findings);
	return findings;
}
