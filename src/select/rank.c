#include "select/rank.h"

#include "base/pool.h"
#include "scan/python/python.h"

static int named_together(const struct pair *pair)
{
	return (constraint_is_path(&pair->request->cuda) ||
	        constraint_is_path(&pair->request->cudnn)) &&
	       pair->toolkit->home == pair->cudnn->install.home;
}

static int preferred(const struct pair *pair)
{
	return version_matches(pair->toolkit->version, pair->request->cuda.preferred) +
	       version_matches(pair->cudnn->install.version, pair->request->cudnn.preferred);
}

static int frameworks_served(const struct pair *pair)
{
	struct version cudnn = pair->cudnn->install.version;
	int served = 0;

	if (!pair->python)
		return 0;
	for_each (struct framework, framework, pair->python->frameworks)
		served += version_agrees(framework->cuda, pair->toolkit->version, 1) &&
		          !version_differs(framework->cudnn, cudnn, 1);
	return served;
}

static int need_served(const struct pair *pair)
{
	const struct need *need = pair->request->need;

	if (!need)
		return 0;
	return 4 * version_matches(pair->cudnn->install.version, need->cudnn) +
	       2 * (pair->candidate->toolkit->nvcc &&
	            version_matches(pair->toolkit->version, need->nvcc)) +
	       (need->is_binding && pair->toolkit->ability >= ABILITY_BUILD_C);
}

static int native_code(const struct pair *pair)
{
	return !pair->candidate->needs_ptx;
}

/* Being on a search path says too little to outrank a newer release; it only breaks ties. */
static int pointed_at(const struct pair *pair)
{
	int toolkit = pair->toolkit->reach > REACH_ON_PATH ? (int)pair->toolkit->reach : 0;
	int cudnn = pair->cudnn->install.reach > REACH_ON_PATH && !pair->cudnn->is_jit_only
	                    ? (int)pair->cudnn->install.reach
	                    : 0;

	return 10 * (toolkit > cudnn ? toolkit : cudnn) + (toolkit > cudnn ? cudnn : toolkit);
}

static int full_cudnn(const struct pair *pair)
{
	return !pair->cudnn->is_jit_only;
}

static int completeness(const struct pair *pair)
{
	bool cudnn_builds =
		pair->cudnn->install.ability >= ABILITY_BUILD_C || !pair->cudnn->library;

	return 2 * (cudnn_builds ? (int)pair->toolkit->ability : ABILITY_RUN) +
	       !!copy_among(pair->candidate->toolkit->copies, "libcublas");
}

static int same_home(const struct pair *pair)
{
	return pair->toolkit->home == pair->cudnn->install.home;
}

/* One environment's cuDNN with another's toolkit works only until either is updated. */
static int neighbours(const struct pair *pair)
{
	return same_home(pair) ||
	       (!pair->toolkit->in_environment && !pair->cudnn->install.in_environment);
}

static int packed(struct version version)
{
	return (version.part[0] % 1000 * 1000 + version.part[1] % 1000) * 1000 +
	       version.part[2] % 1000;
}

static int newer_toolkit(const struct pair *pair)
{
	return packed(version_first(pair->toolkit->version, 2));
}

/* Up to 8.0, each build of cuDNN was made for one minor release of CUDA. */
static int built_for_this_minor(const struct pair *pair)
{
	return pair->toolkit->version.part[0] < 11 &&
	       version_agrees(pair->toolkit->version, pair->cudnn->built_for, 2);
}

static int newer_cudnn(const struct pair *pair)
{
	return packed(pair->cudnn->install.version);
}

static int on_search_paths(const struct pair *pair)
{
	return 2 * (pair->toolkit->reach > REACH_FOUND) +
	       (pair->cudnn->install.reach > REACH_FOUND);
}

/* The first criterion on which two pairs differ decides between them. */
static const struct criterion {
	int (*score)(const struct pair *pair);
	const char *reason;
} criteria[] = {
	{ named_together, "both are in the place that was named" },
	{ preferred, "the settings prefer these versions" },
	{ frameworks_served, "it is what the Python environment's frameworks need" },
	{ need_served, "it is what the Python environment can compile against" },
	{ native_code, "it has native code for the GPU" },
	{ pointed_at, NULL }, /* the installs' own reach says it better */
	{ full_cudnn, "its cuDNN is not JIT-only" },
	{ completeness, "it is the most complete" },
	{ neighbours, "it mixes no environments" },
	{ newer_toolkit, "it has the newest CUDA that fits" },
	{ same_home, "both are in one place" },
	{ built_for_this_minor, "this cuDNN was built for exactly this CUDA release" },
	{ newer_cudnn, "it has the newest cuDNN that fits" },
	{ on_search_paths, "it is on the search paths already" },
};

/* Each criterion before pointed_at() must be idle, or at its best. */
bool pair_beats_all_unnamed(const struct pair *pair)
{
	const struct request *request = pair->request;

	if (constraint_is_path(&request->cuda) || constraint_is_path(&request->cudnn) ||
	    request->cuda.preferred || request->cudnn.preferred || request->need ||
	    (pair->python && pair->python->frameworks.count) || !native_code(pair))
		return false;
	return pair->toolkit->reach > REACH_ON_PATH &&
	       (!pair->cudnn->library ||
	        (pair->cudnn->install.reach > REACH_ON_PATH && full_cudnn(pair)));
}

void ranking_add(struct ranking *ranking, const struct fitting *fitting,
                 const struct candidate *candidate, const struct cudnn *cudnn)
{
	int *scores = pool_alloc(ARRAY_SIZE(criteria) * sizeof(int));
	struct pair *pair =
		MAKE(struct pair, fitting->request, fitting->inventory->python, candidate,
	             &candidate->toolkit->install, cudnn, scores, ranking->count);

	for (size_t i = 0; i < ARRAY_SIZE(criteria); i++)
		scores[i] = criteria[i].score(pair);
	list_add(ranking, pair);
}

static size_t deciding_criterion(const struct pair *a, const struct pair *b)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(criteria) && a->scores[i] == b->scores[i])
		i++;
	return i;
}

static int best_first(const void *first, const void *second)
{
	const struct pair *a = *(const struct pair *const *)first;
	const struct pair *b = *(const struct pair *const *)second;
	size_t i = deciding_criterion(a, b);

	if (i == ARRAY_SIZE(criteria))
		return a->order < b->order ? -1 : 1;
	return a->scores[i] > b->scores[i] ? -1 : 1;
}

void ranking_sort(struct ranking *ranking)
{
	if (ranking->count)
		qsort(ranking->items, ranking->count, sizeof(void *), best_first);
}

const char *ranking_reason(const struct pair *winner, const struct pair *loser)
{
	size_t i = deciding_criterion(winner, loser);

	return i < ARRAY_SIZE(criteria) ? criteria[i].reason
	                                : "it was found first, and the next is no better";
}
