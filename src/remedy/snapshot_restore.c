/* The part of snapshot.h that puts the files back. */
#include "remedy/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/atomic.h"
#include "base/bounds.h"
#include "base/copy.h"
#include "base/path.h"

static void add_records(struct strbuf *text, const struct snapshot *snapshot,
                        const struct census *census)
{
	struct strbuf bytes;

	for_each (struct census_entry, entry, census->entries)
		if ((str_ends(entry->path, ".dist-info/RECORD") ||
		     str_starts(entry->path, "conda-meta/")) &&
		    read_file(census == snapshot->before ? snapshot_file(snapshot, entry)
		                                         : census_full_path(census, entry),
		              MAX_FILE_LIST, &bytes, NULL))
			strbuf_add(text, strbuf_text(&bytes));
}

/* Any folder may be a conda package's, as nvvm/ is. A wheel's RECORD starts from site-packages. */
static bool belongs_to_package(const struct restoration *restoration, struct strbuf *records,
                               const struct census_entry *top)
{
	const struct snapshot *snapshot = restoration->snapshot;

	if (str_matches(top->path, INSTALLERS_PLACES) ||
	    (S_ISDIR(top->mode) && census_find(snapshot->before, "conda-meta")))
		return true;
	if (!records->length) {
		add_records(records, snapshot, snapshot->before);
		add_records(records, snapshot, restoration->now);
	}
	for_each (const char, end, STRLIST(",", "/"))
		if (str_has(strbuf_text(records), str_fmt("../../../%s%s", top->path, end)))
			return true;
	return str_has(strbuf_text(records), str_fmt("\"_path\": \"%s\"", top->path));
}

static void find_places(struct restoration *restoration)
{
	const struct census *both[] = { restoration->snapshot->before, restoration->now };
	struct strbuf records = { 0 };

	for (size_t i = 0; i < 2; i++)
		for_each (struct census_entry, entry, both[i]->entries)
			if (!strchr(entry->path, '/') &&
			    belongs_to_package(restoration, &records, entry))
				strlist_add_new(&restoration->places, entry->path);
}

static bool is_left_alone(const struct restoration *restoration, const char *path)
{
	return restoration->now->prefix && !strlist_has(restoration->places, str_until(path, "/"));
}

/* Two builds of a package may give a file the same size and time, so those prove nothing here. */
static bool is_in_place(const struct restoration *restoration, const struct census_entry *old)
{
	const struct census_entry *now = census_find(restoration->now, old->path);

	if (!S_ISREG(old->mode))
		return census_entries_agree(old, now);
	return now && now->mode == old->mode &&
	       files_are_alike(snapshot_file(restoration->snapshot, old),
	                       census_full_path(restoration->now, now));
}

static bool may_be_work(const struct snapshot *snapshot, const struct census_entry *entry)
{
	return !S_ISDIR(entry->mode) && !str_has(entry->path, "__pycache__/") &&
	       !census_entries_agree(census_find(snapshot->before, entry->path), entry) &&
	       !(snapshot->after &&
	         census_entries_agree(census_find(snapshot->after, entry->path), entry));
}

static bool check_saved(const struct restoration *restoration, const struct census_entry *old,
                        struct error *error)
{
	const char *full = census_full_path(restoration->now, old);
	struct stat status;

	if (strlist_has(restoration->now->foreign, old->path))
		return fail(error, "%s has become a mount or another environment", full);
	return !S_ISREG(old->mode) ||
	       (lstat(snapshot_file(restoration->snapshot, old), &status) == 0 &&
	        S_ISREG(status.st_mode)) ||
	       fail(error, "the snapshot has lost its copy of %s", full);
}

static void find_surplus(struct restoration *restoration, const struct map *staying, bool is_fresh)
{
	for_each (struct census_entry, entry, restoration->now->entries) {
		if (map_get(staying, entry->path) || is_left_alone(restoration, entry->path))
			continue;
		list_add(&restoration->surplus, entry);
		if (!is_fresh && may_be_work(restoration->snapshot, entry))
			list_add(&restoration->work, entry->path);
	}
	strlist_sort(&restoration->work);
}

bool restoration_plan(struct restoration *restoration, const struct snapshot *snapshot,
                      bool is_fresh, struct error *error)
{
	struct map staying = { 0 };

	*restoration =
		(struct restoration){ snapshot, .now = census_renew(snapshot->before, error) };
	if (!restoration->now)
		return false;
	find_places(restoration);
	for_each (struct census_entry, old, snapshot->before->entries) {
		if (is_left_alone(restoration, old->path) || is_in_place(restoration, old))
			map_put(&staying, old->path, old);
		else if (check_saved(restoration, old, error))
			list_add(&restoration->missing, old);
		else
			return false;
	}
	find_surplus(restoration, &staying, is_fresh);
	for_each (const char, path, snapshot_damage(snapshot))
		if (!is_left_alone(restoration, path))
			list_add(&restoration->damaged, path);
	return true;
}

/* A single file may lie on another file system, and keeps its place until it is replaced. */
static bool keep_aside(const struct restoration *restoration, const char *path, struct error *error)
{
	const char *prefix = restoration->now->prefix;
	const char *in_folder = str_skip(path, str_fmt("%s/", path_dir(restoration->kept_in)));
	const char *kept =
		path_tidy(str_fmt("%s/%s", restoration->kept_in, str_or(in_folder, path)));

	if (!make_private_folders(path_dir(kept), error))
		return false;
	if (!prefix)
		return copy_file(path, kept, error);
	return rename(path_join(prefix, path), kept) == 0 ||
	       fail_errno(error, "move aside", path_join(prefix, path));
}

static bool keep_work(struct restoration *restoration, const char *dir, struct error *error)
{
	if (!restoration->work.count)
		return true;
	for (int number = 1; !restoration->kept_in || access(restoration->kept_in, F_OK) == 0;
	     number++)
		restoration->kept_in = str_fmt("%s/.cudacfg-kept-%d", dir, number);
	for_each (const char, path, restoration->work)
		if (!keep_aside(restoration, path, error))
			return false;
	return true;
}

/* A folder stays if it holds something that is not ours to remove. */
static bool remove_surplus(const struct restoration *restoration, struct error *error)
{
	for (size_t i = restoration->surplus.count; i--;) {
		const char *full =
			census_full_path(restoration->now, restoration->surplus.items[i]);

		if (remove(full) != 0 && errno != ENOENT && errno != ENOTEMPTY)
			return fail_errno(error, "remove", full);
	}
	return true;
}

/* Somebody may have changed the mode of a linked file. A new copy gets the old mode back. */
static bool put_file(const struct snapshot *snapshot, const struct census_entry *old,
                     const char *full, struct error *error)
{
	const char *saved = snapshot_file(snapshot, old);
	const char *part = path_join(snapshot->dir, "part");
	struct stat status;

	if (lstat(saved, &status) == 0 && status.st_mode == old->mode && link(saved, full) == 0)
		return true;
	unlink(part);
	return copy_file(saved, part, error) &&
	       (((status.st_mode == old->mode || chmod(part, old->mode & ACCESSPERMS) == 0) &&
	         rename(part, full) == 0) ||
	        fail_errno(error, "restore", full));
}

static bool set_time(const char *full, const struct census_entry *old)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, old->modified };

	return utimensat(AT_FDCWD, full, times, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Only root can give it away, so in a shared environment it may stay this user's. */
static bool set_owner_and_time(const char *full, const struct census_entry *old,
                               struct error *error)
{
	set_time(full, old);
	return lchown(full, old->owner, old->group) == 0 || errno == EPERM || errno == EINVAL ||
	       errno == ENOTSUP || fail_errno(error, "restore the owner of", full);
}

static bool put_single_file(const struct snapshot *snapshot, const struct census_entry *old,
                            struct error *error)
{
	struct strbuf bytes;

	if (!read_file(snapshot_file(snapshot, old), MAX_LIST, &bytes, error) ||
	    !atomic_replace(old->path, &bytes, error))
		return false;
	/* Both are refused for another user's file, which has then kept its mode. */
	chmod(old->path, old->mode & ACCESSPERMS);
	set_time(old->path, old);
	return true;
}

static bool put_back(const struct snapshot *snapshot, const struct census_entry *old,
                     struct error *error)
{
	const char *full = census_full_path(snapshot->before, old);

	if (!snapshot->before->prefix)
		return put_single_file(snapshot, old, error);
	if (S_ISREG(old->mode))
		return put_file(snapshot, old, full, error);
	return (S_ISDIR(old->mode) ? mkdir(full, 0700) : symlink(old->target, full)) == 0 ||
	       fail_errno(error, "restore", full);
}

static void open_folders(const struct restoration *restoration)
{
	for_each (struct census_entry, entry, restoration->now->entries)
		if (S_ISDIR(entry->mode) && !(entry->mode & S_IWUSR) &&
		    !is_left_alone(restoration, entry->path))
			chmod(census_full_path(restoration->now, entry),
			      (entry->mode & ALLPERMS) | S_IWUSR);
}

/* An installer may have removed one, and made it anew. */
static bool finish_folders_and_links(const struct restoration *restoration, struct error *error)
{
	struct stat status;

	for_each (struct census_entry, old, restoration->snapshot->before->entries) {
		if (S_ISREG(old->mode) || is_left_alone(restoration, old->path))
			continue;

		const char *full = census_full_path(restoration->now, old);

		if (lstat(full, &status) != 0 ||
		    (S_ISDIR(status.st_mode) && status.st_mode != old->mode &&
		     chmod(full, old->mode & ALLPERMS) != 0))
			return fail_errno(error, "restore the mode of", full);
		if (!set_owner_and_time(full, old, error))
			return false;
	}
	return true;
}

bool restoration_run(struct restoration *restoration, const char *dir, struct error *error)
{
	open_folders(restoration);
	if (!keep_work(restoration, dir, error) ||
	    (restoration->now->prefix && !remove_surplus(restoration, error)))
		return false;
	for_each (struct census_entry, old, restoration->missing)
		if (!put_back(restoration->snapshot, old, error))
			return false;
	return finish_folders_and_links(restoration, error);
}
