/* Running the probe on each GPU, and reading the lines that templates/probe.c prints. */
#include "prove/attempt.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "prove/direct.h"

enum {
	EXIT_NO_GPU = 77
};

struct execution {
	struct attempt *attempt;
	struct map numbers; /* "cudnn-header" and the like */
	const char *failure;
	const char *no_gpu;
	int only_device;              /* or -1 */
	struct device_result *device; /* that is being run on */
	struct tally *tally;
	struct strbuf other_output;
	bool ran;
};

static void end_device(struct execution *execution, struct outcome outcome)
{
	tally_add(execution->tally, execution->device, outcome);
	list_add(&execution->attempt->proof->devices, execution->device);
	execution->device = NULL;
}

static void read_device_line(struct execution *execution, const char *word, const char *rest)
{
	struct device_result *device = execution->device;
	char *end;

	if (str_eq(word, "device")) {
		int index = (int)strtol(rest, &end, 10);

		execution->device =
			MAKE(struct device_result, .index = index, .name = str_trim(end));
	} else if (device) {
		device->is_measured = true;
		device->largest_error = strtod(rest, &end);
		device->milliseconds = strtod(end, NULL);
		end_device(execution,
		           (struct outcome){ .status = STAGE_PASSED,
		                             .detail = str_fmt("largest error %.2g, %.0f ms",
		                                               device->largest_error,
		                                               device->milliseconds) });
	}
}

static void read_line(const char *line, void *context)
{
	struct execution *execution = context;
	const char *word = str_until(line, " ");
	const char *rest = str_or(str_after(line, " "), "");

	if (str_eq(word, "mapped") && is_cuda_library(rest))
		strlist_add_new(&execution->attempt->proof->loaded, rest);
	else if (str_matches(word, "cudnn-*|cuda-*|devices|free-mib"))
		map_put(&execution->numbers, word, str_dup(rest));
	else if (str_eq(line, "loaded") && execution->attempt->current == STAGE_LOAD)
		attempt_judge_load(execution->attempt, &execution->numbers);
	else if (str_matches(word, "device|result"))
		read_device_line(execution, word, rest);
	else if (str_eq(word, "failed"))
		execution->failure = rest;
	else if (str_eq(word, "no-gpu"))
		execution->no_gpu = rest;
	else if (str_eq(line, "ran"))
		execution->ran = true;
	else if (!str_matches(word, "mapped|loaded"))
		strbuf_addf(&execution->other_output, "%s\n", line);
}

static const char *probe_mode(const struct attempt *attempt)
{
	if (attempt->plan->is_jit_only)
		return "versions";
	return attempt->options->no_gpu ? "load" : "run";
}

static int probe_directly(void *context)
{
	const struct execution *execution = context;
	const struct plan *plan = execution->attempt->plan;

	return direct_probe(plan->libraries, plan->rpath, probe_mode(execution->attempt),
	                    execution->only_device);
}

static struct outcome failure_of(const struct execution *execution,
                                 const struct child_result *result)
{
	return (struct outcome){
		STAGE_FAILED,
		str_or(execution->failure, str_fmt("the probe %s", child_end_text(result))),
		strbuf_text(&execution->other_output), map_get(&execution->numbers, "free-mib")
	};
}

static void fail_execution(struct execution *execution, const struct child_result *result)
{
	struct attempt *attempt = execution->attempt;

	if (attempt->current == STAGE_RUN)
		attempt_add_driver_faults(attempt);
	if (attempt->proof->loaded.count)
		attempt_check_mapped(attempt);
	attempt_conclude(attempt, failure_of(execution, result), attempt->current == STAGE_RUN);
}

static struct strlist probe_command(const struct execution *execution)
{
	if (execution->attempt->plan->why_not_compiled)
		return (struct strlist){ 0 };
	return STRLIST(path_join(execution->attempt->dir, "probe"), probe_mode(execution->attempt),
	               execution->only_device < 0 ? NULL : str_fmt("%d", execution->only_device));
}

static struct child_result start_probe(struct execution *execution)
{
	struct child child = { .argv = probe_command(execution),
		               .settings = attempt_settings(execution->attempt),
		               .seconds = execution->attempt->options->seconds,
		               .on_line = read_line,
		               .context = execution };

	if (!child.argv.count)
		child.function = probe_directly;
	return child_run(&child);
}

/* A failure ends the probe's process, so each later GPU gets a new one. */
static void run_later_devices(const struct execution *first, int from)
{
	struct device_list *devices = &first->attempt->proof->devices;
	int count = str_to_int(map_get(&first->numbers, "devices"));

	for (int index = from; index < count && !interrupt_pending(); index++) {
		struct execution next = { first->attempt, .only_device = index,
			                  .tally = first->tally };
		size_t known = devices->count;
		struct child_result result = start_probe(&next);

		if (devices->count > known)
			continue;
		if (!next.device)
			next.device = MAKE(struct device_result, .index = index);
		end_device(&next, failure_of(&next, &result));
	}
}

static void judge_run(struct execution *execution, const struct child_result *result)
{
	struct attempt *attempt = execution->attempt;

	if (execution->device) {
		int next = execution->device->index + 1;

		end_device(execution, failure_of(execution, result));
		if (execution->only_device < 0)
			run_later_devices(execution, next);
	}

	const char *stray = attempt_check_mapped(attempt);

	if (stray && execution->tally->worst.status != STAGE_FAILED) {
		for_each (struct device_result, device, devices_passed(attempt->proof->devices))
			tally_add(&(struct tally){ 0 }, device,
			          (struct outcome){ .status = STAGE_FAILED, .detail = stray });
		attempt_end_stage(attempt, STAGE_FAILED, stray);
	} else {
		attempt_conclude_gpus(attempt, execution->tally);
	}
}

static void judge_load_only(struct attempt *attempt)
{
	attempt->proof->is_unproved = !attempt->options->no_gpu;
	attempt_end_stage(attempt, STAGE_NOT_RUN,
	                  attempt->options->no_gpu ? "--no-gpu was given"
	                                           : "this cuDNN is JIT-only, and lacks the "
	                                             "convolutions that frameworks call");
}

void attempt_execute(struct attempt *attempt)
{
	struct tally tally = { 0 };
	struct execution execution = { attempt, .only_device = attempt->options->device,
		                       .tally = &tally };
	struct strlist command = probe_command(&execution);

	for (int stage = STAGE_LOAD; stage <= STAGE_RUN; stage++)
		attempt->proof->stages[stage].commands =
			STRLIST(command.count ? shell_printable(shell_join(command)) : NULL);

	struct child_result result = start_probe(&execution);
	bool finished = child_succeeded(&result) && attempt->current == STAGE_RUN;
	const char *refusal = refusal_without_gpu(attempt->plan->inventory, execution.failure);

	if (proof_failed_stage(attempt->proof))
		return;
	if (finished && !str_eq(probe_mode(attempt), "run"))
		judge_load_only(attempt);
	else if (execution.device || (finished && execution.ran && tally.lines.count))
		judge_run(&execution, &result);
	else if (result.end == CHILD_EXITED && result.code == EXIT_NO_GPU && execution.no_gpu)
		attempt_judge_absence(attempt, execution.no_gpu);
	else if (refusal)
		attempt_judge_absence(attempt, refusal);
	else
		fail_execution(&execution, &result);
}
