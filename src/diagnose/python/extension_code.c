#include "diagnose/python/extension_code.h"

#include "base/bounds.h"
#include "base/path.h"
#include "diagnose/process/examination.h"
#include "remedy/replan.h"
#include "scan/binary/gpucode.h"
#include "scan/binary/identity.h"
#include "scan/python/extension.h"

enum {
	/* A library that is this many times smaller than the largest is a mere helper. */
	HELPER_RATIO = 50,
	/* But a package may keep its main kernels in one of this size, beside a gigabyte for one
	 * GPU. */
	MAX_HELPER_SIZE = 5 * MIB
};

struct strlist libraries_for_cuda(struct strlist files, struct version cuda)
{
	struct strlist named = { 0 };

	for_each (const char, path, cuda.count > 1 ? files : named)
		if (str_has(path_name(path), str_fmt("cuda%d%d", cuda.part[0], cuda.part[1])))
			list_add(&named, path);
	return named.count ? named : files;
}

struct library {
	const char *path;
	off_t size;
};

LIST_OF(library_list, struct library);

static int compare_sizes(const void *a, const void *b)
{
	off_t first = (*(const struct library *const *)a)->size;
	off_t second = (*(const struct library *const *)b)->size;

	return (first < second) - (first > second);
}

struct strlist libraries_with_code(struct machine *machine, const struct python *python,
                                   struct strlist files)
{
	struct library_list libraries = { 0 };
	struct strlist paths = { 0 };
	struct stat status;
	off_t largest = 0;

	for_each (const char, path, files)
		if (!is_cuda_library(path) && python_takes_module(python, path) &&
		    fs_stat(machine, path, &status))
			list_add(&libraries, MAKE(struct library, path, status.st_size));
	list_sort(&libraries, compare_sizes);
	for_each (struct library, library, libraries) {
		const struct gpu_code *code =
			library->size < largest / HELPER_RATIO && library->size < MAX_HELPER_SIZE
				? NULL
				: gpu_code_read(machine, library->path);

		if (!code || (!code->parts && !code->is_hidden && code->result != FATBIN_DAMAGED))
			continue;
		largest = largest ? largest : library->size;
		list_add(&paths, library->path);
	}
	return paths;
}

/* Where the runtime is linked statically, only the code tells which CUDA that is. */
static struct version oldest_cuda(struct machine *machine, struct strlist libraries)
{
	struct version oldest = gpu_code_list(machine, libraries.items[0], false).cuda;

	for_each (const char, path, libraries)
		if (version_compare(gpu_code_list(machine, path, false).cuda, oldest) < 0)
			oldest = gpu_code_list(machine, path, false).cuda;
	return oldest;
}

/* A package chooses among its libraries by GPU, as xformers does, so the best one counts. */
struct choice {
	const char *best;   /* NULL if all are unread */
	const char *unread; /* one whose code cannot be judged, or NULL */
	bool is_served;
};

static struct choice choose_library(const struct inventory *inventory, struct strlist libraries,
                                    struct gpu *gpu)
{
	struct target target = *inventory->target;
	struct choice choice = { 0 };
	enum mismatch_kind mildest = MISMATCH_NO_CUDA;

	target.gpus = (struct gpu_list){ 0 };
	list_add(&target.gpus, gpu);
	for_each (const char, path, libraries) {
		const struct mismatch *mismatch =
			fit_worst(&(struct needs){ .machine = inventory->machine, path }, &target);

		if (!mismatch || mismatch->kind == MISMATCH_SOME_PARTS) {
			choice.is_served = true;
		} else if (mismatch->kind == MISMATCH_DRIVER_FOR_PARTS) {
			/* This library is built for the GPU, so no other one takes its place. */
			return (struct choice){ .best = path };
		} else if (mismatch->kind == MISMATCH_UNREAD_CODE) {
			choice.unread = str_or(choice.unread, path);
		} else if (mismatch->kind < mildest) {
			mildest = mismatch->kind;
			choice.best = path;
		}
	}
	return choice;
}

/* Code such as sm_90a speeds up one kind of GPU. Its library is an extra unless it is imported. */
static bool is_extra(const struct consumer *package, struct machine *machine, const char *path)
{
	for_each (struct code, code, gpu_code_read(machine, path)->entries)
		if (!*code->arch.suffix)
			return false;
	return package->extension->files.count > 1 &&
	       !extension_needs(machine, package->python, package->extension, path);
}

static struct finding_list judge_library(const struct inventory *inventory, struct consumer *file,
                                         const struct consumer *package, struct choice choice)
{
	const struct extension *extension = package->extension;

	file->file = library_headers(inventory, str_or(choice.best, choice.unread));

	struct finding_list findings = examine_file(inventory, file);

	for_each (struct finding, finding, findings) {
		/* With another build of the framework, it loads another of its libraries. */
		if (extension->facts->per_cuda && package->leader)
			finding->leader = package->leader->subject;
		if (!finding->below_sm)
			steps_to_replan(finding->steps,
			                (struct replan){ inventory, inventory->python,
			                                 extension->package,
			                                 .cause = REPLAN_UNFIT });
		if (finding->gpus.count && choice.best &&
		    is_extra(package, inventory->machine, choice.best)) {
			finding->severity = SEVERITY_NOTE;
			finding_show(finding, "the package can be imported without that library");
		}
		if (!choice.unread || finding->severity < SEVERITY_ERROR)
			continue;
		finding->severity = SEVERITY_WARNING;
		finding->leaves_doubt = finding->is_unexamined = true;
		finding_show(finding, "cudacfg cannot tell whether %s works in its place",
		             choice.unread);
	}
	return findings;
}

struct finding_list extension_code_findings(const struct diagnosis *diagnosis,
                                            struct consumer *consumer, struct strlist libraries)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct consumer file = { consumer->name, consumer->version, consumer->label,
		                 .subject = consumer->subject, .if_unopened = SEVERITY_ERROR };
	struct finding_list findings = { 0 };
	struct version linked =
		consumer->process ? process_cuda(consumer->process) : (struct version){ 0 };

	consumer->cuda_is_static = !consumer->leader && !linked.count && !consumer->cuda.count;
	if (consumer->cuda_is_static)
		file.cuda = consumer->cuda = oldest_cuda(inventory->machine, libraries);
	/* In the examination of its process, such a package gets only notes. */
	else if (!consumer->leader && consumer->is_optional)
		file.cuda = linked;
	else if (!consumer->process)
		file.cuda = consumer->cuda;
	if (fit_driver_to_cuda(file.cuda, inventory->target))
		return judge_library(inventory, &file, consumer,
		                     (struct choice){ .best = libraries.items[0] });
	for_each (struct gpu, gpu, target_gpus_from(inventory->target, 1)) {
		struct choice choice = choose_library(inventory, libraries, gpu);

		if (!choice.is_served && gpu_is_expected(diagnosis) &&
		    !findings_reach(findings, SEVERITY_ERROR))
			findings = judge_library(inventory, &file, consumer, choice);
	}
	consumer->driver_in_full = file.driver_in_full;
	return findings;
}

struct strlist extension_gpu_libraries(const struct diagnosis *diagnosis,
                                       const struct extension *extension)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct framework *torch = python_extension_builder(inventory->python);
	bool has_target =
		inventory->target->gpus.count || (inventory->target->driver && !extension->leader);

	/* Without a target, the code is read only to see whether anything here uses the GPU. */
	if (!has_target &&
	    (!diagnosis->python_is_subject || python_needs_cuda(inventory, inventory->python)))
		return (struct strlist){ 0 };
	return libraries_with_code(
		inventory->machine, inventory->python,
		extension->is_consumer && extension->facts->per_cuda
			? STRLIST(extension_file_for_cuda(inventory->machine, extension))
			: libraries_for_cuda(extension->files,
	                                     torch ? torch->cuda : (struct version){ 0 }));
}
