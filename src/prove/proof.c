#include "prove/attempt.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/atomic.h"
#include "base/bounds.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "explain/explain.h"
#include "host/scratch.h"
#include "remedy/fold.h"

#define REPRODUCER_MARK "#!/bin/sh\n# Builds and runs cudacfg's probe"

enum {
	BUILD_SECONDS = 600,
	MAX_RELEVANT_LINES = 12
};

const char *stage_status_name(enum stage_status status)
{
	static const char *const names[] = { "not-run", "passed", "failed", "inconclusive",
		                             "busy" };

	return names[status];
}

struct proof proof_not_run(const char *label, const char *reason)
{
	static const char *const names[] = { "compile", "link", "load", "run" };
	struct proof proof = { .label = label };

	for (int i = 0; i < STAGE_COUNT; i++)
		proof.stages[i] = (struct stage){ .name = names[i], .detail = reason };
	return proof;
}

const struct stage *proof_stage_with(const struct proof *proof, enum stage_status status)
{
	for (int i = 0; i < STAGE_COUNT; i++)
		if (proof->stages[i].status == status)
			return &proof->stages[i];
	for_each (struct stage, part, proof->parts)
		if (part->status == status)
			return part;
	return NULL;
}

const struct stage *proof_failed_stage(const struct proof *proof)
{
	return proof_stage_with(proof, STAGE_FAILED);
}

static struct stage *current_stage(const struct attempt *attempt)
{
	return attempt->part ? attempt->part : &attempt->proof->stages[attempt->current];
}

void attempt_begin_part(struct attempt *attempt, const char *name)
{
	attempt->part = MAKE(struct stage, .name = name);
	list_add(&attempt->proof->parts, attempt->part);
}

void attempt_end_stage(struct attempt *attempt, enum stage_status status, const char *detail)
{
	struct stage *stage = current_stage(attempt);

	stage->status = status;
	stage->detail = detail;
	if (!attempt->part)
		attempt->current++;
	if (attempt->options->on_stage && !interrupt_pending())
		attempt->options->on_stage(stage);
}

static struct strlist relevant_lines(const char *output)
{
	struct strlist lines = strlist_split(output, "\r\n");
	struct strlist errors = { 0 };

	for_each (const char, line, lines)
		if (str_matches(str_lower(line), "*error*|*fatal*|*undefined*|*cannot*"))
			list_add(&errors, line);
	if (errors.count && lines.count > MAX_RELEVANT_LINES)
		lines = errors;
	return strlist_from(lines.items,
	                    lines.count < MAX_RELEVANT_LINES ? lines.count : MAX_RELEVANT_LINES);
}

/* Keeps the output of an error. A failure gets a finding, unless an error explains it already. */
static void explain_outcome(struct attempt *attempt, struct outcome outcome, bool used_gpu)
{
	struct finding_list *findings = &attempt->proof->findings;
	struct finding_list explained = { 0 };

	if (outcome.status >= STAGE_FAILED)
		current_stage(attempt)->output = relevant_lines(outcome.output);
	if (outcome.status != STAGE_FAILED)
		return;
	if (used_gpu && !findings_reach(*findings, SEVERITY_ERROR))
		findings_add_all(findings, attempt->plan->suspicions);
	if (findings_reach(*findings, SEVERITY_ERROR))
		return;
	explain_as_finding(attempt->plan->inventory,
	                   str_fmt("%s\n%s", outcome.detail, outcome.output), &explained);
	/* The probe's workload is sound, so no message can blame the program. */
	for_each (struct finding, finding, explained)
		if (!str_eq(finding->id, "not-setup"))
			list_add(findings, finding);
}

void attempt_conclude(struct attempt *attempt, struct outcome outcome, bool used_gpu)
{
	explain_outcome(attempt, outcome, used_gpu);
	attempt_end_stage(attempt, outcome.status, outcome.detail);
}

void attempt_conclude_gpus(struct attempt *attempt, const struct tally *tally)
{
	enum stage_status worst = tally->worst.status;

	current_stage(attempt)->per_gpu = tally->lines;
	explain_outcome(attempt, tally->worst, true);
	attempt_end_stage(attempt, worst == STAGE_BUSY ? STAGE_INCONCLUSIVE : worst,
	                  strlist_join(tally->lines, "; "));
}

struct strlist attempt_settings(const struct attempt *attempt)
{
	/* --device counts the GPUs as the user's environment does. */
	return attempt->options->device < 0 ? attempt->plan->gpu_mask : (struct strlist){ 0 };
}

LIST_OF(command_list, struct strlist);

static void add_command(struct command_list *commands, struct strlist start, struct strlist middle,
                        struct strlist end)
{
	struct strlist *command = NEW(struct strlist);

	strlist_add_all(command, start);
	strlist_add_all(command, middle);
	strlist_add_all(command, end);
	list_add(commands, command);
}

static struct command_list commands_for(const struct plan *plan, enum stage_name stage,
                                        const char *dir)
{
	const char *probe = path_join(dir, "probe.o");
	const char *kernel = plan->nvcc ? path_join(dir, "kernel.o") : NULL;
	struct command_list commands = { 0 };

	if (stage == STAGE_LINK) {
		struct strlist rest = STRLIST("-o", path_join(dir, "probe"), probe, kernel);

		strlist_add_all(&rest, plan->libs);
		add_command(&commands, plan->compiler, rest,
		            STRLIST(kernel ? "-lstdc++" : NULL, "-lm"));
		return commands;
	}
	add_command(&commands, plan->compiler, plan->cflags,
	            STRLIST(plan->with_cublas ? "-DPROBE_CUBLAS" : NULL,
	                    kernel ? "-DPROBE_KERNEL" : NULL, "-c", path_join(dir, "probe.c"), "-o",
	                    probe));
	/* Optimised, because glibc's inline functions clash with nvcc only then. */
	if (kernel)
		add_command(&commands, STRLIST(plan->nvcc), plan->nvcc_flags,
		            STRLIST("-O2", "-c", path_join(dir, "kernel.cu"), "-o", kernel));
	return commands;
}

static void note_failure(const struct child_result *result, void *has_failed)
{
	if (has_failed)
		*(bool *)has_failed = !child_succeeded(result);
}

/* Only the earliest command's failure is reported, so one of the first command ends the others. */
static const struct child_result *run_side_by_side(struct command_list commands, const char *dir)
{
	struct child_list children = { 0 };
	bool *first_has_failed = NEW(bool);

	for_each (struct strlist, argv, commands)
		list_add(&children, MAKE(struct child, .argv = *argv,
		                         .settings = STRLIST(str_fmt("TMPDIR=%s", dir), "LC_ALL=C"),
		                         .seconds = BUILD_SECONDS, .should_stop = first_has_failed,
		                         .context = children.count ? NULL : first_has_failed));
	return child_run_all(children, note_failure);
}

static bool build_stage(struct attempt *attempt, const char *detail)
{
	struct command_list commands = commands_for(attempt->plan, attempt->current, attempt->dir);
	const struct child_result *results = run_side_by_side(commands, attempt->dir);

	for_each (struct strlist, argv, commands) {
		const struct child_result *result = results++;
		const char *end =
			str_fmt("%s %s", path_name(argv->items[0]), child_end_text(result));

		list_add(&current_stage(attempt)->commands, shell_printable(shell_join(*argv)));
		if (!child_succeeded(result)) {
			attempt_conclude(
				attempt,
				(struct outcome){ STAGE_FAILED, end, result->output, NULL }, false);
			return false;
		}
	}
	attempt_end_stage(attempt, STAGE_PASSED, detail);
	return true;
}

static const char *compile_detail(const struct plan *plan)
{
	const char *probe =
		str_fmt("the convolution%s with %s", plan->with_cublas ? " and matrix product" : "",
	                path_name(plan->compiler.items[0]));

	return plan->nvcc ? str_fmt("%s, a kernel with nvcc", probe)
	                  : str_fmt("%s; no kernel, since there is no usable nvcc", probe);
}

static void run_stages(struct attempt *attempt)
{
	const struct plan *plan = attempt->plan;
	struct finding_list known = findings_settle(plan->findings);

	if (plan->why_not_compiled) {
		attempt_end_stage(attempt, STAGE_NOT_RUN, plan->why_not_compiled);
		attempt_end_stage(attempt, STAGE_NOT_RUN,
		                  plan->libraries.count
		                          ? "the libraries are loaded directly instead"
		                          : "there is nothing to link");
	}
	if (findings_reach(known, SEVERITY_ERROR))
		attempt_end_stage(attempt, STAGE_FAILED, known.items[0]->message);
	else if (plan->libraries.count ||
	         (!plan->why_not_compiled && build_stage(attempt, compile_detail(plan)) &&
	          build_stage(attempt, "")))
		attempt_execute(attempt);
	while (attempt->current < STAGE_COUNT)
		attempt_end_stage(attempt, STAGE_NOT_RUN,
		                  proof_failed_stage(attempt->proof) ? "an earlier stage failed"
		                                                     : "it does not use cuDNN");

	bool goes_on = !proof_failed_stage(attempt->proof) ||
	               devices_passed(attempt->proof->devices).count;

	if (goes_on && plan->cudnn_dir)
		attempt_graph_parts(attempt);
	if (goes_on && plan->nvrtc)
		attempt_nvrtc(attempt, plan->nvrtc);
	if (plan->consumer)
		attempt_framework(attempt);
	report_busy_devices(attempt->proof);
	attempt->proof->findings = findings_settle(attempt->proof->findings);
}

static bool write_sources(const char *dir, struct error *error)
{
	return write_file(path_join(dir, "probe.c"), asset_text("templates/probe.c"), 0666,
	                  error) &&
	       write_file(path_join(dir, "kernel.cu"), asset_text("templates/kernel.cu"), 0666,
	                  error);
}

static const char *reproducer_script(const struct plan *plan)
{
	struct strbuf script = { 0 };

	strbuf_add(
		&script, REPRODUCER_MARK
		". Give it `load` to stop short of the GPU.\nset -ex\ncd \"$(dirname \"$0\")\"\n");
	if (plan->why_not_compiled) {
		strbuf_addf(&script, "echo %s\nexit 1\n",
		            shell_quote(str_fmt("nothing was built: %s; cudacfg loaded %s",
		                                plan->why_not_compiled,
		                                strlist_join(plan->libraries, " "))));
		return strbuf_text(&script);
	}
	for (enum stage_name stage = STAGE_COMPILE; stage <= STAGE_LINK; stage++)
		for_each (struct strlist, argv, commands_for(plan, stage, "."))
			strbuf_addf(&script, "%s\n", shell_join(*argv));
	strbuf_add(&script, "./probe \"$@\"\n");
	return strbuf_text(&script);
}

/* Under sudo the files would be root's, and the user could not run or change them. */
static void give_to_user(int dir_fd, const char *dir, struct strlist names, struct strlist *notes)
{
	for_each (const char, name, names) {
		int fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

		if (fd < 0)
			continue;
		strlist_add(notes, give_to_folder_owner(dir_fd, fd, path_join(dir, name)));
		close(fd);
	}
}

static bool keep_reproducer(const struct plan *plan, const char *dir, struct error *error)
{
	struct machine *machine = plan->inventory->machine;
	const char *script = path_join(dir, "build.sh");
	bool is_ours = str_starts(fs_read_text(machine, script, MAX_TEXT_FILE), REPRODUCER_MARK);
	struct strlist names = STRLIST("probe.c", "kernel.cu", "build.sh");
	struct strlist notes = { 0 };
	struct locks locks = { 0 };

	for_each (const char, name, names)
		if (!is_ours && fs_exists(machine, path_join(dir, name)))
			return fail(
				error,
				"%s exists, and is not from cudacfg; give --keep another folder",
				path_join(dir, name));

	bool is_kept = locks_take(&locks, STRLIST(script), &notes, error) &&
	               write_sources(dir, error) &&
	               write_file(script, reproducer_script(plan), 0777, error);

	if (is_kept && !is_ours)
		give_to_user(locks_folder_of(&locks, script), dir, names, &notes);
	locks_release(&locks);
	for_each (const char, note, notes)
		notice(note);
	return is_kept;
}

struct proof *prove(const struct plan *plan, const struct proof_options *options,
                    struct error *error)
{
	struct proof *proof = NEW(struct proof);
	struct attempt attempt = { .plan = plan, .options = options, .proof = proof };

	*proof = proof_not_run(plan->label, NULL);
	findings_add_all(&proof->findings, plan->findings);
	if (options->keep && !keep_reproducer(plan, options->keep, error))
		return NULL;
	if (plan->why_not_compiled) {
		run_stages(&attempt);
		return proof;
	}
	if (!(attempt.dir = scratch_create(plan->inventory->machine, error)))
		return NULL;

	bool ready = write_sources(attempt.dir, error);

	if (ready)
		run_stages(&attempt);
	scratch_remove(attempt.dir);
	return ready ? proof : NULL;
}
