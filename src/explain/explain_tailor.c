/*
 * Fixes from what the log says of its own machine: the GPU, the driver, PyTorch and Python. The
 * planner answers as it does for `advise`. Only names from the tables go into a command.
 */
#include "explain/clue.h"

#include "base/pool.h"
#include "plan/installed.h"
#include "remedy/advice.h"
#include "remedy/replan.h"

static const char *agreed_value(struct clue_list settings, const char *name)
{
	const char *value = NULL;

	for_each (struct clue, setting, settings) {
		const char *stated = clue_fact(setting, name);

		if (stated && value && !str_eq(stated, value))
			return NULL;
		value = str_or(value, stated);
	}
	return value;
}

/* A log may come from several machines, so a value counts only if they all agree. */
static void add_settings(struct clue *clue, struct clue_list settings)
{
	for_each (const char, name,
	          STRLIST("capability", "driver", "driver_cuda", "torch", "torchvision",
	                  "torchaudio", "python", "processor"))
		if (!clue_fact(clue, name))
			clue_set_fact(clue, name, agreed_value(settings, name));
}

/* The driver's CUDA is written 12.2 or 12020. */
static const char *driver_of(const struct clue *clue)
{
	const char *stated = clue_fact(clue, "driver_cuda");
	const struct cuda_release *release =
		cuda_release_of(str_to_int(stated) >= 1000 ? version_from_cuda(str_to_int(stated))
	                                                   : version_parse(stated));

	return str_or(clue_fact(clue, "driver"),
	              release ? str_fmt("%d", release_branch(release)) : NULL);
}

/* A log that names none is most likely from a PC, wherever it is read. */
static const char *processor_of(const struct clue *clue)
{
	return str_lower(str_or(clue_fact(clue, "processor"), "x86_64"));
}

static struct target *target_of(const struct clue *clue)
{
	struct target *target = NEW(struct target);

	target->processor = processor_of(clue);
	if (driver_of(clue))
		target_set_driver(target, driver_of(clue), NULL);
	if (clue_sm(clue))
		target_add_gpu(target, NULL, clue_sm(clue));
	return target;
}

static struct problem problem_of(const struct clue *clue)
{
	struct problem problem = problem_for(target_of(clue), NULL);

	problem.python = version_parse(clue_fact(clue, "python"));
	return problem;
}

static const struct product *product_of(const struct clue *clue)
{
	const char *package = clue_fact(clue, "package");

	if (!package && clue_fact(clue, "torch"))
		package = "torch";
	return package ? product_named(str_lower(package)) : NULL;
}

static struct step_list steps_for(const struct problem *problem, const char *remark)
{
	struct build_list builds = plan_solve(problem);
	struct step_list steps = { 0 };

	if (builds.count) {
		steps = plan_steps(NULL, NULL, problem, builds);
		steps.items[0]->remark = remark;
	}
	return steps;
}

/*
 * The newest build of the log's framework that its GPU and driver can run; or no steps. Every
 * driver in use runs CUDA 12, so that comes first where the log names none.
 */
static struct step_list steps_for_framework(const struct clue *clue)
{
	const char *remark =
		"`cudacfg fix` on that machine also moves the packages that depend on it";
	struct problem problem = problem_of(clue);
	struct step_list steps = { 0 };

	if (!product_of(clue))
		return steps;
	problem_wish(&problem, product_of(clue))->must_be_native = true;
	for_each (const struct product, product, products())
		if (product_leader(product) == product_of(clue) &&
		    clue_fact(clue, product_key(product)))
			problem_wish(&problem, product);
	problem.cuda = problem.target->driver ? NULL : "<13";
	steps = steps_for(&problem, remark);
	problem.cuda = NULL;
	return steps.count ? steps : steps_for(&problem, remark);
}

static void tailor_to_gpu(struct clue *clue, struct cause *cause)
{
	int sm = clue_sm(clue);
	const char *toolkits = sm ? toolkits_for(&(struct arch){ sm, "" }) : NULL;

	if (!toolkits)
		return;
	list_add(&cause->evidence,
	         str_fmt("the log is about sm_%d, which needs a build with %s", sm, toolkits));
	cause->fix = str_fmt("Install a build that has code for sm_%d%s, or compile it for that "
	                     "architecture with %s.",
	                     sm,
	                     arch_is_retired(sm, cuda_newest_release()->cuda)
	                             ? ", which may be an older release"
	                             : "",
	                     toolkits);
	cause_set_steps(cause, steps_for_framework(clue));
}

static void tailor_to_driver(struct clue *clue, struct cause *cause)
{
	const struct target *target = target_of(clue);

	if (!target->driver)
		return;
	list_add(&cause->evidence,
	         str_fmt("the log is about %s, which supports CUDA %s",
	                 driver_label(target->driver), version_label(target->driver->cuda)));
	cause->fix = str_fmt("Install a build for CUDA %s or earlier, or update the driver.",
	                     version_label(target->driver->cuda));
	cause_set_steps(cause, steps_for_framework(clue));
}

/* The CUDA of the log's PyTorch, by a tag such as +cu128; or unknown. */
static struct version torch_cuda(const struct clue *clue)
{
	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (str_eq(cuda_tag(release->cuda), str_after(clue_fact(clue, "torch"), "+")))
			return release->cuda;
	return (struct version){ 0 };
}

/* The extension's release for the PyTorch that is there, which stays. */
static void tailor_to_torch(struct clue *clue, struct cause *cause)
{
	const struct product *product = product_of(clue);
	const char *torch = clue_fact(clue, "torch");
	struct problem problem = problem_for(target_of(&(struct clue){ 0 }), NULL);

	if (!product || !product_leader(product) || !torch)
		return;
	problem_wish(&problem, product);
	problem_limit(&problem, product->leader,
	              str_fmt("==%s", version_label(version_parse(torch))), NULL);
	problem.cuda = version_text(torch_cuda(clue));
	cause_set_steps(cause, steps_for(&problem, "that keeps the PyTorch which the log names"));
}

/* The CUDA that the missing library is for, if possible the preferred one; or unknown. */
static struct version library_cuda(const struct clue *clue, struct version preferred)
{
	const char *soname = clue_fact(clue, "library");

	return soname && component_of(soname) && library_name_version(soname).count
	               ? component_cuda_for(component_of(soname), soname, preferred)
	               : (struct version){ 0 };
}

static void tailor_to_library(struct clue *clue, struct cause *cause)
{
	const char *soname = str_or(clue_fact(clue, "library"), "");
	const struct component *component = component_of(soname);
	int major = library_name_version(soname).part[0];
	struct version cuda = library_cuda(clue, (struct version){ { 12 }, 1 });
	const char *wheel = cuda.count ? component_wheel(component, cuda) : NULL;

	if (!wheel)
		return;
	cause->fix = str_fmt(
		"%s `pip install '%s%s'` brings it, into site-packages/%s, which then belongs on "
		"LD_LIBRARY_PATH.",
		str_eq(cause->id, "soname-major-mismatch")
			? "Install a build of the program for the CUDA and cuDNN that you have, or "
			  "add the library:"
			: "Put the library's folder on LD_LIBRARY_PATH. If you do not have it,",
		wheel, str_or(component->wheel_pin, str_fmt("==%d.*", major)),
		component_wheel_dir(component, cuda));
}

static const struct {
	const char *check, *ids;
	void (*tailor)(struct clue *clue, struct cause *cause);
} tailors[] = {
	{ "fit", "gpu-arch-unsupported", tailor_to_gpu },
	{ "fit", "driver-too-old", tailor_to_driver },
	{ "other-torch", "wrong-python-package", tailor_to_torch },
	{ "library", "lib-not-on-loader-path|soname-major-mismatch", tailor_to_library },
};

static void put_first(struct clue *clue, const char *id)
{
	struct cause_list causes = { 0 };

	if (!clue_cause(clue, id))
		return;
	list_add(&causes, clue_cause(clue, id));
	for_each (struct cause, cause, clue->causes)
		if (!str_eq(cause->id, id))
			list_add(&causes, cause);
	clue->causes = causes;
}

/* A PyTorch for CUDA is no build for the CPU, and its release tells more. */
static void weigh_causes(struct clue *clue)
{
	struct version cuda = torch_cuda(clue);

	if (version_differs(library_cuda(clue, cuda), cuda, 1))
		put_first(clue, "soname-major-mismatch");
	if (cuda.count && clue_wants(clue, "cpu-build") && clue_wants(clue, "fit"))
		put_first(clue, fit_driver_to_cuda(cuda, target_of(clue)) ? "driver-too-old"
		                                                          : "gpu-hidden");
}

static void tailor(struct clue *clue)
{
	weigh_causes(clue);

	struct cause *first = clue->causes.items[0];

	first->evidence = (struct strlist){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(tailors); i++)
		if (clue_wants(clue, tailors[i].check) && str_matches(first->id, tailors[i].ids))
			tailors[i].tailor(clue, first);
}

static bool can_be_tailored(const struct clue *clue)
{
	for (size_t i = 0; i < ARRAY_SIZE(tailors); i++)
		if (clue_wants(clue, tailors[i].check))
			return true;
	return false;
}

void clues_tailor(struct clue_list clues, struct clue_list settings)
{
	for_each (struct clue, clue, clues) {
		for_each (struct clue, setting, settings)
			clue->site_dir = str_or(clue->site_dir, setting->site_dir);
		if (can_be_tailored(clue))
			add_settings(clue, settings);
		tailor(clue);
	}
}

void explain_for_target(struct clue_list clues, const struct target *target)
{
	for_each (struct clue, clue, clues) {
		if (!can_be_tailored(clue))
			continue;
		if ((target->gpus_are_given || target->is_reported) && target_oldest_sm(target))
			clue_set_fact(clue, "capability",
			              str_fmt("sm_%d", target_oldest_sm(target)));
		if (target->driver_is_given && target->driver)
			clue_set_fact(clue, "driver", target->driver->version);
		if (target->is_reported && !str_eq(target->processor, processor_of(clue)))
			clue_set_fact(clue, "processor", target->processor);
		tailor(clue);
	}
}
