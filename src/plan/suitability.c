#include "plan/suitability.h"

#include "base/pool.h"
#include "catalog/components.h"
#include "catalog/cudnn.h"
#include "scan/binary/gpucode.h"

const struct mismatch *build_mismatch_to_install(const struct build *build,
                                                 const struct target *target, struct version python)
{
	if (python.count && !version_matches(version_first(python, 2), build->release->python))
		return MAKE(struct mismatch, MISMATCH_PYTHON, .version = python);
	return fit_worst(&(struct needs){ .glibc = build->release->glibc }, target);
}

const struct mismatch *build_mismatch_to_run(const struct build *build, const struct target *target)
{
	struct needs needs = { build->cuda, .code = build->code };

	if (!build->cuda.count)
		return MAKE(struct mismatch, .kind = MISMATCH_NO_CUDA);
	if (build->product && build->product->needs_nvrtc)
		needs.compiler = version_first(build->cuda, 1);

	const struct mismatch *own = fit_worst(&needs, target);

	for_each (struct mismatch, of_driver, fit_driver_to_gpus(target))
		if (!own || of_driver->kind > own->kind)
			return of_driver;
	return own;
}

const struct mismatch *cudnn_release_mismatch(struct version cudnn, struct version cuda,
                                              const struct target *target)
{
	return fit_worst(&(struct needs){ .cudnn = cudnn, .cudnn_cuda = cuda }, target);
}

const char *build_mismatch_text(const struct mismatch *mismatch)
{
	if (mismatch->kind == MISMATCH_CUDNN_AFTER_GPU ||
	    mismatch->kind == MISMATCH_CUDNN_BEFORE_GPU)
		return str_fmt("gets cuDNN %s, which %s", version_text(mismatch->version),
		               mismatch_text(mismatch));
	return str_fmt("%s%s", mismatch_text(mismatch),
	               mismatch->kind == MISMATCH_ONLY_PTX ? ", and some kernels may fail" : "");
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
		      cudnn_release_mismatch(version_parse(release->version), release->cuda, gpus)))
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

static const char *clashes_with_leader(const struct build *build, const struct build *leader)
{
	if (!str_eq(build->product->leader, leader->project) ||
	    (build->installed && leader->installed))
		return NULL;

	bool is_from_elsewhere = !build->installed && (build->tag || leader->tag) &&
	                         !str_eq(build->tag, leader->tag);

	if (version_differs(build->cuda, leader->cuda, is_from_elsewhere ? 2 : 1))
		return str_fmt("%s is built for CUDA %s, but %s for CUDA %s", build_label(build),
		               version_label(build->cuda), build_label(leader),
		               version_label(leader->cuda));
	return str_or(refuses_leader(build, build_wants(build), leader),
	              is_from_elsewhere ? str_fmt("%s and %s come from different indexes",
	                                          build_label(build), build_label(leader))
	                                : NULL);
}

const char *builds_clash(const struct build *a, const struct build *b)
{
	const char *clash = str_or(clashes_with_leader(a, b), clashes_with_leader(b, a));

	if (clash || a->product->leader || b->product->leader)
		return clash;

	struct requirement_list of_a = build_wants(a);
	struct requirement_list of_b = build_wants(b);

	for_each (struct requirement, first, of_a)
		for_each (struct requirement, second, of_b)
			if (wheels_overlap(first->name, second->name))
				return str_fmt("%s, and the two wheels overwrite each other",
				               both_ask(a, first, b, second));
	return pins_disagree(a, of_a, b, of_b);
}
