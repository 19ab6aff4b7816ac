#include "diagnose/machine/unread.h"

#include "base/path.h"
#include "host/mounts.h"
#include "remedy/blame.h"

#define ID "path-not-answering"

/* The active environment, if it is on that mount. Nothing can pass while it is unreadable. */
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

void report_past_limits(const struct machine *machine, struct finding_list *findings)
{
	if (machine->past_limits.count)
		finding_unexamined(
			findings, NULL,
			"some files were not read in full, so a fault may have been missed",
			"if such a file is damaged, install its package again; otherwise try the "
			"program itself")
			->evidence = machine->past_limits;
}

/* A build can assume an architecture, so an unknown GPU does not fail a stack. */
static void doubt_gpus(struct diagnosis *diagnosis, const char *message, const char *help)
{
	finding_unexamined(&diagnosis->findings, NULL, message, help)->is_unexamined =
		!diagnosis->judges_build;
}

void rule_unknown_gpus(struct diagnosis *diagnosis)
{
	const struct target *target = diagnosis->inventory->target;

	for_each (struct gpu, gpu, target->gpus)
		if (!gpu->sm)
			doubt_gpus(diagnosis,
			           str_fmt("the architecture of %s is unknown", gpu_label(gpu)),
			           "give it with --arch");
	if (target->gpus_are_guessed)
		doubt_gpus(
			diagnosis, "only the driver knows which GPU CUDA_VISIBLE_DEVICES names",
			"set CUDA_DEVICE_ORDER=PCI_BUS_ID and use numbers, or run cudacfg verify");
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
	if (machine->unread_modules.count) {
		struct finding *finding = finding_add(
			&diagnosis->findings, "component-missing", SEVERITY_WARNING,
			"some modulefiles were not read, so an install may have been missed");

		finding->evidence = machine->unread_modules;
		finding->steps = STEPS(step_advise("name such an install with --search DIR"));
	}
	report_past_limits(machine, &diagnosis->findings);
}
