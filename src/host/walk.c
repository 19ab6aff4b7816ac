#include "host/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/path.h"
#include "host/mounts.h"
#include "host/watch.h"

enum {
	FOLDERS_PER_PROGRESS = 2048,
};

struct walk {
	struct machine *machine;
	const struct walker *walker;
	struct strbuf host_path; /* of the present folder */
	size_t root_length;
	size_t folders;
};

static bool walk_open_dir(struct walk *walk, int fd, int depth);

/* The present folder as the machine names it. */
static const char *present_dir(const struct walk *walk)
{
	return walk->host_path.data + walk->root_length;
}

static unsigned char type_of(struct walk *walk, int dir_fd, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type;
	/* The top of a mount must be asked before it is touched, which descend() does. */
	if (walk->machine->has_far_mounts &&
	    mount_at(path_join(walk->host_path.data, entry->d_name)))
		return DT_DIR;
	return fstatat(dir_fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0
	               ? (unsigned char)IFTODT(status.st_mode)
	               : DT_UNKNOWN;
}

static bool may_enter(struct walk *walk)
{
	return !strlist_has(walk->walker->skip, present_dir(walk)) &&
	       !fs_excluded_by(walk->machine, present_dir(walk)) &&
	       mount_lets_in(walk->host_path.data);
}

static int open_present_dir(struct walk *walk, int parent_fd, const char *name)
{
	watch_enter(walk->host_path.data);

	int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	watch_leave();
	return fd;
}

static const struct dirent *next_entry(const char *host_path, DIR *dir)
{
	watch_enter(host_path);

	const struct dirent *entry = readdir(dir);

	watch_leave();
	return entry;
}

static bool descend(struct walk *walk, int parent_fd, const char *name, int depth)
{
	size_t length = walk->host_path.length;
	bool within_limit = true;

	if (length > walk->root_length + 1)
		strbuf_add_char(&walk->host_path, '/');
	strbuf_add(&walk->host_path, name);
	if (may_enter(walk)) {
		int fd = open_present_dir(walk, parent_fd, name);

		if (fd >= 0)
			within_limit = walk_open_dir(walk, fd, depth);
		else if (errno == EACCES)
			walk->walker->unreadable(walk->walker->context, present_dir(walk));
	}
	walk->host_path.length = length;
	walk->host_path.data[length] = '\0';
	return within_limit;
}

static bool walk_entries(struct walk *walk, DIR *dir, int depth)
{
	const struct walker *walker = walk->walker;

	for (const struct dirent *entry; (entry = next_entry(walk->host_path.data, dir));) {
		unsigned char type = type_of(walk, dirfd(dir), entry);
		const char *name = entry->d_name;

		if (type != DT_DIR)
			walker->visit(walker->context, present_dir(walk), name, type == DT_LNK);
		else if (!str_eq(name, ".") && !str_eq(name, "..") &&
		         !descend(walk, dirfd(dir), name, depth + 1))
			return false;
	}
	return true;
}

/* Takes the descriptor. Returns false past the depth limit. */
static bool walk_open_dir(struct walk *walk, int fd, int depth)
{
	if (++walk->folders % FOLDERS_PER_PROGRESS == 0 && walk->walker->progress)
		walk->walker->progress(present_dir(walk), walk->folders);

	DIR *dir = fdopendir(fd);
	bool within_limit = depth <= MAX_SEARCH_DEPTH && (!dir || walk_entries(walk, dir, depth));

	if (dir)
		closedir(dir);
	else
		close(fd);
	return within_limit;
}

struct tree_walk {
	struct machine *machine;
	const struct walker *walker;
	const char *dir;
	int depth;
	bool *is_too_deep;
};

static void walk_tree_entry(const char *name, unsigned char type, void *context)
{
	struct tree_walk walk = *(const struct tree_walk *)context;

	if (type != DT_DIR) {
		walk.walker->visit(walk.walker->context, walk.dir, name, type == DT_LNK);
		return;
	}
	walk.dir = path_join(walk.dir, name);
	if (strlist_has(walk.walker->skip, walk.dir) || fs_excluded_by(walk.machine, walk.dir))
		return;
	if (++walk.depth > MAX_SEARCH_DEPTH)
		*walk.is_too_deep = true;
	else if (!walk.machine->source->list(walk.machine, walk.dir, walk_tree_entry, &walk))
		walk.walker->unreadable(walk.walker->context, walk.dir);
}

/* An image's names are in memory, so its walk needs no descriptors and meets no mounts. */
static bool walk_tree(struct machine *machine, const char *real, const struct walker *walker)
{
	bool is_too_deep = false;

	machine->source->list(machine, real, walk_tree_entry,
	                      &(struct tree_walk){ machine, walker, real, 0, &is_too_deep });
	return !is_too_deep;
}

bool fs_walk(struct machine *machine, const char *top, const struct walker *walker,
             struct error *error)
{
	struct walk walk = { .machine = machine,
		             .walker = walker,
		             .root_length = strlen(str_or(machine->root, "")) };
	const char *real = fs_real(machine, top);
	int fd = real && !machine->tree
	                 ? open(fs_on_host(machine, real), O_RDONLY | O_DIRECTORY | O_CLOEXEC)
	                 : -1;

	if (fd < 0 && !(real && machine->tree))
		return fail_errno(error, "search", top);
	strbuf_add(&walk.host_path, fs_on_host(machine, real));

	bool within_limit =
		machine->tree ? walk_tree(machine, real, walker) : walk_open_dir(&walk, fd, 0);

	if (walker->progress && walk.folders >= FOLDERS_PER_PROGRESS)
		walker->progress(NULL, walk.folders);
	return within_limit ||
	       fail(error, "cannot search %s: it is deeper than the limit of %d folders", top,
	            MAX_SEARCH_DEPTH);
}
