#include "plan/suitability.h"

#include "base/pool.h"
#include "catalog/components.h"
#include "catalog/cudnn.h"
#include "scan/binary/gpucode.h"

struct misfit misfit_to_install(const struct build *build, const struct target *target,
                                struct version python)
{
	const struct release *release = build->release;

	if (python.count && !version_matches(version_first(python, 2), release->python))
		return (struct misfit){ MISFIT_PYTHON,
			                str_fmt("has no wheel for Python %s", version_text(python)),
			                str_fmt("for Python %s", version_text(python)), NULL };
	if (target->glibc.count && version_compare(target->glibc, release->glibc) < 0)
		return (struct misfit){ MISFIT_GLIBC,
			                str_fmt("needs glibc %s, but the target has %s",
			                        version_text(release->glibc),
			                        version_text(target->glibc)),
			                str_fmt("for glibc %s", version_text(target->glibc)),
			                NULL };
	return (struct misfit){ 0 };
}

static struct misfit no_code(struct gpu *gpu, const char *predicate)
{
	return (struct misfit){ MISFIT_CODE, predicate, str_fmt("with code for %s", gpu_label(gpu)),
		                gpu };
}

static struct misfit old_driver(const struct target *target, const char *predicate, struct gpu *gpu)
{
	return (struct misfit){ MISFIT_DRIVER, predicate,
		                str_fmt("that runs with %s", driver_label(target->driver)), gpu };
}

/* Of two that fit alike, the one that asks least of the driver. */
static const struct code *best_code(const struct build *build, const struct code_target *place)
{
	const struct code *best = build->code.items[0];

	for_each (struct code, code, build->code)
		if (code_fit(code, place) > code_fit(best, place) ||
		    (code_fit(code, place) == code_fit(best, place) &&
		     version_compare(code_driver_needed(code), code_driver_needed(best)) < 0))
			best = code;
	return best;
}

static bool is_newer_than_major(int sm, struct version cuda)
{
	const char *toolkits = arch_toolkits(&(struct arch){ sm, "" });

	return toolkits &&
	       !version_matches(cuda_newest_matching(version_text(version_first(cuda, 1))),
	                        toolkits);
}

static struct misfit misfit_of_code(const struct build *build, const struct target *target,
                                    struct gpu *gpu)
{
	struct code_target place = code_target_of(target, gpu->sm);

	place.cuda = build->cuda;
	if (arch_is_retired(gpu->sm, build->cuda))
		return no_code(gpu, str_fmt("is built for CUDA %s, which does not run on %s",
		                            version_text(build->cuda), gpu_label(gpu)));
	if (build->product && build->product->needs_nvrtc &&
	    is_newer_than_major(gpu->sm, build->cuda))
		return no_code(gpu,
		               str_fmt("compiles its kernels with CUDA %d, which does not know %s",
		                       build->cuda.part[0], gpu_label(gpu)));
	if (!build->code.count)
		return (struct misfit){ 0 };

	const struct code *code = best_code(build, &place);
	enum code_fit fit = code_fit(code, &place);

	if (fit == FIT_NONE)
		return no_code(gpu, str_fmt("has no code for %s", gpu_label(gpu)));
	if (fit == FIT_NEWER_DRIVER && !driver_shortfall(target->driver, build->cuda))
		return old_driver(target,
		                  str_fmt("has code for %s only in a form that needs %s",
		                          gpu_label(gpu),
		                          driver_in_full_text(code_driver_needed(code))),
		                  gpu);
	if (code->kind != CODE_PTX)
		return (struct misfit){ 0 };

	struct misfit misfit = no_code(
		gpu, str_fmt("has only PTX for %s, so the first start is slow while the driver "
	                     "compiles it, and some kernels may fail",
	                     gpu_label(gpu)));

	misfit.kind = MISFIT_ONLY_PTX;
	return misfit;
}

static struct misfit misfit_of_driver(const struct build *build, const struct target *target)
{
	for_each (struct gpu, gpu, target->gpus)
		if (driver_predates_gpu(target->driver, gpu) ||
		    driver_outlives_gpu(target->driver, gpu))
			return old_driver(target,
			                  str_fmt("cannot use %s, which %s does not support",
			                          gpu_label(gpu), driver_label(target->driver)),
			                  gpu);
	if (!driver_shortfall(target->driver, build->cuda))
		return (struct misfit){ 0 };

	const char *needed = driver_needed_by(build->cuda);

	return old_driver(
		target,
		str_fmt("is built for CUDA %s, which needs %s", version_text(build->cuda),
	                needed ? str_fmt("driver %s or later", needed) : "a newer driver"),
		NULL);
}

struct misfit misfit_to_run(const struct build *build, const struct target *target)
{
	struct misfit worst = { 0 };

	if (!build->cuda.count)
		return (struct misfit){ MISFIT_CPU,
			                "is a build without CUDA, and uses only the CPU",
			                "with CUDA", NULL };
	for_each (struct gpu, gpu, target_gpus_from(target, 1)) {
		struct misfit misfit = misfit_of_code(build, target, gpu);

		if (misfit.kind == MISFIT_CODE)
			return misfit;
		worst = misfit.kind > worst.kind ? misfit : worst;
	}

	struct misfit misfit = misfit_of_driver(build, target);

	return misfit.kind ? misfit : worst;
}

struct misfit misfit_of_cudnn(struct version cudnn, struct version cuda,
                              const struct target *target)
{
	for_each (struct gpu, gpu, target_gpus_from(target, 1))
		if (gpu->sm < cudnn_lowest_sm(cudnn, false) ||
		    cudnn_ends_before(cudnn, cuda, gpu->sm))
			return (struct misfit){ MISFIT_CODE,
				                str_fmt("gets cuDNN %s, which does not run on %s",
				                        version_text(version_first(cudnn, 3)),
				                        gpu_label(gpu)),
				                str_fmt("with a cuDNN for %s", gpu_label(gpu)),
				                gpu };
	return (struct misfit){ 0 };
}

static int newest_sm(const struct target *target)
{
	int newest = 0;

	for_each (struct gpu, gpu, target->gpus)
		newest = gpu->sm > newest ? gpu->sm : newest;
	return newest;
}

/* Many builds ask for the same range, so the answers are kept. */
const struct release *cudnn_wheel_for(const char *name, const char *spec, const char *processor,
                                      const struct target *gpus)
{
	struct map *known = pool_memory("cudnn", sizeof(struct map));
	const char *key = str_fmt("%s %s %s %d %d", name, spec, processor,
	                          gpus ? target_oldest_sm(gpus) : 0, gpus ? newest_sm(gpus) : 0);
	const struct release **found = map_get(known, key);

	if (found)
		return *found;
	map_put(known, key, found = NEW(const struct release *));
	for_each (const struct release, release,
	          releases_of(str_replace(name, "_", "-"), processor))
		if (spec_allows(spec, release->version) &&
		    !(gpus &&
		      misfit_of_cudnn(version_parse(release->version), release->cuda, gpus).kind))
			return *found = release;
	return NULL;
}

static const char *both_ask(const struct build *a, const struct requirement *first,
                            const struct build *b, const struct requirement *second)
{
	return str_fmt("%s needs %s, but %s needs %s", build_label(a), requirement_text(first),
	               build_label(b), requirement_text(second));
}

static const char *pins_disagree(const struct build *a, struct requirement_list of_a,
                                 const struct build *b, struct requirement_list of_b)
{
	for_each (struct requirement, first, of_a)
		for_each (struct requirement, second, of_b)
			if (str_eq(first->name, second->name) &&
			    !specs_meet(first->spec, second->spec))
				return both_ask(a, first, b, second);
	return NULL;
}

static const char *refuses_leader(const struct build *build, struct requirement_list wants,
                                  const struct build *leader)
{
	const char *name = build->product->leader;
	const char *pin = str_eq(name, leader->project) ? requirements_spec(wants, name) : NULL;

	if (!pin || spec_allows(pin, leader->version))
		return NULL;
	return str_fmt("%s is made for %s%s, not for %s", build_label(build), name, pin,
	               leader->version);
}

const char *builds_refused(const struct build *a, const struct build *b)
{
	const char *refusal =
		str_or(refuses_leader(a, a->needs, b), refuses_leader(b, b->needs, a));

	return refusal ? refusal : pins_disagree(a, a->needs, b, b->needs);
}

static const char *misfits_leader(const struct build *build, const struct build *leader)
{
	if (!str_eq(build->product->leader, leader->project) ||
	    (build->installed && leader->installed))
		return NULL;
	if (version_differs(build->cuda, leader->cuda, 1) ||
	    (!build->installed && (build->tag || leader->tag) && !str_eq(build->tag, leader->tag)))
		return str_fmt("%s is built for CUDA %s, but %s for CUDA %s", build_label(build),
		               version_label(build->cuda), build_label(leader),
		               version_label(leader->cuda));
	return refuses_leader(build, build_wants(build), leader);
}

const char *builds_clash(const struct build *a, const struct build *b)
{
	const char *misfit = str_or(misfits_leader(a, b), misfits_leader(b, a));

	if (misfit || a->product->leader || b->product->leader)
		return misfit;

	struct requirement_list of_a = build_wants(a);
	struct requirement_list of_b = build_wants(b);

	for_each (struct requirement, first, of_a)
		for_each (struct requirement, second, of_b)
			if (wheels_overlap(first->name, second->name))
				return str_fmt("%s, and the two wheels overwrite each other",
				               both_ask(a, first, b, second));
	return pins_disagree(a, of_a, b, of_b);
}
