#include "diagnose/stack/no_stack.h"

#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "remedy/advice.h"
#include "scan/installs/install_variables.h"
#include "scan/installs/trust.h"

enum {
	MOST_VERSIONS = 6
};

struct fault fault_in_install(const struct install *install, const char *id)
{
	return (struct fault){ FAULT_IN_INSTALL, str_fmt("%s %s", install->id, id) };
}

static const char *spec_of(const struct constraint *constraint)
{
	return constraint_is_path(constraint) ? NULL : constraint->spec;
}

static struct stack_wish wish_of(const struct request *request)
{
	const char *cudnn =
		str_or(spec_of(&request->cudnn), request->need ? request->need->cudnn : NULL);

	return (struct stack_wish){ spec_of(&request->cuda), cudnn, request->arches,
		                    request->needs_nvcc, request->no_cudnn };
}

static struct step *step_to_fix_python(const struct diagnosis *diagnosis)
{
	return step_manual(
		request_command(diagnosis->request, STRLIST("fix"),
	                        STRLIST("--python", diagnosis->inventory->python->prefix)),
		"to build something other than an extension, choose the toolkit with --cuda");
}

/* The steps to install a cuDNN if a toolkit is usable, and otherwise to install both. */
static struct step_list steps_for_stack(const struct diagnosis *diagnosis)
{
	const struct request *request = diagnosis->request;
	const struct toolkit *toolkit = diagnosis->selection.best_toolkit;
	struct stack_wish wish = wish_of(request);

	if (constraint_is_path(&request->cudnn) || (!toolkit && constraint_is_path(&request->cuda)))
		return STEPS(step_advise(
			"name another install, or ask for a version instead of a path"));
	if (!toolkit && request->extends)
		return STEPS(step_to_fix_python(diagnosis));
	if (!toolkit || request->no_cudnn)
		return advice_stack(diagnosis->inventory, wish);

	struct step_list steps =
		advice_cudnn(diagnosis->inventory, wish.cudnn, toolkit->install.version);

	if (!request->cudnn.spec && !request->need)
		list_add(&steps,
		         step_as_alternative(step_advise(
				 "for a project that needs only the toolkit, pass --cudnn none")));
	return steps;
}

/* A sticky folder such as /tmp is open on purpose, and another user's is not ours to close. */
static struct step_list steps_to_close(struct machine *machine, const struct install *install)
{
	struct strlist open = install_open_paths(machine, install);
	struct stat status;

	for_each (const char, dir, open)
		if (!fs_stat(machine, dir, &status) || (status.st_mode & S_ISVTX) ||
		    (status.st_uid != geteuid() && geteuid() != 0))
			return STEPS(step_advise("%s is shared; move the install to a folder of "
			                         "your own, or name it with --cuda if you trust it",
			                         dir));
	return STEPS(step_manual(str_fmt("chmod o-w %s", shell_join(open)), NULL));
}

static struct step *step_off_path(struct machine *machine, const struct install *install,
                                  const char *variable)
{
	struct strlist entries = { 0 };

	for_each (const char, entry, env_entries(machine, variable))
		if (path_within(fs_real(machine, entry), install->root))
			list_add(&entries, entry);
	/* The folders of an environment or of the system hold much else. */
	if (!entries.count || install->in_environment ||
	    str_matches(install->root, "/|/usr|/usr/local"))
		return NULL;
	return step_remove_path(machine, variable, entries);
}

/* Turns the variables that lead to an unfit install towards the selected stack. */
static struct step_list steps_away_from(const struct diagnosis *diagnosis,
                                        const struct install *install)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct toolkit *toolkit = diagnosis->selection.stack->toolkit;
	struct step_list steps = STEPS(step_off_path(machine, install, "PATH"),
	                               step_off_path(machine, install, "LD_LIBRARY_PATH"));

	if (step_on(steps, STEP_REMOVE_PATH, "PATH") && toolkit->nvcc)
		list_add(&steps, step_add_path(machine, "PATH", STRLIST(path_dir(toolkit->nvcc))));
	for (const struct variable *variable = install_variables; variable->name; variable++)
		if (variable->reach > REACH_ON_PATH &&
		    strlist_has(install->found_by, variable->name))
			list_add(&steps,
			         step_set_variable(variable->name, variable->form == NAMES_TOOLKIT
			                                                   ? toolkit->install.root
			                                                   : NULL));
	if (!steps.count)
		list_add(&steps, step_advise("build and run under cudacfg run, which uses the "
		                             "selected stack instead"));
	return steps;
}

static struct step_list steps_for_components(const struct inventory *inventory,
                                             const struct install_mismatch *mismatch)
{
	struct step_list steps = { 0 };

	for_each (const struct wanted, wanted, mismatch->unmet)
		steps_add_all(&steps, advice_to_build_with(inventory, mismatch->install,
		                                           wanted->component, wanted->spec));
	return steps;
}

static struct step_list steps_for(const struct diagnosis *diagnosis,
                                  const struct install_mismatch *mismatch)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct install *install = mismatch->install;

	switch (mismatch->remedy) {
	case REMEDY_BUILD_PARTS:
		if (!install_is_cudnn(install))
			return advice_build_parts(inventory, install, wish_of(diagnosis->request));
		return advice_reinstall_cudnn(inventory, (const struct cudnn *)install);
	case REMEDY_COMPONENTS:
		return steps_for_components(inventory, mismatch);
	case REMEDY_REINSTALL:
		if (!install_is_cudnn(install))
			return advice_reinstall_toolkit(inventory, (const struct toolkit *)install);
		return advice_reinstall_cudnn(inventory, (const struct cudnn *)install);
	case REMEDY_OLDER_COMPILER:
		return advice_compiler(mismatch->gcc);
	case REMEDY_CLOSE_FOLDERS:
		return steps_to_close(inventory->machine, install);
	case REMEDY_NAME_IT:
		return STEPS(step_advise(
			"if you trust %s, activate it, or name it with --python or --cuda",
			install->home));
	default:
		return diagnosis->selection.stack ? steps_away_from(diagnosis, install)
		                                  : steps_for_stack(diagnosis);
	}
}

static const char *headline(const struct install_mismatch *mismatch)
{
	static const struct {
		const char *id, *text;
	} headlines[] = {
		{ "driver-too-old", "the driver is too old for" },
		{ "gpu-arch-unsupported", "the GPU architecture is not supported by" },
		{ "host-toolchain-too-new", "the host compiler is too new for" },
		{ "cudnn-build-incompatible", "no usable toolkit matches" },
		{ "header-lib-mismatch", "headers and libraries would not match with" },
		{ "wrong-toolkit-selected", "nvcc and the runtime do not match in" },
		{ "install-unsafe", "it is not safe to choose" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(headlines); i++)
		if (str_eq(headlines[i].id, mismatch->finding))
			return headlines[i].text;
	return "a part is missing from";
}

static const char *message_for(const struct install_mismatch *mismatch, enum severity severity,
                               size_t count)
{
	const struct install *install = mismatch->install;

	if (mismatch->by_request && severity == SEVERITY_ERROR)
		return str_fmt("no install of %s has what is required", install->kind);
	if (mismatch->by_request)
		return str_fmt("other installs of %s do not meet the requirement", install->kind);
	if (count > 1)
		return str_fmt("%s %zu installs of %s", headline(mismatch), count, install->kind);
	return str_fmt("%s %s %s", headline(mismatch), install->kind,
	               version_label(install->version));
}

/* Installs of one kind that are ruled out alike share a finding, which `groups` remembers. */
static void report_mismatch(struct diagnosis *diagnosis, struct map *groups,
                            const struct install_mismatch *mismatch, enum severity severity)
{
	const struct install *install = mismatch->install;
	const char *key = str_fmt("%s %s %d %d", mismatch->finding, install->kind,
	                          mismatch->by_request, severity);
	struct finding *finding = map_get(groups, key);

	if (!finding) {
		finding = finding_add(&diagnosis->findings, mismatch->finding, severity, "%s", "");
		if (!mismatch->by_request)
			finding->fault = fault_in_install(install, mismatch->finding);
		finding->steps = steps_for(diagnosis, mismatch);
		map_put(groups, key, finding);
	} else if (severity == SEVERITY_WARNING) {
		steps_add_all(&finding->steps, steps_for(diagnosis, mismatch));
	}
	finding_show(finding, "%s: %s", install_label(install), mismatch->reason);
	finding->message = message_for(mismatch, severity, finding->evidence.count);
}

static void report_none_installed(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *what = inventory->toolkits.count ? "cuDNN"
	                   : inventory->cudnns.count || diagnosis->request->no_cudnn
	                           ? "CUDA toolkit"
	                           : "CUDA toolkit or cuDNN";
	struct finding *finding = finding_add(&diagnosis->findings, "component-missing",
	                                      SEVERITY_ERROR, "no %s was found", what);

	for_each (const char, source, inventory->sources)
		finding_show(finding, "looked in %s", source);
	finding->steps = steps_for_stack(diagnosis);
	list_add(&finding->steps,
	         step_advise(
			 "if one is installed somewhere else, name the place with --search DIR"));
}

/* Whether every toolkit or cuDNN is ruled out; with `by_request`, by the user's request. */
static bool all_are_rejected(const struct diagnosis *diagnosis, bool of_cudnn, bool by_request)
{
	const struct inventory *inventory = diagnosis->inventory;
	size_t count = 0;

	for_each (struct install_mismatch, mismatch, diagnosis->selection.mismatches)
		count += install_is_cudnn(mismatch->install) == of_cudnn &&
		         (mismatch->by_request || !by_request);
	return count >= (of_cudnn ? inventory->cudnns.count : inventory->toolkits.count);
}

/* Reports the toolkits or the cuDNNs, if each of them only has another version than was asked for.
 */
static bool report_version_not_found(struct diagnosis *diagnosis, bool of_cudnn)
{
	const struct install_mismatch *first = NULL;
	struct strlist found = { 0 };
	struct strlist places = { 0 };

	for_each (struct install_mismatch, mismatch, diagnosis->selection.mismatches) {
		if (install_is_cudnn(mismatch->install) != of_cudnn)
			continue;
		if (!mismatch->version)
			return false;
		first = first ? first : mismatch;
		strlist_add_new(&found, version_label(mismatch->install->version));
		list_add(&places, str_fmt("%s is in %s", version_label(mismatch->install->version),
		                          mismatch->install->root));
	}
	if (!first || !all_are_rejected(diagnosis, of_cudnn, true))
		return false;

	struct finding *finding = finding_add(
		&diagnosis->findings, first->finding, SEVERITY_ERROR, "%s %s not found (found %s)",
		first->install->kind, first->version->spec, strlist_abridge(found, MOST_VERSIONS));

	finding->evidence = places;
	if (!str_starts(first->version->origin, "--"))
		finding_show(finding, "%s", first->reason);
	finding->steps = steps_for(diagnosis, first);
	return true;
}

/* A group's fix is that of its first install, so those that can be completed go first. */
static struct install_mismatch_list nearest_first(struct install_mismatch_list mismatches)
{
	struct install_mismatch_list sorted = { 0 };

	for_each (struct install_mismatch, mismatch, mismatches)
		if (mismatch->unmet.count)
			list_add(&sorted, mismatch);
	for_each (struct install_mismatch, mismatch, mismatches)
		if (!mismatch->unmet.count)
			list_add(&sorted, mismatch);
	return sorted;
}

void rule_no_stack(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct map groups = { 0 };

	if (diagnosis->selection.stack)
		return;
	if (!inventory->toolkits.count ||
	    (!inventory->cudnns.count && !diagnosis->request->no_cudnn))
		report_none_installed(diagnosis);

	bool lacks_cuda = report_version_not_found(diagnosis, false);
	bool lacks_cudnn = report_version_not_found(diagnosis, true);

	for_each (struct install_mismatch, mismatch,
	          nearest_first(diagnosis->selection.mismatches)) {
		bool blocks = all_are_rejected(diagnosis, install_is_cudnn(mismatch->install),
		                               mismatch->by_request);

		if (!(install_is_cudnn(mismatch->install) ? lacks_cudnn : lacks_cuda))
			report_mismatch(diagnosis, &groups, mismatch,
			                blocks ? SEVERITY_ERROR : SEVERITY_NOTE);
	}
}

/* If a stack is selected, an unfit install matters only if the environment leads to it. */
void rule_unfit_installs(struct diagnosis *diagnosis)
{
	struct map groups = { 0 };

	if (!diagnosis->selection.stack)
		return;
	for_each (struct install_mismatch, mismatch, diagnosis->selection.mismatches) {
		const struct install *install = mismatch->install;
		bool misses_target = str_eq(mismatch->finding, "gpu-arch-unsupported") &&
		                     diagnosis->request->arches.count;
		bool is_reached = install->reach > REACH_ON_PATH ||
		                  strlist_has(install->found_by, "PATH") ||
		                  strlist_has(install->found_by, "LD_LIBRARY_PATH");

		if (!mismatch->by_request)
			report_mismatch(diagnosis, &groups, mismatch,
			                is_reached && !misses_target ? SEVERITY_WARNING
			                                             : SEVERITY_NOTE);
	}
}
