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
	/* CUDA_VISIBLE_DEVICES has one value, so every finding must hide the same GPUs. */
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

static struct finding *report(const struct code_file *file, const struct mismatch *mismatch,
                              enum severity severity, const char *addition)
{
	struct examination *exam = file->exam;
	const struct component *component = component_of(file->path);
	const char *text = str_fmt("%s%s", mismatch_text(mismatch), addition);
	struct finding *finding = exam_report(exam, mismatch_id(mismatch), severity, "%s", text);

	finding_of_mismatch(finding, mismatch);
	list_add(&finding->names, path_name(file->path));
	if (file->load)
		finding_set_subject(
			finding, finding->subject,
			str_fmt("will load %s, which %s", library_label(exam, file->path), text));
	if (file->load && component)
		finding->fault =
			(struct fault){ FAULT_IN_CODE,
			                str_fmt("%s %d", str_or(component->conda, component->name),
			                        mismatch->kind) };
	if (!file->load &&
	    (exam->consumer->version || !str_eq(file->path, exam->consumer->file->path)))
		finding_show(finding, "%s", file->path);
	return finding;
}

static struct step_list steps_for_library(const struct code_file *file, int sm)
{
	const struct examination *exam = file->exam;
	const struct python *python = exam->consumer->python;
	struct recipient recipient = exam_recipient(exam, file->load->needed_by);
	struct step_list steps = { 0 };

	if (!is_cuda_library(file->path))
		return advice_code_of(exam->inventory, python, file->path);

	const struct load *entry = is_library_of(file->path, "libcudnn")
	                                   ? process_find(exam->process, "libcudnn[.-]*")
	                                   : file->load;

	/* Installing another copy does not help if the program's rpath picks the library. */
	if (entry && (python || !str_eq(entry->lookup.via, "rpath")))
		steps = advice_library_for_gpu(&recipient, file->path, sm);
	return steps.count ? steps : exam_steps_for_gpus(exam);
}

static void add_fix(const struct code_file *file, struct finding *finding)
{
	if (file->load)
		exam_blame_copy(file->exam, finding, file->load,
		                steps_for_library(file, finding->gpus.items[0]->sm));
	else
		finding->steps = exam_steps_for_gpus(file->exam);
}

/* A Python package chooses among its kernels by GPU, so for one this is not worth a note. */
static void report_some_parts(const struct code_file *file, const struct mismatch *mismatch)
{
	const struct consumer *consumer = file->exam->consumer;

	if (!consumer->version && !(file->load && consumer->python))
		finding_show(report(file, mismatch, SEVERITY_NOTE, ""),
		             "the others are mostly for newer or particular GPUs, so it may never "
		             "call them there");
}

/* Whether it will call the kernels that are missing cannot be told from the file. */
static void report_few_parts(const struct code_file *file, const struct mismatch *mismatch)
{
	struct finding *finding =
		report(file, mismatch,
	               mismatch->kind == MISMATCH_RARE_CODE ? SEVERITY_WARNING : SEVERITY_NOTE, "");

	finding->leaves_doubt = true;
	finding->is_unexamined = file->severity == SEVERITY_ERROR;
	finding_show(finding, "the kernels of the other source files will not run there");
	add_fix(file, finding);
}

static void report_no_code(const struct code_file *file, const struct mismatch *mismatch)
{
	struct examination *exam = file->exam;
	struct code_lists typical = code_typical(gpu_code_listing(mismatch->code));
	int lowest = (typical.cubin.count ? typical.cubin : typical.ptx).items[0]->sm;
	struct finding *finding = report(file, mismatch, file->severity, "");
	bool are_all_old = true;

	for_each (struct gpu, gpu, mismatch->gpus)
		are_all_old &= gpu->sm < lowest;
	finding->leaves_doubt = file->severity == SEVERITY_WARNING;
	if (!file->load)
		finding->fault.kind = are_all_old ? FAULT_OLD_GPU : FAULT_NEW_GPU;
	if (are_all_old && try_hiding_old_gpus(exam, finding, lowest))
		return;
	add_fix(file, finding);
	if (!file->load && !exam->lacks_code)
		exam->lacks_code = finding;
}

/* A framework needs most of its parts. Any other file may use only the few that fit. */
static void report_rare_code(const struct code_file *file, const struct mismatch *mismatch)
{
	struct mismatch none = *mismatch;

	none.kind = MISMATCH_NO_CODE;
	if (file->exam->consumer->framework || framework_with_library(file->path))
		report_no_code(file, &none);
	else
		report_few_parts(file, mismatch);
}

static void report_old_driver(const struct code_file *file, const struct mismatch *mismatch)
{
	const struct driver *driver = mismatch->target->driver;
	struct finding *finding =
		report(file, mismatch,
	               mismatch_is_certain(mismatch) ? file->severity : SEVERITY_WARNING, "");
	struct step *update = step_update_driver_in_full(mismatch->version);

	finding_show(finding, "it is built for %s",
	             code_lists_text(code_typical(gpu_code_listing(mismatch->code))));
	finding_show(finding, "%s supports CUDA up to %s; that code needs CUDA %s",
	             driver_label(driver), version_label(driver->cuda),
	             version_label(mismatch->version));
	finding->leaves_doubt = true;
	finding->steps = file->load || !mismatch_is_certain(mismatch)
	                         ? STEPS(update)
	                         : STEPS(exam_steps_for_gpus(file->exam).items[0],
	                                 step_as_alternative(update));
	if (file->load)
		finding_show(finding, "%s", describe_file(file->exam->inventory, file->path));
}

/* NVIDIA's libraries have PTX for only some of their kernels. */
static void report_only_ptx(const struct code_file *file, const struct mismatch *mismatch)
{
	const struct framework *framework = file->exam->consumer->framework;
	bool may_fail = mismatch->served < mismatch->code->parts || is_cuda_library(file->path) ||
	                (framework && framework->facts->ptx_may_fail);
	struct finding *finding = report(
		file, mismatch, file->severity == SEVERITY_ERROR ? SEVERITY_WARNING : SEVERITY_NOTE,
		may_fail ? ", and some kernels may fail" : "");

	if (!mismatch->target->driver && mismatch->version.count)
		finding_show(finding, "that PTX needs %s", driver_in_full_text(mismatch->version));
	finding->leaves_doubt = may_fail && finding->severity > SEVERITY_NOTE;
	add_fix(file, finding);
}

/* cuFFT hides all of its code, so NVIDIA's other libraries are judged by their release. */
static void report_unread(const struct code_file *file, const struct mismatch *mismatch)
{
	if (file->load && is_cuda_library(file->path) && !component_of(file->path)->in_stack)
		return;

	struct finding *finding = report(file, mismatch, SEVERITY_NOTE, "");

	finding->leaves_doubt = true;
	finding->is_unexamined = file->severity == SEVERITY_ERROR;
	finding->steps = STEPS(step_advise("run it on that GPU"));
	if (mismatch->doubt == DOUBT_LINKING)
		add_fix(file, finding);
	else if (file->load)
		finding_show(finding, "%s", file->path);
}

/* Blame the search for cuDNN's main library, not that for the part with the code. */
static void report_cudnn(const struct code_file *part, const struct mismatch *mismatch)
{
	struct code_file file = *part;

	exam_cudnn(file.exam, &file.load);
	file.path = file.load->lookup.path;

	struct finding *finding = report(&file, mismatch, SEVERITY_ERROR, "");

	if (mismatch->kind == MISMATCH_CUDNN_BEFORE_GPU)
		exam_blame(file.exam, finding, file.load,
		           exam_steps_to_replace(file.exam, "with cuDNN 9, for CUDA 12 or later"));
	else if (!try_hiding_old_gpus(file.exam, finding, mismatch->bound))
		add_fix(&file, finding);
}

void report_code_mismatch(struct code_file file, const struct mismatch *mismatch)
{
	static void (*const reports[])(const struct code_file *file,
	                               const struct mismatch *mismatch) = {
		[MISMATCH_SOME_PARTS] = report_some_parts,
		[MISMATCH_ONLY_PTX] = report_only_ptx,
		[MISMATCH_DRIVER_FOR_PARTS] = report_old_driver,
		[MISMATCH_OLDER_PARTS] = report_few_parts,
		[MISMATCH_RARE_CODE] = report_rare_code,
		[MISMATCH_UNREAD_CODE] = report_unread,
		[MISMATCH_DRIVER_FOR_CODE] = report_old_driver,
		[MISMATCH_NO_CODE] = report_no_code,
		[MISMATCH_CUDNN_AFTER_GPU] = report_cudnn,
		[MISMATCH_CUDNN_BEFORE_GPU] = report_cudnn,
	};

	if (mismatch->kind < ARRAY_SIZE(reports) && reports[mismatch->kind])
		reports[mismatch->kind](&file, mismatch);
}
