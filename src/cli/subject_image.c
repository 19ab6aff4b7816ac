/* A container image as the subject: what its entry point starts, judged as on a live machine. */
#include "cli/subject.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/report.h"
#include "diagnose/image/image_faults.h"
#include "diagnose/image/image_reach.h"
#include "diagnose/image/image_steps.h"
#include "diagnose/process/tool_faults.h"
#include "diagnose/python/gpu_packages.h"
#include "remedy/fold.h"
#include "scan/binary/identity.h"

static const char *gpu_python(const struct inventory *inventory, const char *path)
{
	const struct python *python = path ? python_read(inventory, path, NULL) : NULL;

	return python && python_has_gpu_packages(inventory, python) ? python->prefix : NULL;
}

/* The command comes after the wrappers of the entry point, so the last one counts. */
static const char *started_python(const struct inventory *inventory, struct strlist paths)
{
	for (size_t i = paths.count; i--;)
		if (gpu_python(inventory, paths.items[i]))
			return paths.items[i];
	return NULL;
}

static const char *started_program(const struct inventory *inventory, struct strlist paths)
{
	for (size_t i = paths.count; i--;) {
		struct process *process = process_new(inventory->loader);
		struct consumer program = { .file = library_headers(inventory, paths.items[i]),
			                    .process = process };

		if (program.file->status != ELF_USABLE ||
		    str_starts(path_name(paths.items[i]), "nvidia-"))
			continue;
		process_start(process, program.file);
		if (program_uses_cuda(inventory, &program))
			return paths.items[i];
	}
	return NULL;
}

/* It does not count if the job starts another. */
static const char *usual_python(const struct inventory *inventory, const struct entry_point *entry)
{
	struct strlist paths = STRLIST(python_active_prefix(inventory->machine));

	strlist_add_all(&paths, python_candidates(inventory->machine));
	for_each (const char, path, paths)
		if (!entry->pythons.count && gpu_python(inventory, path))
			return path;
	return NULL;
}

static struct strlist other_pythons(const struct inventory *inventory)
{
	struct strlist prefixes = { 0 };

	for_each (const char, prefix, pythons_anywhere(inventory->machine))
		strlist_add_new(&prefixes, gpu_python(inventory, prefix));
	return prefixes;
}

/* Numba is mostly installed for the CPU, so it counts only if nothing else uses the GPU. */
static const char *compiling_python(const struct inventory *inventory,
                                    const struct entry_point *entry)
{
	const struct python *python = entry->pythons.count
	                                      ? python_read(inventory, last(entry->pythons), NULL)
	                                      : python_on_path(inventory);

	for_each (const struct tool_user, user, tool_users())
		if (python && tool_user_package(inventory, python, user))
			return python->prefix;
	return NULL;
}

/* Whether a container does more than open a shell or Python's prompt. */
static bool has_job(const struct image *image)
{
	struct strlist words = { 0 };

	strlist_add_all(&words, image->entry_point);
	strlist_add_all(&words, image->command);
	for_each (const char, word, words)
		if (!str_matches(path_name(word), "sh|bash|zsh|python|python3|tini|dumb-init|-*|"
		                                  "nvidia_entrypoint.sh|sleep|infinity"))
			return true;
	return false;
}

static void doubt_other_pythons(const struct image *image, struct strlist prefixes,
                                struct finding_list *findings)
{
	const char *first = prefixes.items[0];

	if (prefixes.count > 1)
		finding_unexamined(findings, NULL,
		                   str_fmt("the image also has GPU packages in %s",
		                           strlist_abridge(strlist_after(prefixes, 1), 5)),
		                   "name the Python that you use with --python");
	else if (has_job(image))
		finding_unexamined(
			findings, NULL,
			str_fmt("the image's command does not lead to %s, so the job may use "
		                "another Python",
		                first),
			str_fmt("have the command start %s/bin/python, or pass --python %s",
		                shell_quote(first), shell_quote(first)));
}

/* An image such as nvidia/cuda is a base for others, and need not have cuDNN or headers. */
static bool judge_installs(struct context *context, struct judgement *judgement,
                           struct finding_list *findings, struct error *error)
{
	const char *help = str_fmt("name its program or library: `cudacfg check --root %s PATH`",
	                           shell_quote(context->image->name));

	if (!context_scan(context, error))
		return false;

	bool is_asked = request_is_specific(&context->request) || context->required.count;

	if (!is_asked && (has_job(context->image) || !context->inventory->toolkits.count)) {
		finding_unexamined(
			findings, NULL,
			"neither the image's Pythons nor what it starts show a use of CUDA", help);
		return judge_nothing(context, judgement, error);
	}
	context->request.no_cudnn |= !is_asked && !context->inventory->cudnns.count;
	judgement->is_survey = true;
	return (judgement->diagnosis = context_survey(context, true, error));
}

static bool judge_job(struct context *context, const struct entry_point *entry,
                      struct judgement *judgement, struct finding_list *findings,
                      struct error *error)
{
	const struct inventory *inventory = inventory_begin(context->machine);
	const char *python =
		str_or(last(context->options->python), started_python(inventory, entry->pythons));
	const char *program = python ? NULL : started_program(inventory, entry->programs);

	if (program)
		return (judgement->diagnosis = program_diagnose(context, program, error));
	python = python ? python : usual_python(inventory, entry);

	struct strlist others = python ? (struct strlist){ 0 } : other_pythons(inventory);

	if (others.count)
		doubt_other_pythons(context->image, others, findings);
	else if (!python)
		python = compiling_python(inventory, entry);
	if (!python && !others.count)
		return judge_installs(context, judgement, findings, error);
	context_name_python(context, str_or(python, strlist_first(others)));
	return judge_environment(context, judgement, error);
}

/* Why a library that seems to be missing may be found, or NULL. */
static const char *hope_for_libraries(const struct entry_point *entry,
                                      const struct inventory *inventory)
{
	struct machine *machine = inventory->machine;

	if (entry->computed)
		return str_fmt("the entry point computes %s", entry->computed);
	for_each (struct framework, framework,
	          inventory->python ? inventory->python->frameworks
	                            : (struct framework_list){ 0 }) {
		const char *call = framework->facts->preloader;

		for_each (const char, pattern, strlist_split(call ? "*.py */*.py" : NULL, " "))
			for_each (const char, path, fs_glob(machine, machine->cwd, pattern))
				if (str_has(fs_read_in_passing(machine, path), call))
					return str_fmt("%s calls %s()", path, call);
	}
	return NULL;
}

static void doubt_searches(const struct entry_point *entry, struct diagnosis *diagnosis)
{
	const char *hope = NULL;

	for_each (struct finding, finding, diagnosis->findings) {
		if (finding->severity != SEVERITY_ERROR ||
		    !str_matches(finding->id, "lib-not-on-loader-path|lib-shadowed"))
			continue;
		hope = hope ? hope : hope_for_libraries(entry, diagnosis->inventory);
		if (!hope)
			return;
		finding->severity = SEVERITY_WARNING;
		finding->is_unexamined = finding->leaves_doubt = true;
		finding_show(finding, "%s, which may cure that", hope);
	}
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (hope)
			consumer_judge(consumer, diagnosis->inventory->target, diagnosis->findings,
			               diagnosis->findings);
}

static void add_findings(const struct context *context, struct diagnosis *diagnosis,
                         struct finding_list findings)
{
	findings = findings_fold(findings, context->settings.silenced);
	findings_add_all(&findings, diagnosis->findings);
	diagnosis->findings = findings;
}

static struct statement_list with_consumers(const struct diagnosis *diagnosis, enum label label,
                                            const char *text, const char *condition)
{
	struct statement_list verdicts = statements_of(label, text);

	if (diagnosis->consumers.count)
		list_add(&verdicts.items[0]->details, condition);
	for_each (struct statement, verdict, verdicts_of(diagnosis, diagnosis->findings))
		list_add(&verdicts, verdict);
	return verdicts;
}

/* The consumers' verdicts hold once the container has started with its GPU. */
static struct statement_list verdicts_on_start(const struct diagnosis *diagnosis)
{
	for_each (struct finding, finding, diagnosis->findings) {
		if (finding->severity == SEVERITY_WARNING &&
		    str_eq(finding->id, "image-cannot-start") &&
		    findings_unexamined(diagnosis->findings))
			return with_consumers(diagnosis, LABEL_UNSURE,
			                      "the container may not start", "if it does:");
		if (finding->severity < SEVERITY_ERROR)
			continue;
		if (str_matches(finding->id, "image-cannot-start|gpu-hidden"))
			return statements_of(LABEL_FAILED, "the image will not work");
		if (str_matches(finding->id, ONLY_IN_LEGACY_MODE))
			return with_consumers(
				diagnosis, LABEL_FAILED,
				"the image will not work in the container toolkit's legacy mode",
				"in CDI mode, which ignores that error:");
	}
	return (struct statement_list){ 0 };
}

/* Without its layers, the context stays that of the host. */
static bool judge_config_alone(struct context *context, struct judgement *judgement,
                               struct finding_list findings)
{
	const struct image *image = context->image;

	judgement->diagnosis = MAKE(struct diagnosis, .inventory = context->inventory);
	if (image->not_one) {
		judgement->noun = NULL;
		judgement->kind = "unknown";
		finding_unexamined(&findings, NULL, str_fmt("%s %s", image->name, image->not_one),
		                   "name a file from docker save or podman save, an OCI archive or "
		                   "folder, or docker://REF");
	} else {
		list_add(&judgement->remarks, "no layer was downloaded");
	}
	add_findings(context, judgement->diagnosis, findings);
	judgement->verdicts = verdicts_on_start(judgement->diagnosis);
	return true;
}

static bool judge_contents(struct context *context, struct judgement *judgement,
                           struct finding_list findings, struct error *error)
{
	struct entry_point entry = entry_point_of(context->image);

	if (!judge_job(context, &entry, judgement, &findings, error))
		return false;

	struct diagnosis *diagnosis = judgement->diagnosis;

	doubt_searches(&entry, diagnosis);
	findings_add_all(&findings, diagnose_image_job(context->image, &entry, diagnosis));
	add_findings(context, diagnosis, findings);
	steps_suit_image(diagnosis, &entry);
	judgement->verdicts = verdicts_on_start(diagnosis);
	judgement->remarks = image_reach(context->image, diagnosis);
	if (context->options->json.count) {
		judgement->report = report_json(diagnosis);
		json_object_set_new(judgement->report, "reach", json_texts(judgement->remarks));
	}
	return true;
}

bool judge_image(struct context *context, struct judgement *judgement, struct error *error)
{
	const struct options *options = context->options;
	struct finding_list findings = { 0 };

	if (!context_open_image(context, options, judgement->path, error))
		return false;

	const struct image *image = context->image;

	if (!image->not_one)
		findings = findings_fold(diagnose_image_config(image, context->node),
		                         context->settings.silenced);
	if (image->not_one || (!image->store && findings_reach(findings, SEVERITY_ERROR)))
		return judge_config_alone(context, judgement, findings);
	return context_enter_image(context, options, error) &&
	       context_read_requirements(context, error) &&
	       judge_contents(context, judgement, findings, error);
}
