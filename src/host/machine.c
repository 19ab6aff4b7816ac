/* The part of machine.h that resolves names and lists folders, and remembers the answers. */
#include "host/machine.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "host/mounts.h"

struct resolution {
	const char *real;
	int error;
	const char *target; /* of a link, as an absolute path */
};

struct strlist image_default_environment(void)
{
	return STRLIST("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
	               "HOME=/root");
}

static bool enter_root(struct machine *machine, const char *root, struct error *error)
{
	char real[PATH_MAX];

	if (!realpath(root, real) || access(path_join(real, "./"), X_OK) != 0)
		return fail_errno(error, "use the root", root);
	machine->root = str_eq(real, "/") ? "" : str_dup(real);
	machine->environment = image_default_environment();
	return true;
}

struct machine *machine_open(const char *root, struct error *error)
{
	struct machine *machine =
		MAKE(struct machine, &disk_source, .cwd = "/", .has_far_mounts = mounts_may_hang());
	char cwd[PATH_MAX];

	if (root)
		return enter_root(machine, root, error) ? machine : NULL;
	if (getcwd(cwd, sizeof(cwd)))
		machine->cwd = str_dup(cwd);
	for (char **entry = environ; entry && *entry; entry++)
		list_add(&machine->environment, *entry);
	return machine;
}

const char *fs_absolute(const struct machine *machine, const char *path)
{
	const char *in_home = str_starts(path, "~/") ? env_home_path(machine, path + 2) : NULL;

	return in_home ? in_home : path_tidy(path_join(machine->cwd, path));
}

const char *fs_on_host(const struct machine *machine, const char *real)
{
	return machine->root ? str_fmt("%s%s", machine->root, real) : real;
}

static const struct resolution *remember(struct machine *machine, const char *path,
                                         struct resolution found)
{
	struct resolution *kept = COPY(&found);

	/* A mount may yet be found to answer, and an excluded path may yet be named. */
	if (found.error != EREMOTE)
		map_put(&machine->names, path, kept);
	return kept;
}

static const struct resolution *resolve(struct machine *machine, const char *path, int depth);

/* Resolves the last part of a path, whose folder is `real_dir`. One call to the system. */
static struct resolution resolve_name(struct machine *machine, const char *real_dir,
                                      const char *name, int depth)
{
	if (str_eq(name, ".."))
		return (struct resolution){ path_dir(real_dir), 0, NULL };

	const char *path = path_join(real_dir, name);
	const struct resolution *known = map_get(&machine->names, path);

	if (known)
		return *known;
	if (path == real_dir)
		return (struct resolution){ real_dir, 0, NULL };
	if (fs_keeps_out_of(machine, path))
		return (struct resolution){ NULL, EREMOTE, NULL };

	const char *target = machine->source->read_link(machine, path);

	if (!target && errno == EINVAL)
		return *remember(machine, path, (struct resolution){ path, 0, NULL });
	if (!target)
		return *remember(machine, path, (struct resolution){ NULL, errno, NULL });
	if (depth >= MAX_LINK_DEPTH)
		return (struct resolution){ NULL, ELOOP, NULL };
	target = path_join(real_dir, target);

	const struct resolution *end = resolve(machine, target, depth + 1);

	return *remember(machine, path, (struct resolution){ end->real, end->error, target });
}

static const struct resolution *resolve(struct machine *machine, const char *path, int depth)
{
	static const struct resolution top = { "/", 0, NULL };
	static const struct resolution too_long = { NULL, ENAMETOOLONG, NULL };
	const struct resolution *known = str_eq(path, "/") ? &top : map_get(&machine->names, path);

	if (known)
		return known;
	if (strlen(path) >= PATH_MAX)
		return &too_long;

	const struct resolution *dir = resolve(machine, path_dir(path), depth);

	if (!dir->real)
		return dir;
	return remember(machine, path, resolve_name(machine, dir->real, path_name(path), depth));
}

const char *fs_real(struct machine *machine, const char *path)
{
	if (!path || !*path) {
		errno = ENOENT;
		return NULL;
	}
	path = path_join(machine->cwd, path);

	const struct resolution *found = resolve(machine, path, 0);

	for (; found->error == EREMOTE; found = resolve(machine, path, 0))
		if (!fs_ask_next_mount(machine, path))
			return NULL;
	errno = found->error;
	return found->real;
}

const char *fs_real_in(struct machine *machine, const char *dir, const char *name)
{
	char path[PATH_MAX];
	bool fits = snprintf(path, sizeof(path), "%s/%s", dir, name) < PATH_MAX;
	const struct resolution *known = fits ? map_get(&machine->names, path) : NULL;

	return known ? known->real : fs_real(machine, path_join(dir, name));
}

struct strlist fs_dirs_on_way(struct machine *machine, const char *path)
{
	struct strlist dirs = { 0 };

	for (path = path_join(machine->cwd, path); fs_real(machine, path);
	     path = resolve(machine, path, 0)->target)
		strlist_add_new(&dirs, fs_real(machine, path_dir(path)));
	return dirs;
}

bool fs_exists(struct machine *machine, const char *path)
{
	return fs_real(machine, path) != NULL;
}

bool fs_same(struct machine *machine, const char *a, const char *b)
{
	return str_eq(fs_real(machine, a), fs_real(machine, b));
}

bool fs_is_among(struct machine *machine, const char *path, struct strlist paths)
{
	for_each (const char, other, paths)
		if (fs_same(machine, path, other))
			return true;
	return false;
}

bool fs_stat(struct machine *machine, const char *path, struct stat *status)
{
	const char *real = fs_real(machine, path);
	const struct stat *known = real ? map_get(&machine->statuses, real) : NULL;

	if (known)
		*status = *known;
	else if (real && machine->source->stat(machine, real, status))
		map_put(&machine->statuses, real, COPY(status));
	else
		return false;
	return true;
}

bool fs_is_dir(struct machine *machine, const char *path)
{
	struct stat status;

	return fs_stat(machine, path, &status) && S_ISDIR(status.st_mode);
}

bool fs_is_program(struct machine *machine, const char *path)
{
	struct stat status;

	return fs_stat(machine, path, &status) && S_ISREG(status.st_mode) &&
	       (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

long long fs_free_bytes(struct machine *machine, const char *path)
{
	struct statvfs status;

	if (machine->root || !fs_exists(machine, path) || statvfs(path, &status) != 0)
		return -1;
	return (long long)status.f_bavail * (long long)status.f_frsize;
}

bool fs_may_create_in(struct machine *machine, const char *dir)
{
	if (machine->root || fs_is_out_of_reach(machine, dir))
		return false;
	while (!fs_exists(machine, dir) && !str_eq(dir, "/"))
		dir = path_dir(dir);
	return fs_is_dir(machine, dir) && access(dir, W_OK | X_OK) == 0;
}

const char *fs_own_prefix(struct machine *machine)
{
	const char *program = machine->root ? NULL : fs_real(machine, "/proc/self/exe");

	return program && str_ends(path_dir(program), "/bin") ? path_dir(path_dir(program)) : NULL;
}

int fs_device_access(struct machine *machine, const char *path)
{
	struct stat status;

	if (!fs_stat(machine, path, &status))
		return ENOENT;
	if (!(status.st_mode & ACCESSPERMS))
		return EPERM;
	return machine->root || access(path, R_OK | W_OK) == 0 ? 0 : errno;
}

static bool is_closed_to_others(struct machine *machine, const char *path)
{
	struct stat status;

	if (!fs_stat(machine, path, &status) || status.st_uid != 0)
		return false;
	/* WSL mounts Windows' files read-only, and shows every permission on them. */
	if (str_starts(path, "/usr/lib/wsl/"))
		return true;
	/* In a sticky folder, such as /nix/store, the group cannot replace what root owns. */
	return !(status.st_mode & (status.st_mode & S_ISVTX ? S_IWOTH : S_IWOTH | S_IWGRP));
}

bool fs_anyone_may_write(struct machine *machine, const char *path)
{
	struct stat status;

	return fs_stat(machine, path, &status) && (status.st_mode & S_IWOTH);
}

bool fs_is_roots_alone(struct machine *machine, const char *path)
{
	for (path = fs_real(machine, path); is_closed_to_others(machine, path);
	     path = path_dir(path))
		if (str_eq(path, "/"))
			return true;
	return false;
}

struct lister {
	struct machine *machine;
	const char *real_dir;
	struct strlist prefixes;
	struct listing *listing;
};

static void keep_entry(const char *name, unsigned char type, void *context)
{
	const struct lister *lister = context;
	struct machine *machine = lister->machine;

	if (lister->prefixes.count && !starts_with_any(name, lister->prefixes))
		return;

	const char *path = path_join(lister->real_dir, str_dup(name));

	list_add(&lister->listing->names, path_name(path));
	/* An entry that is not a link resolves to itself, unless it is a mount or is excluded. */
	if (type != DT_LNK && type != DT_UNKNOWN &&
	    !(machine->has_far_mounts &&
	      (mount_at(fs_on_host(machine, path)) || fs_keeps_out_of(machine, path))))
		remember(machine, path, (struct resolution){ path, 0, NULL });
}

static const char *listing_key(const char *real_dir, const char *prefixes)
{
	return path_join(real_dir, *prefixes ? prefixes : "*");
}

void fs_know_listing(struct machine *machine, const char *dir, const char *prefixes,
                     struct strlist names)
{
	strlist_sort(&names);
	if (fs_exists(machine, dir))
		map_put(&machine->listings, listing_key(fs_real(machine, dir), prefixes),
		        MAKE(struct listing, .names = names));
}

const struct listing *fs_list(struct machine *machine, const char *dir, const char *prefixes)
{
	static const struct listing absent = { .error = ENOENT };
	static const struct listing denied = { .error = EACCES };
	const char *real = fs_real(machine, dir);

	if (!real)
		return errno == EACCES ? &denied : &absent;

	const char *key = listing_key(real, prefixes);
	struct listing *listing = map_get(&machine->listings, key);

	if (!listing) {
		listing = NEW(struct listing);
		if (!machine->source->list(machine, real, keep_entry,
		                           &(struct lister){ machine, real,
		                                             strlist_split(prefixes, "|"),
		                                             listing }))
			listing->error = errno;
		strlist_sort(&listing->names);
		map_put(&machine->listings, key, listing);
	}
	return listing;
}

bool listing_may_have(const struct listing *listing, const char *path)
{
	if (!listing || listing->error)
		return true;
	return sorted_strlist_has(listing->names, strchr(path, '/') ? str_until(path, "/") : path);
}

static void add_matches(struct machine *machine, const char *dir, const char *part,
                        struct strlist *matches)
{
	if (!strpbrk(part, "*?[")) {
		if (fs_exists(machine, path_join(dir, part)))
			list_add(matches, path_join(dir, part));
		return;
	}
	for_each (const char, name, fs_list(machine, dir, "")->names)
		if (fnmatch(part, name, FNM_PERIOD) == 0)
			list_add(matches, path_join(dir, name));
}

struct strlist fs_glob(struct machine *machine, const char *dir, const char *pattern)
{
	struct strlist paths = STRLIST(pattern[0] == '/' ? "/" : dir);

	for_each (const char, part, strlist_split(pattern, "/")) {
		struct strlist matches = { 0 };

		for_each (const char, path, paths)
			add_matches(machine, path, part, &matches);
		paths = matches;
	}
	return paths;
}

const char *fs_which(struct machine *machine, const char *name)
{
	if (!name || strchr(name, '/'))
		return name && fs_is_program(machine, name) ? fs_absolute(machine, name) : NULL;

	struct strlist dirs =
		env_get(machine, "PATH") ? env_dirs(machine, "PATH") : STRLIST("/bin", "/usr/bin");

	for_each (const char, dir, dirs)
		if (fs_is_program(machine, path_join(dir, name)))
			return path_join(dir, name);
	return NULL;
}

void fs_forget(struct machine *machine)
{
	machine->names = machine->statuses = machine->listings = machine->packages =
		(struct map){ 0 };
}
