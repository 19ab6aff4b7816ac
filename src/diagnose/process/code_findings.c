#include "diagnose/process/code_findings.h"

#include "base/path.h"
#include "diagnose/process/runnable.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/build_steps.h"

bool try_hiding_old_gpus(struct examination *exam, struct finding *finding, int lowest)
{
	const struct target *target = exam->inventory->target;

	if (!target_gpus_before(target, lowest).count ||
	    target_oldest_sm(target_from_sm(target, lowest)) < lowest)
		return false;
	/* Programs take the first GPU unless they are told otherwise. */
	if (target->gpus.items[0]->sm >= lowest)
		finding->severity = SEVERITY_WARNING;
	/* One mask has to serve every file. */
	for_each (struct finding, other, exam->findings)
		if (other == finding || other->below_sm)
			finding_leave_out_gpus(other, exam->inventory, lowest);
	exam->gpus = target_gpus_from(target, lowest);
	return true;
}

/* "cuDNN 9.1.0", "cuBLAS" or "libggml-cuda.so" */
static const char *library_label(const struct examination *exam, const char *path)
{
	const struct cudnn *cudnn =
		is_library_of(path, "libcudnn") ? inventory_cudnn_of(exam->inventory, path) : NULL;

	if (cudnn)
		return str_fmt("cuDNN %s", version_label(cudnn->install.version));
	return is_cuda_library(path) ? component_of(path)->name : path_name(path);
}

/* `predicate` is what is said of the file, as in "is built for sm_80". */
static struct finding *report(const struct shortfall *shortfall, const char *id,
                              enum severity severity, const char *predicate)
{
	struct examination *exam = shortfall->exam;
	const struct component *component = component_of(shortfall->path);
	struct finding *finding =
		shortfall->load ? exam_report(exam, id, severity, "will load %s, which %s",
	                                      library_label(exam, shortfall->path), predicate)
				: exam_report(exam, id, severity, "%s", predicate);

	finding->gpus = shortfall->gpus;
	if (shortfall->load && component)
		finding->cause = str_fmt("%s %d", str_or(component->conda, component->name),
		                         shortfall->verdict.fit);
	if (!shortfall->load &&
	    (exam->consumer->version || !str_eq(shortfall->path, exam->consumer->file->path)))
		finding_show(finding, "%s", shortfall->path);
	return finding;
}

static struct step_list steps_for_library(const struct shortfall *shortfall)
{
	const struct examination *exam = shortfall->exam;
	const struct python *python = exam->consumer->python;
	const struct load *load = shortfall->load;
	struct recipient recipient = exam_recipient(exam, load->needed_by);

	if (!is_cuda_library(shortfall->path))
		return advice_code_of(exam->inventory, python, shortfall->path);

	/* No other copy gets past a program's own rpath. */
	const struct load *entry = is_library_of(shortfall->path, "libcudnn")
	                                   ? process_find(exam->process, "libcudnn[.-]*")
	                                   : load;
	struct step_list steps = !entry || (!python && str_eq(entry->lookup.via, "rpath"))
	                                 ? (struct step_list){ 0 }
	                                 : advice_library_for_gpu(&recipient, shortfall->path,
	                                                          shortfall->gpus.items[0]->sm);

	return steps.count ? steps : exam_steps_for_gpus(exam);
}

static void add_fix(const struct shortfall *shortfall, struct finding *finding)
{
	if (shortfall->load)
		exam_blame_copy(shortfall->exam, finding, shortfall->load,
		                steps_for_library(shortfall));
	else
		finding->steps = exam_steps_for_gpus(shortfall->exam);
}

static struct code_lists typical_code(const struct shortfall *shortfall)
{
	return code_typical(
		gpu_code_list(shortfall->exam->inventory->machine, shortfall->path, false));
}

static const char *both_sides(const struct shortfall *shortfall)
{
	return str_fmt("is %s", gpu_code_beside(shortfall->exam->inventory->machine,
	                                        shortfall->path, shortfall->gpus));
}

static void report_few_parts(const struct shortfall *shortfall, const char *id,
                             enum severity severity)
{
	struct finding *finding =
		report(shortfall, id, severity,
	               str_fmt("has code for %s in only %zu of its %zu parts",
	                       gpu_label(shortfall->gpus.items[0]), shortfall->verdict.served,
	                       shortfall->verdict.parts));

	finding->leaves_doubt = severity > SEVERITY_NOTE || shortfall->verdict.lags;
	finding_show(
		finding, "%s",
		finding->leaves_doubt
			? "the kernels of the other source files will not run there"
			: "the others are mostly for newer or particular GPUs, so it may never "
			  "call them there");
	if (finding->leaves_doubt)
		add_fix(shortfall, finding);
}

static void report_no_code(const struct shortfall *shortfall)
{
	struct examination *exam = shortfall->exam;
	struct code_lists typical = typical_code(shortfall);
	int lowest = (typical.cubin.count ? typical.cubin : typical.ptx).items[0]->sm;

	/* Only of a framework is it known that the few cannot be all that is used. */
	if (shortfall->verdict.served && !exam->consumer->framework) {
		report_few_parts(shortfall, "gpu-code-unknown", SEVERITY_WARNING);
		return;
	}

	struct finding *finding = report(shortfall, "gpu-arch-unsupported", shortfall->severity,
	                                 both_sides(shortfall));
	bool are_all_old = true;

	for_each (struct gpu, gpu, shortfall->gpus)
		are_all_old &= gpu->sm < lowest;
	finding->leaves_doubt = shortfall->severity == SEVERITY_WARNING;
	if (!shortfall->load)
		finding->cause = are_all_old ? CAUSE_OLD_GPU : CAUSE_NEW_GPU;
	if (are_all_old && try_hiding_old_gpus(exam, finding, lowest))
		return;
	add_fix(shortfall, finding);
	if (!shortfall->load && !exam->lacks_code)
		exam->lacks_code = finding;
}

static void report_old_driver(const struct shortfall *shortfall)
{
	const struct target *target = shortfall->exam->inventory->target;
	struct version needed = shortfall->verdict.driver;
	bool is_for_zstd = version_compare(needed, cuda_tables()->zstd_from) == 0;
	struct finding *finding = report(shortfall, "driver-too-old", shortfall->severity,
	                                 str_fmt("has code for %s only %s needs %s",
	                                         gpu_label(shortfall->gpus.items[0]),
	                                         is_for_zstd ? "in a form that" : "as PTX, which",
	                                         driver_in_full_text(needed)));

	finding_show(finding, "it is built for %s", code_lists_text(typical_code(shortfall)));
	finding_show(finding, "%s supports CUDA up to %s; that code needs CUDA %s",
	             driver_label(target->driver), version_label(target->driver->cuda),
	             version_label(needed));
	finding->leaves_doubt = true;
	finding->steps = STEPS(step_update_driver_in_full(needed));
	if (shortfall->load)
		finding_show(finding, "%s",
		             describe_file(shortfall->exam->inventory, shortfall->path));
	else
		finding->steps = STEPS(exam_steps_for_gpus(shortfall->exam).items[0],
		                       step_as_alternative(finding->steps.items[0]));
}

/* NVIDIA's libraries have PTX for only some of their kernels. */
static void report_only_ptx(const struct shortfall *shortfall)
{
	const struct examination *exam = shortfall->exam;
	const struct framework *framework = exam->consumer->framework;
	const struct code_verdict *verdict = &shortfall->verdict;
	bool may_fail = verdict->served < verdict->parts || is_cuda_library(shortfall->path) ||
	                (framework && framework->facts->ptx_may_fail);
	struct finding *finding = report(
		shortfall, "gpu-arch-unsupported",
		shortfall->severity == SEVERITY_ERROR ? SEVERITY_WARNING : SEVERITY_NOTE,
		str_fmt("%s, so the first start is slow while the driver compiles the PTX%s",
	                both_sides(shortfall), may_fail ? ", and some kernels may fail" : ""));

	if (!exam->inventory->target->driver && verdict->driver.count)
		finding_show(finding, "that PTX needs %s", driver_in_full_text(verdict->driver));
	finding->leaves_doubt = may_fail && finding->severity > SEVERITY_NOTE;
	add_fix(shortfall, finding);
}

/* cuFFT hides all of its code. For such libraries of NVIDIA's, their release has to tell. */
static void report_unknown(const struct shortfall *shortfall)
{
	static const char *const doubts[] = {
		[DOUBT_KIND] = "has GPU code of an unknown kind, such as LTO-IR",
		[DOUBT_DAMAGE] = "is damaged, or has no table of sections",
		[DOUBT_HIDDEN] = "keeps GPU code among its data",
		[DOUBT_LINKING] = "has only PTX from -rdc that fits, for the driver to link",
	};

	if (shortfall->load && is_cuda_library(shortfall->path) &&
	    !component_of(shortfall->path)->in_stack)
		return;

	struct finding *finding = report(shortfall, "gpu-code-unknown", SEVERITY_NOTE,
	                                 str_fmt("%s, so cudacfg cannot tell whether it runs on %s",
	                                         doubts[shortfall->verdict.doubt],
	                                         strlist_enumerate(gpu_labels(shortfall->gpus))));

	finding->leaves_doubt = true;
	if (shortfall->verdict.doubt == DOUBT_LINKING)
		add_fix(shortfall, finding);
	else if (shortfall->load)
		finding_show(finding, "%s", shortfall->path);
}

static void report_partly_native(const struct shortfall *shortfall)
{
	report_few_parts(shortfall, "gpu-arch-unsupported", SEVERITY_NOTE);
}

void shortfall_report(const struct shortfall *shortfall)
{
	static void (*const reports[])(const struct shortfall *shortfall) = {
		[FIT_NONE] = report_no_code,         [FIT_NEWER_DRIVER] = report_old_driver,
		[FIT_UNKNOWN] = report_unknown,      [FIT_PTX] = report_only_ptx,
		[FIT_NATIVE] = report_partly_native,
	};

	reports[shortfall->verdict.fit](shortfall);
}

void shortfall_report_cudnn(const struct shortfall *shortfall, int lowest, int highest)
{
	struct examination *exam = shortfall->exam;
	struct finding *finding =
		report(shortfall, "gpu-arch-unsupported", SEVERITY_ERROR,
	               str_fmt("runs on no GPU %s sm_%d; %s", highest ? "after" : "before",
	                       highest ? highest : lowest, gpus_stated(shortfall->gpus)));

	if (highest)
		exam_blame(exam, finding, shortfall->load,
		           exam_steps_to_replace(exam, "with cuDNN 9, for CUDA 12 or later"));
	else if (!try_hiding_old_gpus(exam, finding, lowest))
		add_fix(shortfall, finding);
}
