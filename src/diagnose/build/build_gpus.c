#include "diagnose/build/build_gpus.h"

#include "base/pool.h"
#include "fit/fit.h"
#include "host/toolchain.h"

/* The names in the values of those options, as in -gencode arch=compute_80,code=[sm_80,sm_86]. */
static struct strlist names_after(struct strlist words, const char *options)
{
	struct strlist names = { 0 };

	for_each (const char, option, strlist_split(options, " "))
		for_each (const char, value, flag_dirs(words, option))
			for_each (const char, name,
			          strlist_split(str_replace(value, "code=", ""), ",[]\"\\"))
				strlist_add(&names, str_or(str_skip(name, "="), name));
	return names;
}

static void add_code(struct code_list *entries, enum code_kind kind, const char *name)
{
	struct arch_list arches = { 0 };
	struct error ignored;

	if (str_matches(name, "sm_*|compute_*") && arch_parse(&arches, name, &ignored))
		list_add(entries, MAKE(struct code, kind, .arch = *arches.items[0]));
}

/* Without -code, -arch=sm_90a stands for sm_90a, compute_90a and compute_90. */
static struct code_list code_made_by_command(struct strlist words)
{
	struct strlist stated = names_after(words, "-code --gpu-code");
	struct strlist names = names_after(words, "-gencode --generate-code");
	struct strlist arches =
		names_after(words, "-arch --gpu-architecture --cuda-gpu-arch --offload-arch");
	struct code_list entries = { 0 };

	for_each (const char, name, arches)
		if (str_matches(name, "native|all|all-major"))
			return entries;
	strlist_add_all(&names, stated);
	for_each (const char, name, names)
		add_code(&entries, str_starts(name, "sm_") ? CODE_CUBIN : CODE_PTX, name);
	for (size_t i = 0; !stated.count && i < arches.count; i++) {
		const char *name = arches.items[i];

		add_code(&entries, CODE_PTX, name);
		if (!str_starts(name, "sm_"))
			continue;
		add_code(&entries, CODE_CUBIN, name);
		add_code(&entries, CODE_PTX, str_until(name, "af"));
	}
	return entries;
}

static void report(struct finding_list *findings, const struct mismatch *mismatch)
{
	/* People often build on one machine for another, so its own GPUs are only a guess. */
	bool is_meant = mismatch->target->gpus_are_given || mismatch->target->is_reported;
	struct finding *finding = finding_add(
		findings, mismatch_id(mismatch),
		is_meant && mismatch_is_certain(mismatch) ? SEVERITY_ERROR : SEVERITY_WARNING,
		"it %s", mismatch_text(mismatch));

	finding->subject = &build_subject;
	finding->gpus = mismatch->gpus;
	finding->leaves_doubt = true;
	finding->is_unexamined = is_meant && !mismatch_is_certain(mismatch);
	finding->steps = STEPS(step_advise("add sm_%d to the build's architectures, which in CMake "
	                                   "are CMAKE_CUDA_ARCHITECTURES",
	                                   mismatch->gpus.items[0]->sm));
}

struct finding_list review_build_gpus(const struct build_folder *build, const struct target *target)
{
	struct gpu_code *code = MAKE(struct gpu_code, .result = FATBIN_READ);
	struct finding_list findings = { 0 };

	if (!target->gpus.count)
		return findings;
	for_each (struct build_command, command, build->commands)
		gpu_code_add_part(code, code_made_by_command(command->words));
	if (!code->parts)
		return findings;
	for_each (struct mismatch, mismatch,
	          fit_judge(&(struct needs){ .code = code }, target).mismatches)
		if (mismatch->kind >= MISMATCH_OLDER_PARTS)
			report(&findings, mismatch);
	return findings;
}
