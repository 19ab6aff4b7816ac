#include "diagnose/process/followup.h"

#include "diagnose/process/examination.h"
#include "remedy/fold.h"
#include "remedy/script.h"

enum {
	MAX_ROUNDS = 8
};

static bool changes_loading(const struct step *step)
{
	return step_changes_path(step) && str_starts(step->variable, "LD_");
}

/* The finding that takes the follow-up steps for a subject: one of its own, if it can. */
static struct finding *carrier_for(struct finding_list findings,
                                   const struct finding_subject *subject)
{
	struct finding *carrier = NULL;

	for_each (struct finding, finding, findings)
		for_each (struct step, step, finding->steps)
			if (finding->severity > SEVERITY_NOTE && changes_loading(step) &&
			    (!carrier ||
			     (finding->subject == subject && carrier->subject != subject)))
				carrier = finding;
	return carrier;
}

/* The first entry of a name counts, so the changed ones go in front. */
static struct strlist environment_after(const struct machine *machine, struct step_list merged)
{
	struct strlist environment = { 0 };

	for_each (struct step, step, merged)
		if (changes_loading(step))
			list_add(&environment, step_setting(merged, step));
	strlist_add_all(&environment, machine->environment);
	return environment;
}

static struct finding_list examine_after(const struct inventory *inventory,
                                         struct consumer_list consumers, struct step_list merged)
{
	struct machine *machine = inventory->machine;
	const struct step *removal = step_on(merged, STEP_REMOVE_PATH, "LD_LIBRARY_PATH");
	struct strlist environment = machine->environment;
	struct finding_list findings = { 0 };
	struct inventory later = *inventory;
	struct loader *loader = COPY(inventory->loader);

	machine->environment = environment_after(machine, merged);
	loader->library_path = env_get(machine, "LD_LIBRARY_PATH");
	later.loader = loader;
	later.library_dirs = (struct strlist){ 0 };
	for_each (const char, dir, inventory->library_dirs)
		if (!removal || !fs_is_among(machine, dir, removal->entries))
			list_add(&later.library_dirs, dir);
	for_each (struct consumer, consumer, consumers)
		if (consumer->process)
			findings_add_all(&findings,
			                 examine_process(&later, consumer,
			                                 consumer->replay(&later, consumer)));
	machine->environment = environment;
	return findings_fold(findings, (struct strlist){ 0 });
}

/* If a folder is still needed, keep it and put the consumer's own copies before it. */
static bool keep_removed_entries(struct finding_list findings)
{
	bool changed = false;

	for_each (struct step, step, findings_steps(findings)) {
		if (step->kind != STEP_REMOVE_PATH || !step->instead)
			continue;
		step->kind = STEP_ADD_PATH;
		step->entries = STRLIST(step->instead);
		changed = true;
	}
	return changed;
}

static bool adopt_steps(struct machine *machine, struct finding_list findings,
                        struct step_list *known, const struct finding *later)
{
	bool changed = false;

	for_each (struct step, step, later->steps) {
		if (step_changes_path(step))
			step->present = env_entries(machine, step->variable);
		if (steps_include(*known, step))
			continue;
		if (step->kind == STEP_MANUAL && keep_removed_entries(findings))
			return true;
		list_add(&carrier_for(findings, later->subject)->steps, step);
		list_add(known, step);
		changed = true;
	}
	return changed;
}

void add_follow_up_steps(const struct inventory *inventory, struct consumer_list consumers,
                         struct finding_list findings)
{
	bool changed = carrier_for(findings, NULL);

	for (int round = 0; changed && round < MAX_ROUNDS; round++) {
		struct step_list known = steps_merge(findings_steps(findings));

		changed = false;
		for_each (struct finding, later, examine_after(inventory, consumers, known))
			if (later->severity > SEVERITY_NOTE)
				changed |= adopt_steps(inventory->machine, findings, &known, later);
	}
}
