/* Whether a consumer, and each library that it loads, has code for the target's GPUs. */
#include "diagnose/process.h"

#include "base/path.h"
#include "catalog/cudnn.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/builds.h"

/* However many of its files do not suit a GPU, that is one fault. */
#define CAUSE_OLD_GPU "an old GPU"
#define CAUSE_NEW_GPU "a new GPU"

/* One file, and those of the target's GPUs that its code fits equally well. */
struct shortfall {
	struct examination *exam;
	const char *path;
	const struct load *load; /* NULL for the consumer's own file */
	enum severity severity;  /* of having no code */
	struct gpu_list gpus;
	struct code_verdict verdict; /* for the first of them */
};

static struct gpu_list known_gpus_from(const struct target *target, int sm)
{
	struct gpu_list gpus = { 0 };

	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm >= sm)
			list_add(&gpus, gpu);
	return gpus;
}

/* Beside a GPU that will do, hiding the old ones is a smaller change than another build. */
static bool spares_old_gpus(struct examination *exam, struct finding *finding, int lowest)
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
	exam->gpus = known_gpus_from(target, lowest);
	return true;
}

/* A driver that cannot run the consumer at all is a fault of its own, so the cured one counts. */
static struct code_verdict judge_code(const struct examination *exam, const char *path,
                                      const struct gpu *gpu)
{
	const struct target *target = exam->inventory->target;
	struct code_target place = code_target_of(target, gpu->sm);

	place.cuda = exam->cuda;
	if (driver_shortfall(target->driver, exam->cuda))
		place.driver = cuda_supported_by(driver_needed_by(exam->cuda));
	return gpu_code_judge(exam->inventory->machine, path, place);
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

	if (shortfall->load && component)
		finding->cause = str_fmt("%s %d", str_or(component->conda, component->name),
		                         shortfall->verdict.fit);
	if (!shortfall->load && exam->consumer->version)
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
		exam_blame(shortfall->exam, finding, shortfall->load, steps_for_library(shortfall));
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

	finding_show(finding, "the kernels of the other source files will not run there");
	finding->leaves_doubt = true;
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
	if (are_all_old && spares_old_gpus(exam, finding, lowest))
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

	finding_show(finding, "it is built for %s",
	             code_lists_text(typical_code(shortfall), shortfall->gpus));
	finding_show(finding, "%s supports CUDA up to %s; that code needs CUDA %s",
	             driver_label(target->driver), version_label(target->driver->cuda),
	             version_label(needed));
	finding->leaves_doubt = true;
	finding->steps = STEPS(step_update_driver_in_full(needed));
	if (shortfall->load)
		finding_show(finding, "%s",
		             describe_file(shortfall->exam->inventory, shortfall->path));
	else if (!shortfall->exam->consumer->framework)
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
	if (shortfall->load && is_cuda_library(shortfall->path) &&
	    !component_of(shortfall->path)->in_stack)
		return;

	struct finding *finding =
		report(shortfall, "gpu-code-unknown", SEVERITY_NOTE,
	               str_fmt("has GPU code that is hidden, damaged or of an unknown kind, so "
	                       "cudacfg cannot tell whether it runs on %s",
	                       strlist_join(gpu_labels(shortfall->gpus), " or ")));

	if (shortfall->load)
		finding_show(finding, "%s", shortfall->path);
	finding->leaves_doubt = true;
}

/* NVIDIA's libraries choose among their parts by GPU, and so do frameworks. */
static void report_native(const struct shortfall *shortfall)
{
	struct shortfall one = *shortfall;

	if (is_cuda_library(shortfall->path) || !shortfall->exam->consumer->file ||
	    (shortfall->load && shortfall->exam->consumer->python))
		return;
	for_each (struct gpu, gpu, shortfall->gpus) {
		one.verdict = judge_code(one.exam, one.path, gpu);
		one.gpus = (struct gpu_list){ 0 };
		list_add(&one.gpus, gpu);
		if (one.verdict.served * 2 <= one.verdict.parts)
			report_few_parts(&one, "gpu-arch-unsupported", SEVERITY_NOTE);
	}
}

static void (*const reports[])(const struct shortfall *shortfall) = {
	[FIT_NONE] = report_no_code,    [FIT_NEWER_DRIVER] = report_old_driver,
	[FIT_UNKNOWN] = report_unknown, [FIT_PTX] = report_only_ptx,
	[FIT_NATIVE] = report_native,
};

/* Returns whether the file's code could be read. */
static bool check_file(struct shortfall file)
{
	struct shortfall by_fit[ARRAY_SIZE(reports)];
	bool tells = false;

	for (size_t fit = 0; fit < ARRAY_SIZE(reports); fit++)
		by_fit[fit] = file;
	for_each (struct gpu, gpu, file.exam->gpus) {
		struct code_verdict verdict = judge_code(file.exam, file.path, gpu);

		if (!verdict.has_code)
			continue;
		if (!by_fit[verdict.fit].gpus.count)
			by_fit[verdict.fit].verdict = verdict;
		list_add(&by_fit[verdict.fit].gpus, gpu);
		tells |= verdict.fit != FIT_UNKNOWN;
	}
	for (size_t fit = 0; fit < ARRAY_SIZE(reports); fit++)
		if (by_fit[fit].gpus.count)
			reports[fit](&by_fit[fit]);
	return tells;
}

static struct strlist own_files(const struct consumer *consumer)
{
	if (consumer->framework)
		return consumer->framework->libraries;
	return STRLIST(consumer->file ? consumer->file->path : NULL);
}

/* How bad it is if the library has no code. With a note it is not even read. */
static enum severity need_of(const struct examination *exam, const struct load *load)
{
	const struct component *component = component_of(load->lookup.name);
	const struct elf_file *file = exam->consumer->file;

	if (is_other_cudnn_part(load->lookup.name))
		return SEVERITY_NOTE;
	if ((component && component->in_stack) ||
	    (file && str_eq(load->needed_by->file->path, file->path)))
		return SEVERITY_ERROR;
	if (serves_some_gpus_only(load->lookup.name))
		return SEVERITY_NOTE;
	return component || exam->consumer->framework || load->for_feature ? SEVERITY_WARNING
	                                                                   : SEVERITY_ERROR;
}

/* What NVIDIA states of a release, which its files may not show. Returns whether it objects. */
static bool check_cudnn_release(struct examination *exam, struct gpu *gpu)
{
	const struct load *load;
	const struct cudnn *cudnn = exam_cudnn(exam, &load);

	if (!cudnn)
		return false;

	int lowest = cudnn_lowest_sm(cudnn->install.version, true);
	int highest = cudnn_ends_before(cudnn->install.version, cudnn->built_for, gpu->sm);
	struct shortfall shortfall = { exam, load->lookup.path, load, .verdict.fit = FIT_NONE };

	if (gpu->sm >= lowest && !highest)
		return false;
	list_add(&shortfall.gpus, gpu);

	struct finding *finding =
		report(&shortfall, "gpu-arch-unsupported", SEVERITY_ERROR,
	               str_fmt("runs on no GPU %s sm_%d; %s", highest ? "after" : "before",
	                       highest ? highest : lowest, gpus_stated(shortfall.gpus)));

	if (highest)
		exam_blame(exam, finding, load,
		           exam_steps_to_replace(exam, "with cuDNN 9, for CUDA 12 or later"));
	else if (!spares_old_gpus(exam, finding, lowest))
		add_fix(&shortfall, finding);
	return highest;
}

static void check_libraries(struct examination *exam)
{
	struct strlist own = own_files(exam->consumer);
	bool is_cudnn_too_old = false;

	for_each (struct load, load, exam->process->loads) {
		struct shortfall file = { exam, load->lookup.path, load,
			                  .severity = need_of(exam, load) };

		if (!load->object || file.severity == SEVERITY_NOTE || strlist_has(own, file.path))
			continue;
		if (is_library_of(file.path, "libcudnn"))
			for_each (struct gpu, gpu, exam->gpus)
				is_cudnn_too_old |= check_cudnn_release(exam, gpu);
		if (!is_cudnn_too_old || !is_library_of(file.path, "libcudnn"))
			check_file(file);
	}
}

/* A CUDA release runs on no GPU older than it can compile for, whatever code a file has. */
static void check_cuda_release(struct examination *exam, const struct gpu *gpu)
{
	struct toolkit_arches toolkit = { .cuda = exam->cuda };

	if (arches_best_for(&toolkit, gpu->sm))
		return;

	int oldest = arches_oldest_from(&toolkit, gpu->sm);
	struct finding *finding =
		exam_report(exam, "gpu-arch-unsupported", SEVERITY_ERROR,
	                    "is built with CUDA %s, which runs on no GPU before sm_%d; %s is sm_%d",
	                    version_label(exam->cuda), oldest, gpu_name(gpu), gpu->sm);

	finding->cause = str_or(exam->cuda_cause, CAUSE_OLD_GPU);
	if (spares_old_gpus(exam, finding, oldest))
		return;
	finding->steps = exam_steps_for_gpus(exam);
	exam->lacks_code = exam->lacks_code ? exam->lacks_code : finding;
}

/* For a framework whose files do not tell: it can have no code that its CUDA could not make. */
static void doubt_newer_gpu(struct examination *exam, const struct gpu *gpu)
{
	int best = arches_best_for(&(struct toolkit_arches){ .cuda = exam->cuda }, gpu->sm);

	if (!best || exam->cuda.count < 2 || cubin_runs_on(best, gpu->sm))
		return;

	struct finding *finding = exam_report(exam, "gpu-arch-unsupported", SEVERITY_WARNING,
	                                      "is built with CUDA %s, which is older than sm_%d, "
	                                      "and runs there only if it includes PTX",
	                                      version_label(exam->cuda), gpu->sm);

	finding->cause = CAUSE_NEW_GPU;
	finding->leaves_doubt = true;
	finding->steps = exam_steps_for_gpus(exam);
}

void check_gpus(struct examination *exam)
{
	const struct framework *framework = exam->consumer->framework;
	bool files_tell = false;

	exam->gpus = known_gpus_from(exam->inventory->target, 1);
	if (!exam->gpus.count)
		return;
	for_each (const char, path, own_files(exam->consumer))
		if (fs_exists(exam->inventory->machine, path))
			files_tell |= check_file(
				(struct shortfall){ exam, path, .severity = SEVERITY_ERROR });
	for_each (struct gpu, gpu, exam->gpus) {
		if (!cuda_is_known(exam->cuda))
			continue;
		check_cuda_release(exam, gpu);
		if (framework && !files_tell)
			doubt_newer_gpu(exam, gpu);
	}
	/* Another build of a framework brings its own libraries, and so does another CUDA. */
	if (exam->process &&
	    (!exam->lacks_code ||
	     (!framework && arches_best_for(&(struct toolkit_arches){ .cuda = exam->cuda },
	                                    target_oldest_sm(exam->inventory->target)))))
		check_libraries(exam);
	if (framework)
		check_compilers(exam);
}
