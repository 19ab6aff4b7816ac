/* One message often fits several causes. These checks of the machine tell them apart. */
#include "explain/clue.h"

#include "base/pool.h"
#include "catalog/findings.h"
#include "explain/by_files.h"
#include "explain/by_findings.h"
#include "explain/by_host.h"
#include "explain/by_toolkits.h"
#include "scan/python/metadata.h"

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

/* An installer's own environments are gone once it has failed, and so tell nothing. */
static bool is_gone(struct machine *machine, const char *site_dir)
{
	return site_dir && !fs_is_dir(machine, site_dir) &&
	       !str_matches(site_dir, "*/pip-build-env-*|*/builds-v0/*|/tmp/*");
}

/* What shows the clue to be from another machine or container, as a clause; or NULL. */
static const char *foreign_sign(const struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct python *python = diagnosis_python(diagnosis);
	const struct package *torch = python ? package_named(python->packages, "torch") : NULL;
	const struct driver *driver = inventory->target->driver;
	struct version shown = version_parse(clue_fact(clue, "torch"));

	if (diagnosis->python_is_named)
		return NULL;
	if (is_gone(inventory->machine, clue->site_dir))
		return str_fmt("there is no %s here", clue->site_dir);
	if (shown.count && (!torch || version_differs(shown, version_parse(torch->version), 3)))
		return str_fmt("its PyTorch %s is not the one here", clue_fact(clue, "torch"));
	if (clue_fact(clue, "driver") && !inventory->target->driver_is_given &&
	    !clue_cause(clue, "driver-kernel-mismatch") &&
	    !str_eq(clue_fact(clue, "driver"), driver ? driver->version : NULL))
		return str_fmt("its driver %s is not the one here", clue_fact(clue, "driver"));
	return NULL;
}

struct clue_list explain_confirm(struct clue_list clues, const struct diagnosis *diagnosis)
{
	const struct machine *machine = diagnosis->inventory->machine;

	for_each (struct clue, clue, clues) {
		const char *sign = foreign_sign(clue, diagnosis);

		if (sign && clue == clues.items[0])
			list_add(&clue->causes.items[0]->evidence,
			         str_fmt("the log is from elsewhere, so this machine was not "
			                 "checked: %s",
			                 sign));
		if (sign)
			continue;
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
	clues = explain_confirm(
		clues, &(struct diagnosis){ .inventory = inventory, .python_is_named = true });

	const struct clue *clue = clues.items[0];
	const struct cause *cause = clue->causes.items[0];
	struct finding *finding =
		finding_add(findings, cause->id, SEVERITY_ERROR, "%s", clue->message);

	finding->evidence = STRLIST(clue->text);
	strlist_add_all(&finding->evidence, cause->evidence);
	finding->steps = cause->steps.count ? cause->steps : STEPS(step_advise("%s", cause->fix));
}
