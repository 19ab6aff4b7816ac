#include "diagnose/machine/unread.h"

#include "base/path.h"
#include "host/mounts.h"
#include "remedy/blame.h"

#define ID "path-not-answering"

/* Whoever activated an environment means that one, so nothing can pass without it. */
static const char *active_environment_on(struct machine *machine, const struct mount *mount)
{
	const char *prefix = python_active_prefix(machine);

	return prefix && fs_dead_mount(machine, prefix) == mount ? prefix : NULL;
}

static void blame_search_paths(struct finding *finding, struct machine *machine,
                               const struct mount *mount)
{
	for_each (const char, variable, search_path_variables()) {
		struct strlist entries = { 0 };

		for_each (const char, entry, env_entries(machine, variable))
			if (fs_dead_mount(machine, entry) == mount)
				strlist_add_new(&entries, entry);
		if (!entries.count)
			continue;
		finding_show(finding, "any program that searches %s hangs at %s", variable,
		             strlist_enumerate(entries));
		blame_variable(finding, machine, variable, entries.items[0]);
		list_add(&finding->steps, step_remove_path(machine, variable, entries));
	}
}

static void report_dead(struct diagnosis *diagnosis, const struct mount *mount)
{
	struct machine *machine = diagnosis->inventory->machine;
	const char *active =
		diagnosis->python_is_named ? NULL : active_environment_on(machine, mount);
	struct finding *finding = finding_add(
		&diagnosis->findings, ID, active ? SEVERITY_ERROR : SEVERITY_WARNING,
		"the mount %s, so %s was not examined", mount_trouble(mount),
		active ? str_fmt("the active environment %s", active) : "what is on it");

	blame_search_paths(finding, machine, mount);
	const char *settings = str_or(env_config_path(machine, "cudacfg.conf"), "the settings");
	const char *other_way =
		active ? "deactivate that environment"
		       : str_fmt("put it under exclude in %s to skip it without waiting", settings);

	list_add(&finding->steps, step_advise("mount %s again, or %s", mount->point, other_way));
}

static void report_past_limit(struct diagnosis *diagnosis, struct strlist sentences,
                              enum severity severity, const char *advice)
{
	if (!sentences.count)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "component-missing", severity,
	                    "some files were not read, so a fault may have been missed");

	strlist_add_all(&finding->evidence, sentences);
	finding->steps = STEPS(step_advise("%s", advice));
}

void rule_unread(struct diagnosis *diagnosis)
{
	const struct machine *machine = diagnosis->inventory->machine;
	struct strlist passed_over = machine->excluded.passed_over;

	/* Reporting one mount may find another, so the list can grow here. */
	for (size_t i = 0; i < mounts_missed().count; i++)
		report_dead(diagnosis, mounts_missed().items[i]);
	if (passed_over.count)
		finding_add(&diagnosis->findings, ID, SEVERITY_NOTE,
		            "programs search %s, where the settings keep cudacfg from looking",
		            strlist_enumerate(passed_over))
			->steps = STEPS(step_advise("take it out of exclude if it answers again"));
	report_past_limit(diagnosis, machine->oversized, SEVERITY_WARNING,
	                  "if such a file is damaged, install its package again");
	report_past_limit(diagnosis, machine->read_in_part, SEVERITY_NOTE,
	                  "import the package to be sure");
}
