#include "cli/stages.h"

#include "prove/import_faults.h"

void print_stage(FILE *stream, const struct stage *stage)
{
	static const enum style styles[] = { STYLE_WARNING, STYLE_GOOD, STYLE_BAD, STYLE_WARNING };

	say(stream, "%-9s", stage->name);
	say_in(stream, styles[stage->status], "%-8s ", stage_status_name(stage->status));
	say(stream, "%s\n", str_or(strlist_first(stage->per_gpu), stage->detail));
	for (size_t i = 1; i < stage->per_gpu.count; i++)
		say(stream, "%*s%s\n", stage->status == STAGE_INCONCLUSIVE ? 22 : 18, "",
		    stage->per_gpu.items[i]);
	if (stage->status == STAGE_FAILED && stage->commands.count)
		say(stream, "    $ %s\n", last(stage->commands));
	for_each (const char, line, stage->output)
		say(stream, "    %s\n", line);
	fflush(stream);
}

struct display {
	FILE *stream;
	bool verbose;
	size_t total, ended, passed;
	struct map shown; /* a set: the failures whose output has been printed */
};

static void show_count(const struct display *display)
{
	show_status(display->ended < display->total
	                    ? str_fmt("imported %zu of %zu modules", display->ended, display->total)
	                    : NULL);
}

static void show_stage(const struct stage *stage, void *context)
{
	struct display *display = context;

	display->ended++;
	display->passed += stage->status == STAGE_PASSED;
	show_status(NULL);
	if (display->verbose || stage->status != STAGE_PASSED) {
		struct stage line = { "import", stage->status,
			              .detail = str_fmt("%s: %s", stage->name, stage->detail) };

		if (map_first_visit(&display->shown, stage->detail)) {
			line.commands = stage->commands;
			line.output = stage->output;
		}
		print_stage(display->stream, &line);
	}
	show_count(display);
}

void imports_try(struct import_trial_list trials, const struct diagnosis *diagnosis, int seconds,
                 FILE *stream, bool verbose)
{
	struct display display = { stream, verbose, .total = trials.count };

	if (!stream) {
		import_trials_run(trials, diagnosis, seconds, NULL, NULL);
		return;
	}
	say(stream, "Importing %zu %s in %s\n", trials.count,
	    trials.count > 1 ? "modules" : "module", diagnosis_python(diagnosis)->prefix);
	fflush(stream);
	show_count(&display);
	import_trials_run(trials, diagnosis, seconds, show_stage, &display);
	if (display.passed && !verbose)
		print_stage(stream, &(struct stage){ "import", STAGE_PASSED,
		                                     .detail = str_fmt("%zu of %zu", display.passed,
		                                                       display.total) });
}

struct proof *conclude_imports(const struct context *context, struct diagnosis *diagnosis,
                               struct import_trial_list trials)
{
	struct resolver *resolver = context_resolver(context, diagnosis_python(diagnosis)->prefix);
	struct proof *proof = import_trials_conclude(trials, diagnosis, resolver);

	resolver_end(resolver);
	return proof;
}
