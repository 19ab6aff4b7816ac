#include "prove/import_trial.h"

#include "base/asset.h"
#include "base/child.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "diagnose/python/gpu_packages.h"
#include "diagnose/python/pin_faults.h"
#include "diagnose/python/python_rule.h"
#include "explain/explain.h"
#include "scan/gpu/devices.h"

enum {
	MAX_LINES_KEPT = 400,
	LINES_SHOWN = 5
};

/* The causes that a machine without a GPU gives for every program. */
#define DRIVER_ABSENT "libcuda-not-found|container-no-gpu|gpu-hidden"
#define ABOUT_A_GPU                                                                                \
	"* gpu*|* driver*|* cuda device*|* accelerator*|* cuda is not available*|*nvmlerror*"

struct batch_of_trials {
	const struct diagnosis *diagnosis;
	stage_listener *on_end;
	void *context;
};

struct listener {
	struct batch_of_trials *batch;
	struct import_trial *trial;
	struct strlist lines; /* the latest, and only the traceback once that has begun */
	bool is_imported;
};

struct strlist settings_for_python(struct machine *machine, const struct python *python)
{
	const char *bin = path_join(python->prefix, "bin");
	bool is_active = fs_is_among(machine, bin, env_dirs(machine, "PATH"));

	return STRLIST(
		"XLA_PYTHON_CLIENT_PREALLOCATE=false", "TF_FORCE_GPU_ALLOW_GROWTH=true",
		is_active ? NULL
			  : str_fmt("PATH=%s",
	                            strlist_join(STRLIST(bin, env_get(machine, "PATH")), ":")),
		python->conda_packages.count ? str_fmt("CONDA_PREFIX=%s", python->prefix) : NULL);
}

static struct strlist modules_of(const struct diagnosis *diagnosis, const struct package *package)
{
	const struct python *python = diagnosis_python(diagnosis);
	const char *known = extension_facts_of(package->name)->module;

	for_each (struct framework, framework, python->frameworks)
		if (framework->package == package)
			return STRLIST(framework->facts->module);
	if (package_is_component(package) || str_matches(package->name, "nvidia_cuda_*"))
		return (struct strlist){ 0 };
	return known && python_find_module(diagnosis->inventory->machine, python, known)
	               ? STRLIST(known)
	               : package_modules(diagnosis->inventory->machine, python, package);
}

struct import_trial_list import_trials_for(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);
	struct import_trial_list trials = { 0 };
	struct map seen = { 0 };

	if (!python->executable || !version_matches(python->version, ">=3.6"))
		return trials;
	for_each (struct package, package, gpu_packages_and_users(diagnosis))
		for_each (const char, module, modules_of(diagnosis, package))
			if (map_first_visit(&seen, module))
				list_add(&trials,
				         MAKE(struct import_trial, package, .module = module));
	return trials;
}

static struct strlist last_lines(struct strlist lines, size_t count)
{
	return lines.count > count ? strlist_from(lines.items + lines.count - count, count) : lines;
}

static void read_line(const char *line, void *context)
{
	struct listener *listener = context;
	struct import_trial *trial = listener->trial;

	if (!str_starts(line, "cudacfg ") && line[strspn(line, " ^~")])
		list_add(&listener->lines, line);
	if (listener->lines.count > 2 * (size_t)MAX_LINES_KEPT)
		listener->lines = last_lines(listener->lines, MAX_LINES_KEPT);
	if (str_starts(line, "cudacfg raised"))
		listener->lines = (struct strlist){ 0 };
	listener->is_imported |= str_starts(line, "cudacfg imported");
	strlist_add(&trial->mapped, str_skip(line, "cudacfg mapped "));
	strlist_add(&trial->files, str_skip(line, "cudacfg frame "));
	trial->missing = str_or(str_skip(line, "cudacfg missing "), trial->missing);
	trial->provider = str_or(str_skip(line, "cudacfg provider "), trial->provider);
	trial->stage.detail = str_or(str_skip(line, "cudacfg failed "), trial->stage.detail);
}

/* Each package has its own wording, so without a GPU any complaint about one counts. */
static bool lacks_only_driver(const struct inventory *inventory, const struct import_trial *trial)
{
	if (gpus_with(inventory->gpus, GPU_VISIBLE).count || trial->missing || trial->provider)
		return false;

	struct clue_list clues = explain_output(trial->traceback);

	if (!clues.count)
		return str_matches(str_lower(trial->stage.detail), ABOUT_A_GPU);
	for_each (struct cause, cause, clues.items[0]->causes)
		if (str_matches(cause->id, DRIVER_ABSENT))
			return true;
	return false;
}

/* Flax brings a package that needs TensorFlow. If anybody imports that, their own import fails. */
static bool lacks_only_option(const struct diagnosis *diagnosis, const struct import_trial *trial)
{
	struct map gpu = gpu_packages(diagnosis);

	return trial->missing && !trial->provider && !map_get(&gpu, trial->package->name) &&
	       is_only_brought(diagnosis, trial->package) &&
	       !requirements_unmet(diagnosis_python_inventory(diagnosis), trial->package).count;
}

static void settle(const struct listener *listener, const struct child_result *result)
{
	struct import_trial *trial = listener->trial;
	struct stage *stage = &trial->stage;

	if (listener->is_imported) {
		stage->status = STAGE_PASSED;
		stage->detail = package_label(trial->package);
		return;
	}
	trial->traceback = strlist_join(listener->lines, "\n");
	stage->detail = str_or(stage->detail, str_fmt("Python %s", child_end_text(result)));
	if (lacks_only_driver(listener->batch->diagnosis->inventory, trial)) {
		stage->detail = str_fmt("it needs a GPU and its driver (%s)", stage->detail);
		return;
	}
	if (lacks_only_option(listener->batch->diagnosis, trial)) {
		stage->detail = str_fmt(
			"it came with another package, and does not ask for the %s that it imports",
			trial->missing);
		return;
	}
	stage->status = result->end == CHILD_TIMED_OUT ? STAGE_INCONCLUSIVE : STAGE_FAILED;
	stage->output = last_lines(listener->lines, LINES_SHOWN);
}

static void end_trial(const struct child_result *result, void *context)
{
	const struct listener *listener = context;
	struct batch_of_trials *batch = listener->batch;

	settle(listener, result);
	if (batch->on_end && !interrupt_pending())
		batch->on_end(&listener->trial->stage, batch->context);
}

/* Without -B: compiling a framework's source again in each process would take minutes. */
void import_trials_run(struct import_trial_list trials, const struct diagnosis *diagnosis,
                       int seconds, stage_listener *on_end, void *context)
{
	const char *python = diagnosis_python(diagnosis)->executable;
	struct batch_of_trials batch = { diagnosis, on_end, context };
	struct child_list children = { 0 };

	for_each (struct import_trial, trial, trials) {
		const char *statement = str_fmt("import %s", trial->module);
		struct strlist settings = settings_for_python(diagnosis->inventory->machine,
		                                              diagnosis_python(diagnosis));

		strlist_add_all(&settings, trial->settings);
		trial->stage = (struct stage){ trial->module,
			                       .commands = STRLIST(shell_printable(shell_join(
						       STRLIST(python, "-c", statement)))) };
		list_add(&children, MAKE(struct child,
		                         STRLIST(python, "-c", asset_text("templates/import.py"),
		                                 trial->module),
		                         .settings = settings, .seconds = seconds,
		                         .on_line = read_line, .forgets_lines = true,
		                         .context = MAKE(struct listener, &batch, .trial = trial)));
	}
	child_run_all(children, end_trial);
}
