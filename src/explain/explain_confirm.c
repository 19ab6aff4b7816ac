/* One message often fits several causes. These checks of the machine tell them apart. */
#include "explain/clue.h"

#include "base/pool.h"
#include "catalog/findings.h"
#include "explain/by_files.h"
#include "explain/by_findings.h"
#include "explain/by_host.h"
#include "explain/by_toolkits.h"

struct cause *clue_settle(struct clue *clue, const char *id, const char *evidence,
                          struct step_list steps)
{
	struct cause *shown = clue_put_first(clue, id);

	for_each (struct cause, cause, clue->causes)
		cause->confirmation = cause == shown ? CAUSE_CONFIRMED : CAUSE_REFUTED;
	shown->evidence = STRLIST(evidence);
	cause_set_steps(shown, steps);
	return shown;
}

void clue_refute(struct clue *clue, const char *id, const char *evidence)
{
	struct cause *cause = clue_cause(clue, id);

	if (cause && cause->confirmation == CAUSE_UNKNOWN) {
		cause->confirmation = CAUSE_REFUTED;
		strlist_add(&cause->evidence, evidence);
	}
}

void clue_refute_all(struct clue *clue, const char *evidence)
{
	for_each (struct cause, cause, clue->causes)
		clue_refute(clue, cause->id, evidence);
}

/* The findings come first, since their fixes weigh the whole environment. */
static const struct {
	const char *name;
	confirmer *confirm;
} checks[] = {
	{ "named", confirm_named },
	{ "other-torch", confirm_other_torch },
	{ "component", confirm_component },
	{ "absence", confirm_absence },
	{ "partners", confirm_partners },
	{ "cpu-build", confirm_cpu_build },
	{ "ptxas", confirm_ptxas },
	{ "fit", confirm_fit },
	{ "driver", confirm_driver },
	{ "build", confirm_build },
	{ "cuda-name", confirm_cuda_name },
	{ "library", confirm_library },
	{ "driver-library", confirm_driver_library },
	{ "header", confirm_header },
	{ "link", confirm_link },
	{ "cudnn-name", confirm_cudnn_name },
	{ "nvcc-arch", confirm_nvcc_arch },
	{ "nvcc", confirm_nvcc },
	{ "tool", confirm_tool },
	{ "symbol-version", confirm_symbol_version },
	{ "shm", confirm_shm },
};

bool explain_has_check(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (str_eq(name, checks[i].name))
			return true;
	return str_eq(name, "release");
}

static bool is_settled(const struct clue *clue)
{
	for_each (struct cause, cause, clue->causes)
		if (cause->confirmation == CAUSE_UNKNOWN)
			return false;
	return true;
}

static void order_causes(struct clue *clue)
{
	struct cause_list ordered = { 0 };

	for (int confirmation = CAUSE_CONFIRMED; confirmation >= CAUSE_REFUTED; confirmation--)
		for_each (struct cause, cause, clue->causes)
			if ((int)cause->confirmation == confirmation)
				list_add(&ordered, cause);
	clue->causes = ordered;
}

struct clue_list explain_confirm(struct clue_list clues, const struct diagnosis *diagnosis)
{
	const struct machine *machine = diagnosis->inventory->machine;

	for_each (struct clue, clue, clues) {
		if (clue->basis != BASIS_SIGNATURE) {
			guess_by_findings(clue, diagnosis);
			continue;
		}
		for (size_t i = 0; i < ARRAY_SIZE(checks) && !is_settled(clue); i++)
			if (clue_wants(clue, checks[i].name))
				checks[i].confirm(clue, diagnosis);
		if (!env_get(machine, "LD_LIBRARY_PATH") && !env_get(machine, "LD_PRELOAD"))
			clue_refute(clue, "lib-shadowed",
			            "neither LD_LIBRARY_PATH nor LD_PRELOAD is set here");
		order_causes(clue);
	}
	return clues_arrange(clues);
}

void explain_as_finding(const struct inventory *inventory, const char *output,
                        struct finding_list *findings)
{
	struct clue_list clues = explain_output(output);

	if (!clues.count)
		return;
	clues = explain_confirm(clues, &(struct diagnosis){ .inventory = inventory });

	const struct clue *clue = clues.items[0];
	const struct cause *cause = clue->causes.items[0];
	struct finding *finding =
		finding_add(findings, cause->id, SEVERITY_ERROR, "%s", clue->message);

	finding->evidence = STRLIST(clue->text);
	strlist_add_all(&finding->evidence, cause->evidence);
	finding->steps = cause->steps.count ? cause->steps : STEPS(step_advise("%s", cause->fix));
}
