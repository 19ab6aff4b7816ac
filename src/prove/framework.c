/* Running templates/framework.py in a framework's own Python, and judging what it reports. */
#include "prove/attempt.h"

#include "base/asset.h"
#include "base/path.h"
#include "remedy/blame.h"
#include "scan/gpus.h"

struct run {
	struct attempt *attempt;
	struct strlist mapped;
	struct map said; /* the first word of one of the script's lines -> the rest */
	struct strbuf other_output;
	struct child_result result;
};

static void read_line(const char *line, void *context)
{
	struct run *run = context;
	const char *own = str_skip(line, "cudacfg ");
	const char *rest = str_or(str_after(own, " "), "");

	if (!own)
		strbuf_addf(&run->other_output, "%s\n", line);
	else if (!str_starts(own, "mapped "))
		map_put(&run->said, str_ndup(own, strcspn(own, " ")), str_dup(rest));
	else if (is_cuda_library(rest) && !is_library_of(rest, "libcuda"))
		strlist_add_new(&run->mapped, rest);
}

static const char *said(const struct run *run, const char *word)
{
	return map_get(&run->said, word);
}

/* Both JAX and TensorFlow would otherwise take most of each GPU's memory from other people. */
static void start_python(struct run *run)
{
	const struct consumer *consumer = run->attempt->plan->consumer;
	const struct proof_options *options = run->attempt->options;
	struct child child = {
		.argv = STRLIST(consumer->python->executable, "-B", "-c",
		                asset_text("templates/framework.py"), consumer->name,
		                options->no_gpu
		                        ? "import"
		                        : str_fmt("%d", options->device < 0 ? 0 : options->device)),
		.settings = STRLIST("XLA_PYTHON_CLIENT_PREALLOCATE=false",
		                    "TF_FORCE_GPU_ALLOW_GROWTH=true"),
		.seconds = options->seconds,
		.on_line = read_line,
		.context = run,
	};

	strlist_add_all(&child.settings, attempt_settings(run->attempt));
	run->result = child_run(&child);
}

/* The replay's file of the same library as a mapped one, or NULL. */
static const char *predicted_for(const struct run *run, const char *path)
{
	const struct plan *plan = run->attempt->plan;
	const char *other = NULL;

	for (size_t i = 0; plan->consumer->process && i < plan->consumer->process->loads.count;
	     i++) {
		const char *real = fs_real(plan->inventory->machine,
		                           plan->consumer->process->loads.items[i]->lookup.path);

		if (str_eq(real, path))
			return real;
		if (real && str_eq(library_stem(path_name(real)), library_stem(path_name(path))) &&
		    !version_differs(library_name_version(real), library_name_version(path), 1))
			other = real;
	}
	return other;
}

static void report_surprise(struct run *run, const char *path, const char *predicted)
{
	const struct plan *plan = run->attempt->plan;
	bool is_other_cudnn = is_library_of(path, "libcudnn") &&
	                      !cudnn_is_same_build(inventory_cudnn_of(plan->inventory, path),
	                                           inventory_cudnn_of(plan->inventory, predicted));
	struct finding *finding = finding_add(&run->attempt->proof->findings, "lib-shadowed",
	                                      is_other_cudnn ? SEVERITY_ERROR : SEVERITY_WARNING,
	                                      "%s loaded a different %s than cudacfg predicted",
	                                      plan->label, component_of(path)->name);

	finding_show(finding, "mapped: %s", describe_file(plan->inventory, path));
	finding_show(finding, "predicted: %s", describe_file(plan->inventory, predicted));
	finding->cause = path_dir(path);
	finding->steps = STEPS(step_advise("find what loads that file first: a .pth file, "
	                                   "sitecustomize.py or another package"));
}

static void judge_mapped_files(struct run *run)
{
	struct finding_list *findings = &run->attempt->proof->findings;
	size_t known = findings->count;
	size_t foreseen = 0;
	bool fails = false;

	for_each (const char, path, run->mapped) {
		const char *predicted = predicted_for(run, path);

		foreseen += str_eq(predicted, path);
		if (predicted && !str_eq(predicted, path))
			report_surprise(run, path, predicted);
	}
	for (size_t i = known; i < findings->count; i++)
		fails |= findings->items[i]->severity == SEVERITY_ERROR;
	attempt_end_part(run->attempt, "import", fails ? STAGE_FAILED : STAGE_PASSED,
	                 str_fmt("of the %zu CUDA libraries that it mapped, %zu are the predicted "
	                         "files, %zu are others, and %zu had no prediction",
	                         run->mapped.count, foreseen, findings->count - known,
	                         run->mapped.count - foreseen - (findings->count - known)),
	                 "");
	strlist_add_all_new(&run->attempt->proof->loaded, run->mapped);
}

static void fail_part(struct run *run, const char *name, const char *detail, bool used_gpu)
{
	const char *output = strbuf_text(&run->other_output);

	attempt_explain(run->attempt, detail, output, used_gpu);
	attempt_end_part(run->attempt, name, STAGE_FAILED, detail, output);
}

/* The framework has seen no GPU. The probe, or else the machine's files, tell whether there is one.
 */
static void judge_cpu_run(struct run *run, const char *detail)
{
	struct attempt *attempt = run->attempt;
	struct proof *proof = attempt->proof;

	if (proof->devices.count || gpus_with(attempt->plan->inventory->gpus, GPU_VISIBLE).count) {
		fail_part(run, "compute", str_fmt("it does not see this machine's GPU; %s", detail),
		          true);
		return;
	}

	const char *fault = proof->is_unproved || proof_failed_stage(proof)
	                            ? NULL
	                            : attempt_blame_absence(attempt, detail);

	attempt_end_part(attempt, "compute", fault ? STAGE_FAILED : STAGE_NOT_RUN,
	                 str_or(fault, str_fmt("no GPU; %s", detail)), "");
}

static void judge_convolution(struct run *run)
{
	struct attempt *attempt = run->attempt;

	if (attempt->options->no_gpu)
		attempt_end_part(attempt, "compute", STAGE_NOT_RUN, "--no-gpu was given", "");
	else if (said(run, "gpu"))
		attempt_end_part(attempt, "compute", STAGE_PASSED, said(run, "gpu"), "");
	else if (said(run, "cpu"))
		judge_cpu_run(run, said(run, "cpu"));
	else if (said(run, "not-run"))
		attempt_end_part(attempt, "compute", STAGE_NOT_RUN, said(run, "not-run"), "");
	else if (said(run, "inconclusive"))
		attempt_end_part(attempt, "compute", STAGE_INCONCLUSIVE, said(run, "inconclusive"),
		                 strbuf_text(&run->other_output));
	else
		fail_part(run, "compute",
		          str_or(said(run, "failed"),
		                 str_fmt("Python %s", child_end_text(&run->result))),
		          true);
}

static void run_framework(struct attempt *attempt)
{
	struct run run = { .attempt = attempt };

	if (!attempt->plan->consumer->python->executable) {
		attempt_end_part(attempt, "import", STAGE_NOT_RUN,
		                 "the environment has no python to run", "");
		return;
	}
	start_python(&run);
	if (!said(&run, "imported")) {
		fail_part(&run, "import",
		          str_or(said(&run, "failed"),
		                 str_fmt("Python %s", child_end_text(&run.result))),
		          false);
		attempt_end_part(attempt, "compute", STAGE_NOT_RUN, "the import failed", "");
		return;
	}
	judge_mapped_files(&run);
	judge_convolution(&run);
}

void attempt_framework(struct attempt *attempt)
{
	struct proof *proof = attempt->proof;

	run_framework(attempt);
	/* Without a probe of cuDNN, only the framework's own convolution makes a pass. */
	if (!attempt->options->no_gpu && !proof->devices.count &&
	    proof->parts.items[proof->parts.count - 1]->status != STAGE_PASSED)
		proof->is_unproved = true;
}
