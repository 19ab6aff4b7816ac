#include "diagnose/build/build_gpus.h"

#include "fit/fit.h"
#include "replay/nvcc_calls.h"
#include "scan/gpu/devices.h"

/* What one command makes. */
struct output {
	struct code_list entries;
	struct arch_list compiled; /* without the PTX that comes with a cubin */
};

/* What all of them make. */
struct survey {
	const struct build_folder *build;
	const struct stack *stack;
	struct target target;
	struct gpu_code code;
	struct arch_list stated;  /* by the commands, which nvcc's default is not */
	struct arch_list surplus; /* compiled beside those that serve the target */
	struct arch_list unknown; /* to `refuser` */
	const struct nvcc *refuser;
	struct strlist evidence;
};

/* Adds one list of code, such as "[sm_80,compute_80]". */
static void add_code(struct output *output, const char *list)
{
	for_each (const char, name, strlist_split(list, ",[]\"\\")) {
		bool is_ptx = str_starts(name, "compute_");
		struct arch_list arches = { 0 };

		arches_add_named(&arches, name);
		for_each (struct arch, arch, arches)
			list_add(&output->entries,
			         MAKE(struct code, is_ptx ? CODE_PTX : CODE_CUBIN, .arch = *arch));
		if (!is_ptx || !str_has(list, "sm_"))
			arches_add_named(&output->compiled, name);
	}
}

/* Without -code, -arch=sm_90a stands for sm_90a, compute_90a and compute_90. */
static const char *code_of_arch(const char *name)
{
	const char *sm = str_skip(name, "sm_");

	return sm ? str_fmt("%s,compute_%s,compute_%s", name, sm, str_until(sm, "af")) : name;
}

/* all and all-major have PTX for the newest generation. */
static const char *code_of_all(const struct nvcc *nvcc, bool only_majors)
{
	struct strlist names = { 0 };
	int newest = 0;

	for_each (const struct known_arch, row, cuda_tables()->arches)
		if (arches_support(&nvcc->arches, &(struct arch){ row->sm, "" }) == SUPPORTED &&
		    (!only_majors || !names.count || row->sm % 10 == 0))
			list_add(&names, str_fmt("sm_%d", newest = row->sm));
	return str_fmt("%s,compute_%d0", strlist_join(names, ","), newest / 10);
}

static const char *code_by_default(struct survey *survey, const struct nvcc *nvcc, const char *why)
{
	for_each (const char, sm, strlist_split(cuda_tables()->default_arches, " "))
		if (cuda_knows_sm(nvcc->arches.cuda, str_to_int(sm))) {
			strlist_add_new(&survey->evidence,
			                str_fmt("%s, so nvcc takes its default, sm_%s", why, sm));
			return code_of_arch(str_fmt("sm_%s", sm));
		}
	return "";
}

/* What -arch stands for, with NULL for a command without any architecture. */
static const char *code_implied(struct survey *survey, const struct nvcc *nvcc, const char *arch)
{
	struct strlist own = { 0 };

	if (!nvcc->toolkit || (arch && !str_matches(arch, "native|all|all-major")))
		return code_of_arch(str_or(arch, ""));
	/* Another stack's nvcc has to be replaced, and its default goes with it. */
	if (!arch)
		return nvcc->toolkit == survey->stack->nvcc_from
		               ? code_by_default(survey, nvcc, "a command names no architecture")
		               : "";
	if (str_starts(arch, "all"))
		return code_of_all(nvcc, str_eq(arch, "all-major"));
	for_each (struct gpu, gpu, gpus_with(survey->stack->inventory->gpus, GPU_VISIBLE))
		list_add(&own, str_fmt("sm_%d", gpu->sm));
	return own.count ? strlist_join(own, ",")
	                 : code_by_default(survey, nvcc, "-arch=native finds no GPU here");
}

static struct output output_of(struct survey *survey, const struct nvcc_call *call)
{
	const char *arch = nvcc_value(call->words, ARCH_OPTIONS);
	struct strlist codes = nvcc_values(call->words, CODE_OPTIONS);
	struct strlist pairs = nvcc_values(call->words, GENCODE_OPTIONS);
	struct output output = { 0 };

	if (!codes.count && (arch || !pairs.count))
		add_code(&output, code_implied(survey, call->nvcc, arch));
	for_each (const char, list, codes)
		add_code(&output, list);
	for_each (const char, pair, pairs)
		add_code(&output, str_after(pair, "code="));
	for_each (const char, name, nvcc_values(call->words, CLANG_ARCH_OPTIONS))
		add_code(&output, code_of_arch(name));
	if (arch || codes.count || pairs.count || !call->nvcc->toolkit)
		arches_add_named(&survey->stated,
		                 strlist_join(arch_names(output.compiled, ""), " "));
	return output;
}

static void note_unknown(struct survey *survey, const struct nvcc_call *call)
{
	struct arch_list named = { 0 };

	for_each (const char, value,
	          nvcc_values(call->words, ARCH_OPTIONS "|" CODE_OPTIONS "|" GENCODE_OPTIONS))
		arches_add_named(&named, value);
	for_each (struct arch, arch, named)
		if (call->nvcc->toolkit &&
		    arches_support(&call->nvcc->arches, arch) == UNSUPPORTED) {
			arch_add(&survey->unknown, arch->sm, arch->suffix);
			survey->refuser = call->nvcc;
		}
}

/* Each GPU needs the newest that is not too new. A source that is only for others is left alone. */
static void note_surplus(struct survey *survey, const struct nvcc_call *call,
                         struct arch_list compiled)
{
	const char *threads = nvcc_value(call->words, "-t|--threads");
	struct map needed = { 0 };

	for_each (struct gpu, gpu, survey->target.gpus) {
		int best = 0;

		for_each (struct arch, arch, compiled)
			best = arch->sm <= gpu->sm ? arch->sm : best;
		if (best)
			map_first_visit(&needed, str_fmt("%d", best));
	}
	for_each (struct arch, arch, compiled)
		if (needed.count && !map_get(&needed, str_fmt("%d", arch->sm))) {
			arch_add(&survey->surplus, arch->sm, arch->suffix);
			if (threads && !str_eq(threads, "1"))
				strlist_add_new(
					&survey->evidence,
					str_fmt("with --threads %s, each nvcc compiles several at "
				                "once, which multiplies its memory",
				                threads));
		}
}

static void survey_call(struct survey *survey, const struct nvcc_call *call)
{
	struct output output = output_of(survey, call);

	note_unknown(survey, call);
	note_surplus(survey, call, output.compiled);
	/* A file that is meant to be PTX, as for OptiX, only has to load. */
	if ((!strlist_has(call->words, "-ptx") && !strlist_has(call->words, "--ptx")) ||
	    mismatch_is_certain(fit_worst(&(struct needs){ .code = gpu_code_of(output.entries) },
	                                  &survey->target)))
		gpu_code_add_part(&survey->code, output.entries);
}

/* With no GPU known, the fix keeps those of the build's architectures that nvcc knows. */
static struct finding *completed(const struct survey *survey, struct finding *finding)
{
	struct arch_list kept = { 0 };

	for_each (struct arch, arch, survey->stated)
		if (survey->stack->arch_is_assumed && survey->refuser &&
		    arches_support(&survey->refuser->arches, arch) != UNSUPPORTED)
			list_add(&kept, arch);
	finding->subject = &build_subject;
	strlist_add_all(&finding->evidence, survey->evidence);
	finding->steps = STEPS(step_to_set_arches(survey->build, survey->stated,
	                                          kept.count ? kept : survey->stack->arches));
	return finding;
}

static void report_mismatch(const struct survey *survey, const struct mismatch *mismatch,
                            struct finding_list *findings)
{
	/* People often build on one machine for another, so its own GPUs are only a guess. */
	bool is_meant = survey->target.gpus_are_given || survey->target.is_reported;
	struct finding *finding = completed(
		survey, finding_add(findings, mismatch_id(mismatch),
	                            is_meant && mismatch_is_certain(mismatch) ? SEVERITY_ERROR
	                                                                      : SEVERITY_WARNING,
	                            "the build %s", mismatch_text(mismatch)));

	finding->gpus = mismatch->gpus;
	finding->leaves_doubt = mismatch->kind != MISMATCH_ONLY_PTX;
	finding->is_unexamined =
		is_meant && finding->leaves_doubt && !mismatch_is_certain(mismatch);
}

/* PTX is the best that a toolkit can make for a GPU that is newer than itself. */
static bool is_avoidable(const struct stack *stack, const struct mismatch *mismatch)
{
	if (mismatch->kind == MISMATCH_ONLY_PTX)
		return any_cubin_runs_on(
			stack->arches, &(struct code_target){ .sm = mismatch->gpus.items[0]->sm });
	return mismatch->kind >= MISMATCH_OLDER_PARTS;
}

static struct finding_list findings_of(const struct survey *survey)
{
	struct finding_list findings = { 0 };

	if (survey->refuser) {
		completed(survey,
		          finding_add(&findings, "gpu-arch-unsupported", SEVERITY_ERROR,
		                      "the nvcc of %s cannot compile for %s",
		                      install_label(&survey->refuser->toolkit->install),
		                      strlist_enumerate(arch_names(survey->unknown, "sm_"))))
			->fault = (struct fault){ FAULT_TOOL, survey->refuser->path };
		return findings;
	}
	if (!survey->code.parts)
		return findings;
	for_each (struct mismatch, mismatch,
	          fit_judge(&(struct needs){ .code = &survey->code }, &survey->target).mismatches)
		if (is_avoidable(survey->stack, mismatch))
			report_mismatch(survey, mismatch, &findings);
	if (!findings.count && survey->surplus.count &&
	    (survey->target.gpus_are_given || survey->target.is_reported))
		completed(survey,
		          finding_add(&findings, "gpu-arch-surplus", SEVERITY_WARNING,
		                      "the build compiles for %zu more architecture%s than you "
		                      "asked for: %s",
		                      survey->surplus.count, survey->surplus.count > 1 ? "s" : "",
		                      strlist_enumerate(arch_names(survey->surplus, "sm_"))));
	return findings;
}

struct finding_list review_build_gpus(const struct build_folder *build, const struct stack *stack)
{
	struct survey survey = { build, stack, *stack->inventory->target,
		                 .code.result = FATBIN_READ };

	/* The architectures in the settings are no part of the target. */
	if (stack->arch_is_requested && !survey.target.gpus_are_given) {
		target_forget_gpus(&survey.target);
		for_each (struct arch, arch, stack->arches)
			target_add_gpu(&survey.target, NULL, arch->sm);
	}
	for_each (struct nvcc_call, call, nvcc_calls(stack->inventory, build))
		survey_call(&survey, call);
	return findings_of(&survey);
}
