#include "remedy/snapshot.h"

#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/copy.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/pool.h"

#define SITE "lib*/python*/site-packages"

/*
 * conda appends to its history and rewrites its records, pip edits easy-install.pth, and an old uv
 * empties its lock. It also overwrites the __init__.py of a namespace that two wheels share.
 */
static const char *const rewritten_in_place[] = {
	"conda-meta/*", ".lock", ".messages.txt", SITE "/*", SITE "/*/__init__.py",
};

const char *snapshot_file(const struct snapshot *snapshot, const struct census_entry *entry)
{
	return str_fmt("%s/%zu", snapshot->dir, entry->number);
}

static bool matches(const char *path, const char *pattern)
{
	return fnmatch(pattern, path, FNM_PATHNAME) == 0;
}

static bool receives_packages(const char *path)
{
	return str_matches(str_until(path, "/"), INSTALLERS_PLACES "|conda-meta") &&
	       (!strchr(path, '/') || matches(path, "lib*/python*") || str_matches(path, SITE "*"));
}

static bool leads_out(const struct census *census, const struct census_entry *link)
{
	char real[PATH_MAX];

	return realpath(census_full_path(census, link), real) &&
	       !path_within(real, census->prefix) && access(str_fmt("%s/", real), W_OK) == 0;
}

static bool check_is_whole(const struct census *census, struct error *error)
{
	for_each (struct census_entry, entry, census->entries)
		if (S_ISLNK(entry->mode) && receives_packages(entry->path) &&
		    leads_out(census, entry))
			return fail(error, "%s is a link to a folder outside the environment",
			            census_full_path(census, entry));
	for_each (const char, path, census->foreign)
		if (receives_packages(path))
			return fail(error, "%s is a mount or a special file",
			            path_join(census->prefix, path));
	return true;
}

/*
 * A file with a second link came from an installer's cache, and is replaced whole. The others,
 * outside site-packages, include what conda's link scripts regenerate and what people edit.
 */
static bool needs_copy(const struct census_entry *entry, const char *full,
                       bool installer_overwrites)
{
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(rewritten_in_place); i++)
		if (matches(entry->path, rewritten_in_place[i]))
			return entry->size <= MAX_FILE_LIST;
	return (installer_overwrites ||
	        (entry->size <= MIB && !str_has(entry->path, "-packages/") &&
	         !str_ends(entry->path, ".pyc"))) &&
	       lstat(full, &status) == 0 && status.st_nlink == 1;
}

static bool save_file(const struct snapshot *snapshot, const struct census_entry *entry,
                      bool installer_overwrites, struct error *error)
{
	const char *full = census_full_path(snapshot->before, entry);
	const char *saved = snapshot_file(snapshot, entry);

	if (interrupt_pending())
		return fail(error, "interrupted");
	return (snapshot->before->prefix && !needs_copy(entry, full, installer_overwrites) &&
	        link(full, saved) == 0) ||
	       copy_file(full, saved, error);
}

bool snapshot_take(const struct snapshot *snapshot, bool installer_overwrites, struct error *error)
{
	if (!check_is_whole(snapshot->before, error))
		return false;
	for_each (struct census_entry, entry, snapshot->before->entries)
		if (S_ISREG(entry->mode) &&
		    !save_file(snapshot, entry, installer_overwrites, error))
			return false;
	return census_write(snapshot->before, path_join(snapshot->dir, "before"), error);
}

bool snapshot_is_in(const char *dir)
{
	return access(path_join(dir, "before"), F_OK) == 0;
}

bool snapshot_close(struct snapshot *snapshot, struct error *error)
{
	snapshot->after = census_renew(snapshot->before, error);
	return snapshot->after &&
	       census_write(snapshot->after, path_join(snapshot->dir, "after"), error);
}

bool snapshot_open(struct snapshot *snapshot, const char *dir, const char *prefix,
                   struct error *error)
{
	const char *after = path_join(dir, "after");

	*snapshot = (struct snapshot){ dir, .before = census_read(path_join(dir, "before"), prefix,
		                                                  error) };
	return snapshot->before &&
	       (access(after, F_OK) != 0 || (snapshot->after = census_read(after, prefix, error)));
}

void snapshot_remove(const char *dir)
{
	struct stat status;

	if (lstat(dir, &status) == 0 && S_ISDIR(status.st_mode))
		unlink(path_join(dir, "before"));
	remove_tree(dir);
}

long long snapshot_room(const struct snapshot *snapshot)
{
	long long bytes = 0;
	struct stat status;

	for_each (struct census_entry, entry, snapshot->before->entries)
		if (S_ISREG(entry->mode) && lstat(snapshot_file(snapshot, entry), &status) == 0 &&
		    (status.st_nlink == 1 ||
		     !census_entries_agree(entry, census_find(snapshot->after, entry->path))))
			bytes += entry->size;
	return bytes;
}

struct strlist snapshot_damage(const struct snapshot *snapshot)
{
	struct strlist paths = { 0 };
	struct stat status;

	for_each (struct census_entry, entry, snapshot->before->entries)
		if (S_ISREG(entry->mode) && (lstat(snapshot_file(snapshot, entry), &status) != 0 ||
		                             !census_entry_describes(entry, &status)))
			list_add(&paths, entry->path);
	return paths;
}
