#include "packages/resolve/resolver.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/secrets.h"
#include "host/scratch.h"

enum {
	MAX_QUOTED = 1500
};

const char *resolver_folder(struct resolver *resolver, struct error *error)
{
	if (resolver->forbidden) {
		fail(error, "%s", resolver->forbidden);
		return NULL;
	}
	if (!resolver->scratch && !(resolver->scratch = scratch_create(resolver->machine, error)))
		return NULL;

	const char *dir = str_fmt("%s/%d", resolver->scratch, ++resolver->folders);

	return mkdir(dir, 0700) == 0 || fail_errno(error, "make", dir) ? dir : NULL;
}

const char *resolver_offline(const struct resolver *resolver)
{
	bool is_set = str_matches(env_get(resolver->machine, "UV_OFFLINE"), "1|[tTyY]*|[oO][nN]");

	return str_or(resolver->forbidden, is_set ? "UV_OFFLINE is set" : NULL);
}

void resolver_end(struct resolver *resolver)
{
	if (resolver->scratch)
		scratch_remove(resolver->scratch);
	resolver->scratch = NULL;
}

/* Neither a home folder, /tmp nor an environment that the user has activated is a stranger's
 * project. */
static bool is_in_project(const struct resolver *resolver, const char *path)
{
	struct machine *machine = resolver->machine;
	const char *dir = fs_real(machine, resolver->project_dir);

	if (!dir || path_within(fs_real(machine, env_home_path(machine, ".")), dir) ||
	    str_eq(dir, "/tmp") || path_within(path, env_get(machine, "VIRTUAL_ENV")) ||
	    path_within(path, env_get(machine, "CONDA_PREFIX")))
		return false;
	return path_within(fs_real(machine, path_dir(path)), dir) ||
	       path_within(fs_real(machine, path), dir);
}

static bool may_run(const struct resolver *resolver, const char *path)
{
	return *path == '/' && fs_is_program(resolver->machine, path) &&
	       !is_in_project(resolver, path);
}

static const char *program_named(const struct resolver *resolver, const char *name)
{
	if (*name == '/')
		return may_run(resolver, name) ? name : NULL;

	const char *own = fs_own_prefix(resolver->machine);
	const char *beside = own ? str_fmt("%s/bin/%s", own, name) : NULL;

	if (beside && fs_is_program(resolver->machine, beside))
		return beside;
	for_each (const char, dir, env_entries(resolver->machine, "PATH")) {
		const char *path = path_join(dir, name);

		if (may_run(resolver, path))
			return path;
	}
	return NULL;
}

const char *resolver_program(const struct resolver *resolver, struct strlist names)
{
	const char *path = NULL;

	for_each (const char, name, names)
		if (!path)
			path = program_named(resolver, name);
	return path;
}

const char *resolver_python(const struct resolver *resolver)
{
	return resolver_program(resolver, STRLIST("/usr/bin/python3", "python3"));
}

const char *resolver_failure(struct resolver *resolver, const char *tool,
                             const struct child_result *result, const char *words)
{
	if (result->end != CHILD_EXITED)
		return resolver->forbidden = str_fmt("%s %s", tool, child_end_text(result));
	if (!words)
		return str_fmt("%s %s", tool, child_end_text(result));

	/* libmamba draws its sentence as a tree, whose branches mean nothing on one line. */
	struct strlist kept = { 0 };

	for_each (const char, word, strlist_split(with_bare_hosts(words), " \t\r\n"))
		strlist_add(&kept, str_matches(word, "│|├─|└─") ? NULL : word);

	const char *line = strlist_join(kept, " ");

	return str_fmt("%s says: %.*s%s", tool, MAX_QUOTED, line,
	               strlen(line) > MAX_QUOTED ? "..." : "");
}

static bool has_entries(const struct package_listing *listing, bool of_conda)
{
	for_each (struct requirement, entry, listing->entries)
		if (!entry->is_optional && (entry->build != NULL) == of_conda &&
		    !str_matches(entry->name, of_conda ? "python|pip" : "python"))
			return true;
	return false;
}

struct resolution resolver_resolve(struct resolver *resolver, const struct package_listing *asked,
                                   const struct package_listing *preferred)
{
	struct package_listing *exact =
		MAKE(struct package_listing, asked->machine, asked->markers, asked->glibc,
	             .file = asked->file, .is_complete = true, .was_resolved = true,
	             .indexes = asked->indexes, .channels = asked->channels,
	             .own_names = asked->own_names);
	struct resolution resolution = { .failure = resolver->forbidden };

	if (!resolution.failure &&
	    (!has_entries(asked, true) || resolve_conda(resolver, asked, exact, &resolution)) &&
	    (!has_entries(asked, false) ||
	     resolve_wheels(resolver, asked, preferred, exact, &resolution)))
		resolution.exact = exact;
	return resolution;
}
