#include "remedy/census.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/path.h"
#include "base/permissions.h"
#include "base/pool.h"

/* In the file, this is followed by the numbers, path and target of each entry, and then again by
 * itself. Each of those ends with a NUL. */
#define MARK "cudacfg census 1"

static void add(struct census *census, struct census_entry *entry)
{
	entry->number = census->entries.count;
	list_add(&census->entries, entry);
	map_put(&census->by_path, entry->path, entry);
}

static struct census_entry entry_from(const char *path, const struct stat *status)
{
	return (struct census_entry){ path,           status->st_mode, status->st_uid,
		                      status->st_gid, status->st_size, status->st_mtim,
		                      .target = "" };
}

static bool is_nested(const char *prefix, const char *path)
{
	const char *dir = path_join(prefix, path);

	if (str_matches(path, ".*|envs|pkgs"))
		return true;
	return !str_has(path, "-packages/") && (access(path_join(dir, "pyvenv.cfg"), F_OK) == 0 ||
	                                        access(path_join(dir, "conda-meta"), F_OK) == 0);
}

/* A socket, a FIFO or a device is nothing that an installer makes. */
static bool add_path(struct census *census, const char *path, struct error *error)
{
	const char *full = census->prefix ? path_join(census->prefix, path) : path;
	struct stat status;

	if (lstat(full, &status) != 0)
		return errno == ENOENT || fail_errno(error, "examine", full);

	struct census_entry entry = entry_from(path, &status);

	if (S_ISLNK(entry.mode) && !(entry.target = read_link(full)))
		return fail_errno(error, "read the link", full);
	if (S_ISREG(entry.mode) || S_ISLNK(entry.mode) ||
	    (S_ISDIR(entry.mode) && census->prefix && !is_nested(census->prefix, path)))
		add(census, COPY(&entry));
	else
		list_add(&census->foreign, path);
	return true;
}

static bool add_content(struct census *census, const char *dir, struct strlist mounts,
                        struct error *error)
{
	const char *full = path_join(census->prefix, dir);
	DIR *stream = opendir(full);
	bool is_read = true;

	if (!stream)
		return fail_errno(error, "list", full);
	for (struct dirent *found; is_read && (errno = 0, found = readdir(stream));) {
		const char *path = str_fmt("%s%s%s", dir, *dir ? "/" : "", found->d_name);

		if (strlist_has(mounts, path))
			list_add(&census->foreign, path);
		else if (!str_eq(found->d_name, ".") && !str_eq(found->d_name, ".."))
			is_read = add_path(census, path, error);
	}
	is_read = is_read && (!errno || fail_errno(error, "list", full));
	closedir(stream);
	return is_read;
}

/* The table also shows bind mounts, which a device number does not. */
static struct strlist mounts_below(const char *prefix)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	const char *start = str_fmt("%s/", prefix);
	struct strlist mounts = { 0 };

	for (struct mntent *mount; table && (mount = getmntent(table));)
		strlist_add(&mounts, str_skip(str_dup(mount->mnt_dir), start));
	if (table)
		endmntent(table);
	return mounts;
}

struct census *census_of_prefix(const char *prefix, struct error *error)
{
	struct census *census = MAKE(struct census, .prefix = prefix);
	struct strlist mounts = mounts_below(prefix);

	if (!add_content(census, "", mounts, error))
		return NULL;
	for (size_t i = 0; i < census->entries.count; i++)
		if (S_ISDIR(census->entries.items[i]->mode) &&
		    !add_content(census, census->entries.items[i]->path, mounts, error))
			return NULL;
	return census;
}

struct census *census_of_files(struct strlist paths, struct error *error)
{
	struct census *census = NEW(struct census);

	for_each (const char, path, paths)
		if (!census_find(census, path) && !add_path(census, path, error))
			return NULL;
	return census;
}

struct census *census_renew(const struct census *census, struct error *error)
{
	struct strlist paths = { 0 };

	if (census->prefix)
		return census_of_prefix(census->prefix, error);
	for_each (struct census_entry, entry, census->entries)
		list_add(&paths, entry->path);
	return census_of_files(paths, error);
}

static bool write_whole(const char *file, const struct strbuf *bytes)
{
	const char *part = str_fmt("%s.part", file);
	int fd = open(part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd >= 0 &&
	       close_after(fd, write_all(fd, bytes->data, bytes->length) && fsync(fd) == 0) &&
	       inherit_owner(part) && rename(part, file) == 0;
}

bool census_write(const struct census *census, const char *file, struct error *error)
{
	struct strbuf bytes = { 0 };

	strbuf_add_bytes(&bytes, MARK, sizeof(MARK));
	for_each (struct census_entry, entry, census->entries) {
		strbuf_addf(&bytes, "%u %u %u %lld %lld %ld", entry->mode, entry->owner,
		            entry->group, (long long)entry->size, (long long)entry->modified.tv_sec,
		            entry->modified.tv_nsec);
		strbuf_add_char(&bytes, '\0');
		strbuf_add_bytes(&bytes, entry->path, strlen(entry->path) + 1);
		strbuf_add_bytes(&bytes, entry->target, strlen(entry->target) + 1);
	}
	strbuf_add_bytes(&bytes, MARK, sizeof(MARK));
	return write_whole(file, &bytes) || fail_errno(error, "write", file);
}

/* An environment may have come from a stranger, and its census with it. */
static bool may_follow(const struct census *census, const struct census_entry *entry)
{
	const char *slash = strrchr(entry->path, '/');
	const char *name = slash ? slash + 1 : entry->path;
	const struct census_entry *parent =
		slash ? census_find(census, str_ndup(entry->path, (size_t)(slash - entry->path)))
		      : NULL;

	if (!census->prefix)
		return entry->path[0] == '/' && S_ISREG(entry->mode);
	return *name && !str_matches(name, ".|..") && !census_find(census, entry->path) &&
	       (!slash || (parent && S_ISDIR(parent->mode)));
}

static long long next_number(char **text)
{
	return strtoll(*text, text, 10);
}

static bool add_record(struct census *census, const char *const *fields)
{
	struct census_entry *entry = MAKE(struct census_entry, fields[1], .target = fields[2]);
	char *numbers = str_dup(fields[0]);

	entry->mode = (mode_t)next_number(&numbers);
	entry->owner = (uid_t)next_number(&numbers);
	entry->group = (gid_t)next_number(&numbers);
	entry->size = next_number(&numbers);
	entry->modified.tv_sec = next_number(&numbers);
	entry->modified.tv_nsec = next_number(&numbers);
	if (*numbers || !may_follow(census, entry))
		return false;
	add(census, entry);
	return true;
}

static bool parse(struct census *census, const struct strbuf *bytes)
{
	struct strlist fields = { 0 };

	for (size_t at = 0; at < bytes->length; at += strlen(bytes->data + at) + 1)
		list_add(&fields, bytes->data + at);
	if (fields.count % 3 != 2 || !str_eq(fields.items[0], MARK) ||
	    !str_eq(fields.items[fields.count - 1], MARK))
		return false;
	for (size_t i = 1; i + 1 < fields.count; i += 3)
		if (!add_record(census, fields.items + i))
			return false;
	return true;
}

struct census *census_read(const char *file, const char *prefix, struct error *error)
{
	struct census *census = MAKE(struct census, .prefix = prefix);
	struct strbuf bytes;
	bool is_read = read_file(file, MAX_CENSUS, &bytes, error) &&
	               (parse(census, &bytes) || fail(error, "%s is damaged", file));

	return is_read ? census : NULL;
}

const struct census_entry *census_find(const struct census *census, const char *path)
{
	return map_get(&census->by_path, path);
}

const char *census_full_path(const struct census *census, const struct census_entry *entry)
{
	return census->prefix ? path_join(census->prefix, entry->path) : entry->path;
}

/* An image's layer, like other archives, keeps only whole seconds. */
bool census_entries_agree(const struct census_entry *old, const struct census_entry *new)
{
	if (!old || !new)
		return old == new;
	if ((old->mode & S_IFMT) != (new->mode &S_IFMT))
		return false;
	if (!S_ISREG(old->mode))
		return str_eq(old->target, new->target);
	return old->size == new->size && old->modified.tv_sec == new->modified.tv_sec &&
	       (old->modified.tv_nsec == new->modified.tv_nsec || !new->modified.tv_nsec);
}

bool census_entry_describes(const struct census_entry *entry, const struct stat *status)
{
	struct census_entry now = entry_from(entry->path, status);

	return census_entries_agree(entry, &now);
}
