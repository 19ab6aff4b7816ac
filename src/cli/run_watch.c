#include "cli/run_watch.h"

#include <errno.h>

#include "base/foreground.h"
#include "base/path.h"
#include "cli/project.h"
#include "cli/report.h"
#include "diagnose/build/observed_faults.h"
#include "remedy/blame.h"
#include "remedy/fold.h"
#include "remedy/script.h"

enum {
	LOOK_EVERY_MS = 100,
	QUIET_SECONDS = 2, /* a shorter build gets only the report at its end */
};

struct watcher {
	const struct context *context;
	struct observed *observed;
	struct trace trace;
	struct map told; /* a set of what has been said while the build runs */
	size_t files_told, calls_told;
};

static void tell_of_lack(struct watcher *watcher, const struct build_use *use, const char *why)
{
	struct step_list steps = steps_for_lack(&watcher->observed->review, use);

	remark("%s", why);
	remark("to install it: %s", script_in_prose(steps, steps));
}

static void tell_of_wishes(struct watcher *watcher)
{
	for_each (struct wish, wish, watcher->observed->wishes) {
		const struct component *component = wish->component;

		if (map_first_visit(&watcher->told, component->name))
			tell_of_lack(watcher,
			             &(struct build_use){ FILE_HEADER, .name = component->header },
			             str_fmt("note: %s mentions %s, which the stack does not have",
			                     path_name(wish->path), component->name));
	}
}

static void tell_of_files(struct watcher *watcher)
{
	const struct observed *observed = watcher->observed;

	for (; watcher->files_told < observed->review.uses.count; watcher->files_told++) {
		const struct build_use *use = observed->review.uses.items[watcher->files_told];
		const char *file = describe_file(watcher->context->inventory, use->path);

		if (observed_is_lack(observed, use) &&
		    map_first_visit(&watcher->told, name_of_lack(use)))
			tell_of_lack(watcher, use,
			             str_fmt("warning: the stack lacks %s, so the build takes %s",
			                     name_of_lack(use), file));
		else if (!watcher->files_told && !observed_is_lack(observed, use))
			remark("warning: the build takes %s, which is not the stack's; stop it to "
			       "see the fix",
			       file);
	}
}

/* Each look takes in all calls so far, so the looks become rarer. */
static void tell_of_arches(struct watcher *watcher)
{
	size_t calls = watcher->observed->calls->commands.count;

	if (calls <= watcher->calls_told + watcher->calls_told / 8)
		return;
	watcher->calls_told = calls;
	for_each (struct finding, finding,
	          findings_fold(diagnose_watched_arches(watcher->observed),
	                        watcher->context->settings.silenced))
		if (map_first_visit(&watcher->told, finding->id))
			remark("warning about this build: %s; stop it to see the fix",
			       finding->message);
}

static void catch_up(struct watcher *watcher)
{
	trace_read(&watcher->trace, observe, watcher->observed);
	observed_catch_up(watcher->observed);
}

/* Returns whether there is an error. */
static bool report(const struct watcher *watcher)
{
	struct finding_list findings = findings_fold(diagnose_watched_build(watcher->observed),
	                                             watcher->context->settings.silenced);

	if (!findings.count)
		return false;
	remark("the stack for this build was %s", stack_label(watcher->observed->review.stack));
	screen_print(stderr, (struct screen){ .findings = findings });
	return findings_reach(findings, SEVERITY_ERROR);
}

static int watch(struct watcher *watcher)
{
	bool is_strict = watcher->observed->is_strict;
	struct foreground child;

	if (!foreground_start(&child, watcher->observed->command)) {
		remark("cannot start a process: %s", strerror(errno));
		trace_end(&watcher->trace);
		return STATUS_ERROR;
	}
	while (!foreground_has_ended(&child, LOOK_EVERY_MS)) {
		catch_up(watcher);
		if (time(NULL) <= watcher->observed->started.tv_sec + QUIET_SECONDS)
			continue;
		/* The user can then stop a long build, and need not waste the rest of it. */
		tell_of_wishes(watcher);
		tell_of_files(watcher);
		tell_of_arches(watcher);
	}
	watcher->observed->has_failed = child.status;
	catch_up(watcher);

	bool is_whole = trace_end(&watcher->trace);
	bool is_mixed = report(watcher);

	if (!is_whole)
		remark("warning: the build was not watched in full, since %s was full or was "
		       "emptied",
		       path_dir(watcher->trace.dir));
	else if (is_strict && !child.status && !watcher->observed->has_compiled)
		remark("note: no compiler or linker ran, so nothing was checked");

	int status = foreground_pass_on(&child);

	if (status || !is_strict)
		return status;
	return is_mixed ? STATUS_FAILED : is_whole ? STATUS_OK : STATUS_SKIPPED;
}

int run_watched(const struct context *context, const struct view *view)
{
	struct observed *observed =
		observed_begin(view->stack, project_options(context, view->stack));
	struct watcher watcher = { context, .observed = observed };
	struct error error;

	observed->command = context->options->operands;
	observed->root = view->root;
	observed->is_strict = context->options->strict.count;
	if (!trace_begin(&watcher.trace, context->machine, &error)) {
		if (observed->is_strict)
			return report_error(&error);
		remark("warning: the build is not watched: %s", error.message);
		return become_command(observed->command);
	}
	trace_children(&watcher.trace, view->stack->lib_dirs);
	/* With that cache, ccache hands out an object without reading its headers. */
	if (observed->is_strict)
		setenv("CCACHE_NOINODECACHE", "1", true);
	return watch(&watcher);
}
