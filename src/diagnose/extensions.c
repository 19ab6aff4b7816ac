/* The GPU code of the Python packages that are no frameworks: torchvision, flash-attn and so on. */
#include "diagnose/rules.h"

#include "diagnose/process.h"
#include "remedy/builds.h"
#include "scan/gpucode.h"
#include "scan/identity.h"

/* Frameworks, and the libraries that they load, are judged by what an import really gets. */
static bool is_judged_elsewhere(const struct python *python, const struct package *package)
{
	for_each (struct framework, framework, python->frameworks) {
		if (str_matches(package->name, framework->facts->packages))
			return true;
		for_each (const char, partner, framework->facts->partners)
			if (str_matches(package_name(package), str_replace(partner, "X", "*")))
				return true;
	}
	for_each (const struct component, component, components())
		if (str_matches(package->name, component_wheel_pattern(component)))
			return true;
	return false;
}

/*
 * The package's file that fits the GPU best, or NULL if a cubin fits or none has code. Packages
 * choose among their files at run time, as bitsandbytes does by CUDA and xformers by GPU.
 */
static const char *best_but_lacking(const struct inventory *inventory, struct strlist files, int sm)
{
	const char *best = NULL;
	enum code_fit best_fit = FIT_NONE;

	for_each (const char, path, files) {
		if (is_cuda_library(path) || !fs_exists(inventory->machine, path))
			continue;

		struct code_verdict verdict = gpu_code_judge(inventory->machine, path,
		                                             code_target_of(inventory->target, sm));

		if (verdict.fit == FIT_NATIVE)
			return NULL;
		if (verdict.has_code && (!best || verdict.fit > best_fit)) {
			best = path;
			best_fit = verdict.fit;
		}
	}
	return best;
}

/* The framework that the package moves with, if a fix replaces that; or NULL. */
static const struct framework *replaced_leader(const struct inventory *inventory,
                                               const struct package *package, int sm)
{
	for_each (struct framework, framework, inventory->python->frameworks)
		if (framework->facts->companions &&
		    str_matches(package->name, framework->facts->companions) &&
		    best_but_lacking(inventory, framework->libraries, sm))
			return framework;
	return NULL;
}

static struct finding_list judge_package(const struct inventory *inventory,
                                         struct consumer *consumer, const struct package *package)
{
	struct strlist files = package_libraries(inventory->machine, package);
	struct finding_list findings = { 0 };

	for_each (struct gpu, gpu, inventory->target->gpus) {
		const char *path = gpu->sm ? best_but_lacking(inventory, files, gpu->sm) : NULL;

		if (!path)
			continue;
		consumer->file = library_open(inventory, path);
		elf_file_close(consumer->file);
		findings = examine_file(inventory, consumer);

		const struct framework *leader = replaced_leader(inventory, package, gpu->sm);

		for_each (struct finding, finding, findings)
			if (leader && !finding->below_sm)
				finding->steps = advice_other_build(inventory, leader);
		if (findings_reach(findings, SEVERITY_ERROR))
			break;
	}
	return findings;
}

/* Only its GPU code is examined, so a package gets a verdict only where that falls short. */
void rule_extensions(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct map seen = { 0 };

	if (!inventory->python || !target_oldest_sm(inventory->target) ||
	    !gpu_is_expected(diagnosis))
		return;
	for_each (struct package, package, inventory->python->packages) {
		if (!map_first_visit(&seen, package->name) ||
		    is_judged_elsewhere(inventory->python, package))
			continue;

		struct consumer *consumer = NEW(struct consumer);

		*consumer = (struct consumer){ .name = package_name(package),
			                       .version = package->version,
			                       .label = str_fmt("%s %s", package_name(package),
			                                        package->version) };

		struct finding_list findings = judge_package(inventory, consumer, package);

		if (findings.count)
			list_add(&diagnosis->consumers, consumer);
		for_each (struct finding, finding, findings)
			list_add(&diagnosis->findings, finding);
	}
}
