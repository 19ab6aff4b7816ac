/* Dead mounts: a path on one is an error if the user named it, and is otherwise skipped. */
#include "cli/cli.h"

#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "host/mounts.h"

static bool all_answer(struct machine *machine, struct strlist paths, struct error *error)
{
	for_each (const char, path, paths)
		if (!str_eq(path, "-") && !fs_answers(machine, fs_absolute(machine, path), error))
			return false;
	return true;
}

/* These options also take a version, or the name of a program or a package. */
static void add_those_with_slash(struct strlist *paths, struct strlist words)
{
	for_each (const char, word, words)
		if (strchr(word, '/'))
			list_add(paths, word);
}

static struct strlist host_paths(const struct command *command, const struct options *options)
{
	const struct strlist lists[] = { options->root,       options->config, options->target,
		                         options->template,   options->keep,   options->theanorc,
		                         options->requirement };
	struct strlist paths = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		strlist_add_all(&paths, lists[i]);
	add_those_with_slash(&paths, options->pkg_config);
	if (str_matches(command->name, "detect|write|explain|diff"))
		strlist_add_all(&paths, options->operands);
	if (str_eq(command->name, "run"))
		add_those_with_slash(&paths, STRLIST(strlist_first(options->operands)));
	return paths;
}

static struct strlist machine_paths(const struct command *command, const struct options *options)
{
	const struct strlist lists[] = { options->cuda, options->cudnn, options->python,
		                         options->ccbin };
	struct strlist paths = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		add_those_with_slash(&paths, lists[i]);
	strlist_add_all(&paths, options->search);
	strlist_add_all(&paths, options->build);
	if (str_matches(command->name, "why|check|fix"))
		strlist_add_all(&paths, options->operands);
	return paths;
}

bool named_paths_answer(const struct command *command, const struct options *options,
                        struct error *error)
{
	if (!mounts_may_hang())
		return true;

	struct machine *machine = machine_open(NULL, error);

	if (!all_answer(machine, host_paths(command, options), error))
		return false;
	/* A root that cannot be used is the command's to report. */
	if (options->root.count)
		machine = machine_open(last(options->root), NULL);
	return !machine || all_answer(machine, machine_paths(command, options), error);
}

void drop_unreachable_entries(struct machine *machine, const char *variable)
{
	struct strlist entries = path_list_split(variable, getenv(variable));
	struct strlist kept = { 0 };

	for_each (const char, entry, entries)
		if (!fs_is_out_of_reach(machine, entry))
			list_add(&kept, entry);
	if (kept.count < entries.count)
		setenv(variable, strlist_join(kept, ":"), true);
}

void keep_children_off_dead_mounts(struct machine *machine)
{
	if (machine->root || !machine->has_far_mounts)
		return;
	for_each (const char, variable, search_path_variables())
		drop_unreachable_entries(machine, variable);
}

bool prepare_for_compilers(struct machine *machine, struct error *error)
{
	struct strlist programs = { 0 };

	add_those_with_slash(&programs,
	                     STRLIST(strlist_first(shell_split(env_get(machine, "CC")))));
	if (fs_is_out_of_reach(machine, machine->cwd) && chdir("/") != 0)
		return fail_errno(error, "leave", machine->cwd);
	return all_answer(machine, programs, error);
}

void remark_on_dead_mounts(void)
{
	static size_t remarked;
	struct mount_list missed = mounts_missed();

	for (; remarked < missed.count; remarked++)
		remark("warning: the mount %s, so what is on it was left out",
		       mount_trouble(missed.items[remarked]));
}
