/* A clue's facts, and the message and causes that the log alone gives it. */
#include "explain/clue.h"

#include "base/pool.h"
#include "catalog/findings.h"
#include "remedy/script.h"

const char *clue_fact(const struct clue *clue, const char *name)
{
	return map_get(&clue->facts, name);
}

void clue_set_fact(struct clue *clue, const char *name, const char *value)
{
	if (!value)
		return;
	strlist_add_new(&clue->fact_names, name);
	map_put(&clue->facts, name, str_dup(value));
}

bool clue_wants(const struct clue *clue, const char *check)
{
	return strlist_has(strlist_split(clue->signature->check, " "), check);
}

struct cause *clue_cause(const struct clue *clue, const char *id)
{
	for_each (struct cause, cause, clue->causes)
		if (str_eq(cause->id, id))
			return cause;
	return NULL;
}

/* Libraries write sm_120, 12.0, (12, 0) or 120. */
int clue_sm(const struct clue *clue)
{
	struct strlist digits = strlist_split(clue_fact(clue, "capability"), "smSM_af., ");
	int sm = str_to_int(strlist_join(digits, ""));

	return arch_facts(sm) ? sm : 0;
}

void cause_set_steps(struct cause *cause, struct step_list steps)
{
	if (!steps.count)
		return;
	cause->steps = steps;
	cause->fix = script_line(steps, steps);
}

static const char *with_facts(const struct clue *clue, const char *text)
{
	for_each (const char, name, clue->fact_names)
		text = str_replace(text, str_fmt("{%s}", name), clue_fact(clue, name));
	return text;
}

/* People paste fixes, so a fact that a shell could read as more than words keeps the fix out. */
static const char *own_fix(const struct clue *clue, const char *fix)
{
	for (const char *at = fix; (at = str_after(at, "{"));) {
		const char *value = clue_fact(clue, str_until(at, "}"));

		if (!value || str_matches(value, "*[!A-Za-z0-9 ._,:+/-]*"))
			return NULL;
	}
	return fix ? with_facts(clue, fix) : NULL;
}

static void add_given_facts(struct clue *clue)
{
	for_each (const char, given, strlist_split(clue->signature->given, " "))
		clue_set_fact(clue, str_until(given, "="), str_after(given, "="));
}

bool clue_interpret(struct clue *clue)
{
	const struct signature *row = clue->signature;
	struct reading reading = { row->says, row->fix, row->causes };

	add_given_facts(clue);
	if (!clue_read(clue, &reading))
		return false;
	/* The reader may have handed it to another signature. */
	add_given_facts(clue);
	if (str_eq(clue->signature->rank, "noise"))
		reading.fix = "You can ignore this line. If the program fails, the cause is "
			      "something else.";
	clue->message = with_facts(clue, str_or(reading.says, ""));
	for_each (const char, id, reading.ids) {
		const char *fix = clue->causes.count ? NULL : own_fix(clue, reading.fix);

		list_add(&clue->causes, MAKE(struct cause, .id = id, .confirmation = CAUSE_UNKNOWN,
		                             .fix = str_or(fix, finding_kind_of(id)->fix)));
	}
	return true;
}
