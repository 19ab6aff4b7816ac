/* Running templates/framework.py in a framework's own Python, and judging what it reports. */
#include "prove/attempt.h"

#include "base/asset.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "prove/import_trial.h"
#include "remedy/blame.h"
#include "scan/gpu/devices.h"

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
		map_put(&run->said, str_until(own, " "), str_dup(rest));
	else if (is_cuda_library(rest) && !is_library_of(rest, "libcuda"))
		strlist_add_new(&run->mapped, rest);
}

static const char *said(const struct run *run, const char *word)
{
	return map_get(&run->said, word);
}

/* The mask that hides the GPUs which the plan leaves out, or NULL. */
static const char *planned_mask(const struct attempt *attempt)
{
	const char *mask = NULL;

	for_each (const char, setting, attempt_settings(attempt))
		mask = str_or(str_skip(setting, GPU_MASK "="), mask);
	return mask;
}

/* CUDA numbers the GPUs by their place in the mask, if there is one. */
static const char *mask_for_only(const struct attempt *attempt, int index)
{
	const char *mask = str_or(planned_mask(attempt),
	                          env_get_raw(attempt->plan->inventory->machine, GPU_MASK));
	struct strlist entries = strlist_split(mask, ", ");

	if (!mask)
		return str_fmt(GPU_MASK "=%d", index);
	return str_fmt(GPU_MASK "=%s", (size_t)index < entries.count ? entries.items[index] : "");
}

/*
 * Each GPU gets a process that sees no other, since JAX and TensorFlow start every GPU and fail
 * if one is busy.
 */
static struct run *start_python(struct attempt *attempt, const struct device_result *device,
                                const char *job)
{
	const struct consumer *consumer = attempt->plan->consumer;
	struct run *run = MAKE(struct run, .attempt = attempt);
	struct child child = {
		.argv = STRLIST(consumer->python->executable, "-B", "-c",
		                asset_text("templates/framework.py"), consumer->name, job),
		.settings =
			settings_for_python(attempt->plan->inventory->machine, consumer->python),
		.seconds = attempt->options->seconds,
		.on_line = read_line,
		.context = run,
	};

	/* Of two settings of the mask, the later wins. */
	strlist_add_all(&child.settings, attempt_settings(attempt));
	strlist_add(&child.settings, device ? mask_for_only(attempt, device->index) : NULL);
	run->result = child_run(&child);
	return run;
}

/* The replay's file of the same library as a mapped one, or NULL. */
static const char *predicted_for(const struct plan *plan, const char *path)
{
	const char *other = NULL;

	if (!plan->consumer->process)
		return NULL;
	for_each (struct load, load, plan->consumer->process->loads) {
		const char *real = fs_real(plan->inventory->machine, load->lookup.path);

		if (str_eq(real, path))
			return real;
		if (real && str_eq(library_stem(path_name(real)), library_stem(path_name(path))) &&
		    !version_differs(library_name_version(real), library_name_version(path), 1))
			other = real;
	}
	return other;
}

static void report_surprise(struct finding_list *findings, const struct plan *plan,
                            const char *path, const char *predicted)
{
	bool is_other_cudnn = is_library_of(path, "libcudnn") &&
	                      !cudnn_is_same_build(inventory_cudnn_of(plan->inventory, path),
	                                           inventory_cudnn_of(plan->inventory, predicted));
	struct finding *finding = finding_add(findings, "lib-shadowed",
	                                      is_other_cudnn ? SEVERITY_ERROR : SEVERITY_WARNING,
	                                      "%s loaded a different %s than cudacfg predicted",
	                                      plan->label, component_of(path)->name);

	finding_show(finding, "mapped: %s", describe_file(plan->inventory, path));
	finding_show(finding, "predicted: %s", describe_file(plan->inventory, predicted));
	finding->fault = (struct fault){ FAULT_IN_PATH, path_dir(path) };
	finding->steps = STEPS(step_advise("find what loads that file first: a .pth file, "
	                                   "sitecustomize.py or another package"));
}

static void judge_mapped_files(struct attempt *attempt, struct strlist mapped)
{
	struct finding_list surprises = { 0 };
	size_t foreseen = 0;

	for_each (const char, path, mapped) {
		const char *predicted = predicted_for(attempt->plan, path);

		if (str_eq(predicted, path))
			foreseen++;
		else if (predicted)
			report_surprise(&surprises, attempt->plan, path, predicted);
	}
	findings_add_all(&attempt->proof->findings, surprises);
	strlist_add_all_new(&attempt->proof->loaded, mapped);
	attempt_end_stage(
		attempt, findings_reach(surprises, SEVERITY_ERROR) ? STAGE_FAILED : STAGE_PASSED,
		str_fmt("CUDA libraries loaded: %zu as predicted, %zu different, %zu not predicted",
	                foreseen, surprises.count, mapped.count - foreseen - surprises.count));
}

static struct outcome outcome_of(const struct run *run)
{
	static const struct {
		const char *word;
		enum stage_status status;
	} words[] = { { "gpu", STAGE_PASSED },
		      { "not-run", STAGE_NOT_RUN },
		      { "inconclusive", STAGE_INCONCLUSIVE },
		      { "failed", STAGE_FAILED } };
	struct outcome outcome = { .status = STAGE_FAILED,
		                   .detail = str_fmt("Python %s", child_end_text(&run->result)),
		                   .output = strbuf_text(&run->other_output) };

	if (said(run, "cpu"))
		outcome.detail =
			str_fmt("it does not see this machine's GPU; %s", said(run, "cpu"));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (said(run, words[i].word)) {
			outcome.status = words[i].status;
			outcome.detail = said(run, words[i].word);
		}
	}
	return outcome;
}

/* The framework has seen no GPU, and has run on the CPU. */
static void judge_cpu_run(struct attempt *attempt, const char *on_cpu)
{
	const char *fault = attempt->proof->is_unproved || proof_failed_stage(attempt->proof)
	                            ? NULL
	                            : attempt_blame_absence(attempt, on_cpu);

	attempt_end_stage(attempt, fault ? STAGE_FAILED : STAGE_NOT_RUN,
	                  str_or(fault, str_fmt("no GPU; %s", on_cpu)));
}

/* The GPUs that passed the probe. Without a probe, the machine's files tell which there are. */
static struct device_list devices_to_try(struct attempt *attempt)
{
	struct device_list *devices = &attempt->proof->devices;
	struct gpu_list visible = gpus_with(attempt->plan->inventory->gpus, GPU_VISIBLE);
	struct strlist kept = strlist_split(planned_mask(attempt), ",");

	if (devices->count || attempt->options->no_gpu)
		return devices_passed(*devices);
	for (size_t i = 0; i < (kept.count ? kept.count : visible.count); i++) {
		struct device_result *device =
			MAKE(struct device_result, .index = (int)i,
		             .name = kept.count ? NULL : visible.items[i]->name);

		if (attempt->options->device < 0 || attempt->options->device == device->index)
			list_add(devices, device);
	}
	return *devices;
}

static void judge_each_gpu(const struct run *first, struct device_list devices)
{
	struct tally tally = { 0 };

	for (size_t i = 0; i < devices.count && !interrupt_pending(); i++)
		tally_add(&tally, devices.items[i],
		          outcome_of(i ? start_python(first->attempt, devices.items[i], "compute")
		                       : first));
	attempt_conclude_gpus(first->attempt, &tally);
}

static void run_framework(struct attempt *attempt)
{
	struct device_list devices = devices_to_try(attempt);
	struct device_result named = { .index = attempt->options->device };
	const struct device_result *first = devices.count     ? devices.items[0]
	                                    : named.index < 0 ? NULL
	                                                      : &named;
	bool only_imports = attempt->options->no_gpu || (!first && attempt->proof->devices.count);
	struct run *run = start_python(attempt, first, only_imports ? "import" : "compute");

	if (said(run, "imported"))
		judge_mapped_files(attempt, run->mapped);
	else
		attempt_conclude(attempt, outcome_of(run), false);
	attempt_begin_part(attempt, "compute");
	if (!said(run, "imported"))
		attempt_end_stage(attempt, STAGE_NOT_RUN, "the import failed");
	else if (attempt->options->no_gpu)
		attempt_end_stage(attempt, STAGE_NOT_RUN, "--no-gpu was given");
	else if (devices.count)
		judge_each_gpu(run, devices);
	else if (attempt->proof->devices.count)
		attempt_end_stage(attempt, STAGE_NOT_RUN, "no GPU passed the run stage");
	else if (said(run, "cpu"))
		judge_cpu_run(attempt, said(run, "cpu"));
	else
		attempt_conclude(attempt, outcome_of(run), true);
}

/* One kernel shows that the compilers work, so one GPU is enough. */
static void try_jit(struct attempt *attempt)
{
	struct device_list devices = devices_passed(attempt->proof->devices);

	attempt_begin_part(attempt, "jit");
	attempt_conclude(
		attempt,
		outcome_of(start_python(attempt, devices.count ? devices.items[0] : NULL, "jit")),
		true);
}

void attempt_framework(struct attempt *attempt)
{
	struct proof *proof = attempt->proof;

	attempt_begin_part(attempt, "import");
	if (attempt->plan->consumer->python->executable)
		run_framework(attempt);
	else
		attempt_end_stage(attempt, STAGE_INCONCLUSIVE,
		                  "the environment has no python to run");
	/* Without a probe of cuDNN, only the framework's own convolution makes a pass. */
	if (!attempt->options->no_gpu && proof->stages[STAGE_RUN].status != STAGE_PASSED &&
	    attempt->part->status != STAGE_PASSED)
		proof->is_unproved = true;
	if (attempt->part->status == STAGE_PASSED &&
	    attempt->plan->consumer->framework->facts->has_jit)
		try_jit(attempt);
}
