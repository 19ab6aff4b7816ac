#include "remedy/blame.h"

#include <ctype.h>
#include <jansson.h>

#include "base/bounds.h"
#include "base/path.h"
#include "remedy/startup.h"

/* How surely an assignment's value puts some text into its variable. */
enum likeness {
	UNRELATED,
	MAY_EXPAND_TO_IT, /* through a variable or ~ */
	SPELLS_IT_OUT,
};

static enum likeness likeness(const char *value, const char *variable, const char *part)
{
	bool is_list = str_matches(variable, "PATH|*LIBRARY_PATH|*INCLUDE_PATH|CPATH|LD_PRELOAD");

	if (*part ? str_has(value, part) : !*value || str_matches(value, "\"\"*|''*"))
		return SPELLS_IT_OUT;
	if (strpbrk(value, "$~") && (!is_list || str_has(value, str_fmt("/%s", path_name(part)))))
		return MAY_EXPAND_TO_IT;
	return UNRELATED;
}

/* Where `conda env config vars` has stored the variable for the active environment; or NULL. */
static const char *conda_setting(struct machine *machine, const char *variable, const char *part)
{
	const char *prefix = env_get(machine, "CONDA_PREFIX");
	const char *file = prefix ? path_join(prefix, "conda-meta/state") : NULL;
	json_t *state = json_loads(str_or(fs_read_text(machine, file, MAX_TEXT_FILE), ""), 0, NULL);
	bool holds_it = str_has(
		json_string_value(json_object_get(json_object_get(state, "env_vars"), variable)),
		part);

	json_decref(state);
	return holds_it ? str_fmt("%s, by conda env config vars", file) : NULL;
}

void blame_variable(struct finding *finding, struct machine *machine, const char *variable,
                    const char *part)
{
	const char *best = NULL;
	enum likeness best_likeness = UNRELATED;

	for_each (struct shell_assignment, assignment, startup_assignments(machine, variable)) {
		enum likeness score = likeness(assignment->value, variable, part);

		if (score > best_likeness) {
			best_likeness = score;
			best = str_fmt("%s:%zu: %s", assignment->file, assignment->line,
			               assignment->text);
		}
	}
	best = str_or(conda_setting(machine, variable, part), best);
	if (best)
		strlist_add_new(&finding->evidence, str_fmt("%s is set at %s", variable, best));
}

bool won_by_variable(const struct lookup *lookup)
{
	return lookup->path && isupper((unsigned char)lookup->via[0]);
}

/* The file of the lookup's name that an entry of its variable leads to, or NULL. */
static const char *file_behind(struct machine *machine, const struct lookup *lookup,
                               const char *entry)
{
	const char *name = path_name(lookup->path);

	if (str_eq(lookup->via, "LD_PRELOAD"))
		return str_eq(entry, lookup->name) ? lookup->path : NULL;
	if (str_eq(entry, lookup->dir) ||
	    fs_same(machine, path_join(machine->cwd, entry), lookup->dir))
		return lookup->path;
	return fs_real(machine, path_join(path_join(machine->cwd, entry), name));
}

void blame_search(struct finding *finding, struct machine *machine, const struct lookup *lookup,
                  const char *wanted)
{
	struct strlist culprits = { 0 };

	for_each (const char, entry, env_entries(machine, lookup->via)) {
		const char *file = file_behind(machine, lookup, entry);

		if (fs_same(machine, file, wanted))
			break;
		/* Another spelling of the same folder would bring the same file back. */
		if (fs_same(machine, file, lookup->path) || (file && wanted)) {
			strlist_add_new(&culprits, entry);
			blame_variable(finding, machine, lookup->via, entry);
		}
	}

	struct step *step = step_remove_path(machine, lookup->via, culprits);

	if (!culprits.count)
		step = step_advise("take the entry that leads to %s out of %s", lookup->path,
		                   lookup->via);
	else if (wanted && !str_eq(lookup->via, "LD_PRELOAD"))
		step->instead = path_dir(wanted);
	list_add(&finding->names, path_name(lookup->path));
	finding->fault = fault_in_folder_of(machine, lookup->path);
	finding->steps = STEPS(step);
}

struct fault fault_in_folder_of(struct machine *machine, const char *path)
{
	return (struct fault){ FAULT_IN_PATH, fs_real(machine, path_dir(path)) };
}

const char *describe_file(const struct inventory *inventory, const char *path)
{
	bool is_cudnn = str_has(path_name(path), "cudnn");
	const struct cudnn *cudnn = is_cudnn ? inventory_cudnn_of(inventory, path) : NULL;
	const struct toolkit *toolkit = is_cudnn ? NULL : inventory_toolkit_of(inventory, path);

	if (cudnn && cudnn->built_for.count)
		return str_fmt("%s (cuDNN %s for CUDA %d)", path,
		               version_label(cudnn->install.version), cudnn->built_for.part[0]);
	if (cudnn)
		return str_fmt("%s (cuDNN %s)", path, version_label(cudnn->install.version));
	return toolkit ? str_fmt("%s (CUDA %s)", path, version_label(toolkit->install.version))
	               : path;
}
