#include "cli/stages.h"

#include "prove/import_faults.h"

enum {
	NAME_WIDTH = 9,
	STATUS_WIDTH = 8,
};

void print_stage(FILE *stream, const struct stage *stage)
{
	static const enum style styles[] = { STYLE_WARNING, STYLE_GOOD, STYLE_BAD, STYLE_WARNING };
	const char *status = stage_status_name(stage->status);
	int width = strlen(status) > STATUS_WIDTH ? (int)strlen(status) : STATUS_WIDTH;
	const char *detail = str_eq(stage->detail, "") ? NULL : stage->detail;
	struct strlist details = stage->per_gpu.count ? stage->per_gpu : STRLIST(detail);
	size_t column = NAME_WIDTH + (size_t)width + 1;

	say(stream, "%-*s", NAME_WIDTH, stage->name);
	say_in(stream, styles[stage->status], "%-*s", details.count ? width + 1 : 0, status);
	for (size_t i = 0; i < details.count; i++) {
		say(stream, "%*s", i ? (int)column : 0, "");
		say_wrapped(stream, column, column, details.items[i]);
	}
	if (!details.count)
		fputc('\n', stream);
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
