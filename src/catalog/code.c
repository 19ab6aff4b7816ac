#include "catalog/code.h"

static int chip_of(int sm)
{
	const struct known_arch *facts = arch_facts(sm);

	return facts && facts->renamed ? facts->renamed : sm;
}

/* A Tegra chip shares code with no other GPU, until some release lets it take the desktop's. */
static bool is_in_family(int sm, const struct code_target *target)
{
	const struct known_arch *gpu = arch_facts(target->sm);

	if (target->sm < sm || target->sm / 10 != sm / 10 || arch_is_tegra(sm))
		return false;
	return !arch_is_tegra(target->sm) || version_matches(target->driver, gpu->joins) ||
	       version_matches(target->cuda, gpu->joins);
}

static bool suits_gpu(const struct code *code, const struct code_target *target)
{
	if (chip_of(code->arch.sm) == chip_of(target->sm))
		return true;
	if (str_eq(code->arch.suffix, "a"))
		return false;
	if (code->kind == CODE_PTX && !*code->arch.suffix)
		return target->sm >= code->arch.sm;
	return is_in_family(code->arch.sm, target);
}

/* An ISA beyond the tables needs a release beyond them. */
static struct version first_release_with(struct version isa)
{
	struct version next = cuda_newest_release()->cuda;

	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (version_compare(release->ptx, isa) >= 0)
			return release->cuda;
	next.part[1]++;
	return next;
}

struct version code_driver_needed(const struct code *code)
{
	struct version needed = code->is_zstd ? cuda_tables()->zstd_from : (struct version){ 0 };

	if (code->kind == CODE_PTX && code->format.count &&
	    version_compare(first_release_with(code->format), needed) > 0)
		return first_release_with(code->format);
	return needed;
}

enum code_fit code_fit(const struct code *code, const struct code_target *target)
{
	if (code->kind == CODE_UNKNOWN)
		return FIT_UNKNOWN;
	if (!suits_gpu(code, target))
		return FIT_NONE;

	struct version needed = version_first(code_driver_needed(code), target->driver.count);

	/* The newest driver of the tables stands for every later one too. */
	if (target->driver.count && version_compare(target->driver, needed) < 0)
		return version_compare(target->driver, cuda_newest_release()->cuda) >= 0
		               ? FIT_UNKNOWN
		               : FIT_NEWER_DRIVER;
	return code->kind == CODE_PTX ? FIT_PTX : FIT_NATIVE;
}

bool cubin_runs_on(int cubin_sm, int sm)
{
	return code_fit(&(struct code){ .kind = CODE_CUBIN, .arch = { cubin_sm, "" } },
	                &(struct code_target){ .sm = sm }) == FIT_NATIVE;
}

bool any_cubin_runs_on(struct arch_list arches, const struct code_target *target)
{
	for_each (struct arch, arch, arches)
		if (code_fit(&(struct code){ .kind = CODE_CUBIN, .arch = *arch }, target) ==
		    FIT_NATIVE)
			return true;
	return false;
}

struct version code_made_by(const struct code *code)
{
	if (code->kind == CODE_PTX && code->format.count)
		return version_first(first_release_with(code->format), 1);
	for_each (const struct cubin_format, row, cuda_tables()->cubin_formats)
		if (code->kind == CODE_CUBIN && version_matches(code->format, row->format) &&
		    code->arch.sm >= row->from_sm)
			return row->cuda;
	return (struct version){ 0 };
}
