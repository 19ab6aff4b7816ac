#include "diagnose/process/runtime_compilers.h"

#include <limits.h>

#include "base/path.h"
#include "catalog/code.h"
#include "diagnose/process/runnable.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "scan/binary/identity.h"

/* If the framework has no code for the GPU either, this becomes a detail of that finding. */
static struct finding *report(struct examination *exam, enum severity severity,
                              struct strlist names, const char *text)
{
	if (exam->lacks_code) {
		strlist_add_new(&exam->lacks_code->evidence, str_fmt("it also %s", text));
		strlist_add_all(&exam->lacks_code->names, names);
		return NULL;
	}

	struct finding *finding = exam_report(exam, "gpu-arch-unsupported", severity, "%s", text);

	finding->leaves_doubt = true;
	finding->names = names;
	return finding;
}

/* For a newer GPU, some frameworks ask NVRTC for the newest architecture that it has. */
static bool settles_for_older(const struct framework_facts *facts, struct version cuda, int sm)
{
	int newest = arches_best_for(&(struct toolkit_arches){ .cuda = cuda }, INT_MAX);

	return sm > newest && (version_matches(cuda, facts->nvrtc_ptx_fallback) ||
	                       (facts->nvrtc_cubin_fallback && cubin_runs_on(newest, sm)));
}

/* Finding the release takes megabytes of reading, so the name settles what it can. */
static void check_nvrtc(struct examination *exam, const struct load *load, const struct gpu *gpu)
{
	const struct framework_facts *facts = exam->consumer->framework->facts;
	int major = library_name_version(load->lookup.name).part[0];

	if (cuda_knows_sm((struct version){ { major, 0 }, 2 }, gpu->sm))
		return;

	struct version cuda = version_first(nvcc_version(exam->inventory, load->lookup.path), 2);

	if (cuda_knows_sm(cuda, gpu->sm) || settles_for_older(facts, cuda, gpu->sm))
		return;

	struct recipient recipient = exam_recipient(exam, load->needed_by);
	struct step_list steps = advice_library_for_gpu(&recipient, load->lookup.path, gpu->sm);
	struct finding *finding = report(
		exam, facts->needs_nvrtc ? SEVERITY_ERROR : SEVERITY_WARNING,
		STRLIST(path_name(load->lookup.name)),
		str_fmt("compiles %s kernels with NVRTC %s, which does not know %s",
	                facts->needs_nvrtc ? "its" : "some", version_label(cuda), gpu_label(gpu)));

	if (!finding)
		return;
	finding->fault.kind = FAULT_NVRTC;
	exam_blame_copy(exam, finding, load, steps.count ? steps : exam_steps_for_gpus(exam));
}

static struct version ptxas_version(const struct examination *exam, const char *path)
{
	return version_first(nvcc_version(exam->inventory, path), 2);
}

static bool serves(const struct examination *exam, const char *ptxas, int sm)
{
	struct version cuda = ptxas ? ptxas_version(exam, ptxas) : (struct version){ 0 };

	return cuda.count && cuda_knows_sm(cuda, sm);
}

/* The program that Triton takes for one GPU, if no variable names another. */
struct assembler {
	const struct package *triton;
	const char *variable;
	const char *path; /* or NULL */
};

static struct assembler default_assembler(const struct examination *exam, int sm)
{
	struct machine *machine = exam->inventory->machine;
	const struct python *python = exam->consumer->python;

	for_each (const struct assembler_row, row, exam->consumer->framework->facts->assemblers) {
		const struct package *triton = package_named(python->packages, row->packages);

		if (!triton || sm < row->from_sm ||
		    !version_matches(version_parse(triton->version), row->version))
			continue;

		const char *bundled = path_join(path_dir(triton->record), row->file);
		const char *beside =
			path_join(path_join(python->prefix, "bin"), path_name(row->file));

		/* conda's Triton has none of its own, and takes the environment's. */
		return (struct assembler){ triton, row->variable,
			                   fs_exists(machine, bundled)  ? bundled
			                   : fs_exists(machine, beside) ? beside
			                                                : NULL };
	}
	return (struct assembler){ 0 };
}

static struct step *step_to_other_ptxas(const struct examination *exam, struct assembler usual,
                                        const struct gpu *gpu)
{
	if (serves(exam, usual.path, gpu->sm))
		return step_set_variable(usual.variable, NULL);
	for_each (struct toolkit, toolkit, exam->inventory->toolkits) {
		const char *ptxas =
			toolkit->nvcc ? path_join(path_dir(toolkit->nvcc), "ptxas") : NULL;

		/* Triton refuses a major that is newer than itself. */
		if (install_is_offered(&toolkit->install) && serves(exam, ptxas, gpu->sm) &&
		    version_agrees(toolkit->install.version, exam->cuda, 1))
			return step_set_variable(usual.variable, ptxas);
	}
	return step_advise("install a newer Triton, or set %s to the ptxas of CUDA %s",
	                   usual.variable,
	                   str_or(arch_toolkits(&(struct arch){ gpu->sm, "" }), "that knows it"));
}

static void check_ptxas(struct examination *exam, const struct gpu *gpu)
{
	struct machine *machine = exam->inventory->machine;
	struct assembler usual = default_assembler(exam, gpu->sm);
	const char *named = usual.triton ? env_get(machine, usual.variable) : NULL;
	bool is_named = named && fs_is_program(machine, fs_absolute(machine, named));
	const char *path = is_named ? fs_absolute(machine, named) : usual.path;
	struct version cuda = path ? ptxas_version(exam, path) : (struct version){ 0 };

	if (!usual.triton || cuda_knows_sm(cuda, gpu->sm))
		return;

	struct finding *finding = report(
		exam, SEVERITY_WARNING, STRLIST("ptxas", str_fmt("sm_%d", gpu->sm)),
		str_fmt("cannot use torch.compile or Triton %s on %s, which the ptxas of CUDA %s "
	                "does not know",
	                usual.triton->version, gpu_label(gpu), version_label(cuda)));

	if (!finding)
		return;
	finding->fault = (struct fault){ FAULT_PTXAS, path };
	finding_show(finding, "%s%s", path, is_named ? str_fmt(", by %s", usual.variable) : "");
	if (is_named)
		blame_variable(finding, machine, usual.variable, named);
	finding->steps = STEPS(step_to_other_ptxas(exam, usual, gpu));
}

/* A GPU that the consumer's own CUDA has dropped is reported already. */
void check_compilers(struct examination *exam)
{
	const struct load *nvrtc =
		process_find(exam->process, "libnvrtc.so*|libnvrtc-????????.so*");
	struct map seen = { 0 };

	for_each (struct gpu, gpu, exam->gpus) {
		if (arch_is_retired(gpu->sm, exam->cuda) ||
		    !map_first_visit(&seen, str_fmt("%d", gpu->sm)))
			continue;
		if (nvrtc && nvrtc->object)
			check_nvrtc(exam, nvrtc, gpu);
		check_ptxas(exam, gpu);
	}
}
