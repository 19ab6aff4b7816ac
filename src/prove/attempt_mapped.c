/* Judging what the probe has loaded: its files must be the stack's, and its versions agree. */
#include "prove/attempt.h"

#include "base/path.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "scan/binary/identity.h"

static int number(const struct map *numbers, const char *name)
{
	return str_to_int(map_get(numbers, name));
}

/* The toolkit's file of that stem, or NULL. */
static const char *own_library(const struct plan *plan, const char *stem)
{
	for_each (const char, dir, plan->toolkit_dirs)
		for_each (const char, name, library_names(plan->inventory->machine, dir))
			if (str_eq(library_stem(name), stem))
				return path_join(dir, name);
	return NULL;
}

/* What a framework is predicted to load has been judged by the rules about its process. */
static bool is_predicted(const struct plan *plan, const char *path)
{
	if (!plan->consumer || !plan->consumer->process)
		return false;
	for_each (struct load, load, plan->consumer->process->loads)
		if (fs_same(plan->inventory->machine, load->lookup.path, path))
			return true;
	return false;
}

/* The driver belongs to no stack, and neither does a library that the toolkit does not ship. */
static bool is_stray(const struct plan *plan, const char *path)
{
	const struct component *component = component_of(path);
	const char *stem = library_stem(path_name(path));

	if (is_library_of(path, "libcudnn"))
		return !str_eq(path_dir(path), plan->cudnn_dir);
	if (!component || !component->in_toolkit || strlist_has(plan->toolkit_dirs, path_dir(path)))
		return false;
	return own_library(plan, stem) && !is_predicted(plan, path);
}

/*
 * cuBLASLt 12.0 opens NVRTC by its bare name, which conda's runtime package lacks, and so takes any
 * other toolkit's. No link flag can prevent that, and the probe's calls do not go through it.
 */
static bool warn_of_bare_nvrtc(struct attempt *attempt, const char *path)
{
	const char *own = str_starts(path_name(path), "libnvrtc.so")
	                          ? own_library(attempt->plan, "libnvrtc")
	                          : NULL;

	if (!own || !version_differs(library_name_version(own), library_name_version(path), 1))
		return false;

	struct finding *finding =
		finding_add(&attempt->proof->findings, "lib-shadowed", SEVERITY_WARNING,
	                    "a library of this stack opens libnvrtc.so by that bare name, and got "
	                    "another toolkit's");

	finding_show(finding, "%s", describe_file(attempt->plan->inventory, path));
	finding->fault = (struct fault){ FAULT_IN_PATH, path };
	finding->steps = STEPS(step_link(own, "libnvrtc.so"));
	return true;
}

static void blame_loader_path(struct finding *finding, struct machine *machine, const char *stray)
{
	for_each (const char, dir, env_dirs(machine, "LD_LIBRARY_PATH"))
		if (fs_same(machine, path_join(dir, path_name(stray)), stray))
			blame_search(finding, machine,
			             &(struct lookup){ .name = stray,
			                               .path = stray,
			                               .via = "LD_LIBRARY_PATH",
			                               .dir = dir },
			             NULL);
}

const char *attempt_check_mapped(struct attempt *attempt)
{
	const struct plan *plan = attempt->plan;
	struct strlist strays = { 0 };
	bool has_own_cudnn = false;

	for_each (const char, path, attempt->proof->loaded) {
		if (!is_stray(plan, path))
			has_own_cudnn |= str_starts(path_name(path), "libcudnn");
		else if (!warn_of_bare_nvrtc(attempt, path))
			list_add(&strays, path);
	}
	if (!strays.count)
		return has_own_cudnn ? NULL
		                     : "no cuDNN is among the mapped files (is /proc mounted, and "
		                       "cuDNN a shared library?)";

	bool mixed = has_own_cudnn && str_starts(path_name(strays.items[0]), "libcudnn");
	struct finding *finding = finding_add(
		&attempt->proof->findings, mixed ? "cudnn-sublib-mix" : "lib-shadowed",
		SEVERITY_ERROR, "the probe mapped files that do not belong to %s", plan->label);

	for_each (const char, path, strays)
		finding_show(finding, "%s", describe_file(plan->inventory, path));
	finding->steps = STEPS(step_manual("cudacfg run -- cudacfg verify",
	                                   "if that passes, start your program the same way"));
	blame_loader_path(finding, plan->inventory->machine, strays.items[0]);
	return str_fmt("%s does not belong to this stack", strays.items[0]);
}

static const char *mismatch(struct attempt *attempt, const char *id, const char *sentence,
                            struct step_list steps)
{
	struct finding *finding =
		finding_add(&attempt->proof->findings, id, SEVERITY_ERROR, "%s", sentence);

	strlist_add_all(&finding->evidence, attempt->proof->loaded);
	finding->steps = steps;
	return sentence;
}

/* A sentence on headers or a configuration that do not fit the loaded libraries; or NULL. */
static const char *header_problem(const struct plan *plan, const struct map *numbers,
                                  struct version cudnn, struct version cuda)
{
	struct version header = version_from_library(number(numbers, "cudnn-header"));
	struct version cuda_header = version_from_cuda(number(numbers, "cuda-header"));

	if (version_differs(header, cudnn, 2))
		return str_fmt("cudnn.h is %s, but the library is %s", version_label(header),
		               version_label(cudnn));
	if (version_differs(plan->cudnn_version, cudnn, 3))
		return str_fmt("the file is for cuDNN %s, but the library is %s",
		               version_label(plan->cudnn_version), version_label(cudnn));
	if (version_differs(cuda_header, cuda, plan->has_borrowed_headers ? 1 : 2))
		return str_fmt("CUDA's headers are %s, but the runtime is %s",
		               version_label(cuda_header), version_label(cuda));
	return NULL;
}

static const char *check_versions(struct attempt *attempt, const struct map *numbers,
                                  struct version cudnn)
{
	struct version built_for = version_from_cuda(number(numbers, "cudnn-built-for"));
	struct version cuda = version_from_cuda(number(numbers, "cuda-library"));
	const char *problem = header_problem(attempt->plan, numbers, cudnn, cuda);

	attempt->cuda = built_for.count ? built_for : cuda;
	if (problem)
		return mismatch(
			attempt, "header-lib-mismatch", problem,
			STEPS(step_manual("cudacfg flags", "these take headers and libraries from "
		                                           "one stack; cudacfg write saves them")));
	if (attempt->plan->cuda_release.count)
		cuda = attempt->plan->cuda_release;
	if (version_differs(built_for, cuda, 1))
		return mismatch(attempt, "cudnn-build-incompatible",
		                str_fmt("cuDNN is built for CUDA %d, but the runtime is %s",
		                        built_for.part[0], version_label(cuda)),
		                advice_cudnn(attempt->plan->inventory, NULL, cuda));
	return NULL;
}

void attempt_judge_load(struct attempt *attempt, const struct map *numbers)
{
	struct version cudnn = version_from_library(number(numbers, "cudnn-library"));
	const char *problem = attempt_check_mapped(attempt);

	if (problem || (problem = check_versions(attempt, numbers, cudnn)))
		attempt_end_stage(attempt, STAGE_FAILED, problem);
	else
		attempt_end_stage(attempt, STAGE_PASSED,
		                  str_fmt("cuDNN %s, cudart and cuBLAS come from this stack",
		                          version_label(cudnn)));
}
