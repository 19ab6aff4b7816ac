/* A clue's facts, and the message and causes that the log alone gives it. */
#include "explain/clue.h"

#include "base/pool.h"
#include "catalog/findings.h"
#include "remedy/script.h"

const char *clue_fact(const struct clue *clue, const char *name)
{
	const char *own = map_get(&clue->facts, name);

	return own || !clue->scene ? own : map_get(&clue->scene->facts, name);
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
	const char *all = str_or(clue->signature->check, "");

	for (size_t length; (length = strcspn(all, " ")); all += length + (all[length] == ' '))
		if (length == strlen(check) && !strncmp(all, check, length))
			return true;
	return false;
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
	cause->steps = cause->whole_run = steps;
	cause->fix = script_line(steps, steps);
}

static struct cause *cause_of(const char *id)
{
	return MAKE(struct cause, id, CAUSE_UNKNOWN, .fix = finding_kind_of(id)->fix);
}

struct cause *clue_put_first(struct clue *clue, const char *id)
{
	struct cause *first = clue_cause(clue, id);
	struct cause_list causes = { 0 };

	list_add(&causes, first ? first : cause_of(id));
	for_each (struct cause, cause, clue->causes)
		if (cause != first)
			list_add(&causes, cause);
	clue->causes = causes;
	return causes.items[0];
}

bool clue_meets(const struct clue *clue, const char *when)
{
	for_each (const char, term, strlist_split(when, " ")) {
		const char *name = str_until(term, "!=");
		const char *value = clue_fact(clue, name);

		if ((value && str_matches(str_lower(value), str_after(term, "="))) ==
		    (term[strlen(name)] == '!'))
			return false;
	}
	return true;
}

bool clue_rules_out_pip(const struct clue *clue)
{
	return clue_meets(clue, "language=* language!=python");
}

const char *clue_sentence(const struct clue *clue, const char *says)
{
	const char *text = says;

	for (const char *at = says; (at = str_after(at, "{"));) {
		const char *name = str_until(at, "}");

		if (clue_fact(clue, name))
			text = str_replace(text, str_fmt("{%s}", name), clue_fact(clue, name));
	}
	return text;
}

/* People paste fixes, so a fact that a shell could read as more than words keeps the fix out. */
const char *clue_fix(const struct clue *clue, const char *fix)
{
	if (!fix || (clue_rules_out_pip(clue) && str_has(fix, "pip ")))
		return NULL;
	for (const char *at = fix; (at = str_after(at, "{"));) {
		const char *value = clue_fact(clue, str_until(at, "}"));

		/* A brace with a space behind it is TOML's. */
		if (*at != ' ' && (!value || str_matches(value, "-*|*[!A-Za-z0-9 ._,:+/-]*")))
			return NULL;
	}
	if (clue_meets(clue, "installer=uv") && !str_has(fix, "uv "))
		fix = str_replace(str_replace(fix, "`pip ", "`uv pip "), "uninstall -y",
		                  "uninstall");
	return clue_sentence(clue, fix);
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
	clue->message = clue_sentence(clue, str_or(reading.says, ""));
	for_each (const char, id, reading.ids)
		list_add(&clue->causes, cause_of(id));
	if (clue->causes.count)
		clue->causes.items[0]->own_fix =
			str_eq(clue->signature->rank, "noise")
				? "You can ignore this line. If the program fails, the cause is "
				  "something else."
				: reading.fix;
	return true;
}
