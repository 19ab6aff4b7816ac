#include "diagnose/process/runtime_compilers.h"

#include <limits.h>

#include "base/path.h"
#include "catalog/code.h"
#include "diagnose/process/runnable.h"
#include "diagnose/process/tool_faults.h"
#include "scan/binary/identity.h"

struct finding *report_compiler_for_gpu(struct examination *exam, enum severity severity,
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
	struct finding *finding = report_compiler_for_gpu(
		exam, facts->needs_nvrtc ? SEVERITY_ERROR : SEVERITY_WARNING,
		STRLIST(path_name(load->lookup.name)),
		str_fmt("compiles %s kernels with NVRTC %s, which does not know %s",
	                facts->needs_nvrtc ? "its" : "some", version_label(cuda), gpu_label(gpu)));

	if (!finding)
		return;
	finding->fault.kind = FAULT_NVRTC;
	exam_blame_copy(exam, finding, load, steps.count ? steps : exam_steps_for_gpus(exam));
}

struct gpu_list gpus_to_compile_for(const struct examination *exam)
{
	struct gpu_list gpus = { 0 };
	struct map seen = { 0 };

	for_each (struct gpu, gpu, exam->gpus)
		if (!arch_is_retired(gpu->sm, exam->cuda) &&
		    map_first_visit(&seen, str_fmt("%d", gpu->sm)))
			list_add(&gpus, gpu);
	return gpus;
}

void check_compilers(struct examination *exam)
{
	const struct framework *framework = exam->consumer->framework;

	if (!framework)
		return;

	const struct load *nvrtc =
		process_find(exam->process, "libnvrtc.so*|libnvrtc-????????.so*");

	for_each (struct gpu, gpu, gpus_to_compile_for(exam))
		if (nvrtc && nvrtc->object)
			check_nvrtc(exam, nvrtc, gpu);
	for_each (const struct tool_user, user, tool_users())
		if (str_eq(user->part_of, framework->facts->module))
			check_tools(exam, user);
}
