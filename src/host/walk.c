#include "host/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/bounds.h"

enum {

	FOLDERS_PER_PROGRESS = 2048,
};

struct walk {
	const struct walker *walker;
	struct strbuf path;
	size_t folders;
};

static bool walk_open_dir(struct walk *walk, int fd, int depth);

static unsigned char type_of(int dir_fd, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type == DT_UNKNOWN &&
	    fstatat(dir_fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return (unsigned char)IFTODT(status.st_mode);
	return entry->d_type;
}

static bool descend(struct walk *walk, int parent_fd, const char *name, int depth)
{
	size_t length = walk->path.length;
	bool within_limit = true;

	if (length > 1)
		strbuf_add_char(&walk->path, '/');
	strbuf_add(&walk->path, name);
	if (!strlist_has(walk->walker->skip, walk->path.data)) {
		int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		if (fd >= 0)
			within_limit = walk_open_dir(walk, fd, depth);
		else if (errno == EACCES)
			walk->walker->unreadable(walk->walker->context, walk->path.data);
	}
	walk->path.length = length;
	walk->path.data[length] = '\0';
	return within_limit;
}

static bool walk_entries(struct walk *walk, DIR *dir, int depth)
{
	const struct walker *walker = walk->walker;

	for (const struct dirent *entry; (entry = readdir(dir));) {
		unsigned char type = type_of(dirfd(dir), entry);
		const char *name = entry->d_name;

		if (type != DT_DIR)
			walker->visit(walker->context, walk->path.data, name, type == DT_LNK);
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
		walk->walker->progress(walk->path.data, walk->folders);

	DIR *dir = fdopendir(fd);
	bool within_limit = depth <= MAX_SEARCH_DEPTH && (!dir || walk_entries(walk, dir, depth));

	if (dir)
		closedir(dir);
	else
		close(fd);
	return within_limit;
}

bool fs_walk(struct machine *machine, const char *top, const struct walker *walker,
             struct error *error)
{
	struct walk walk = { .walker = walker };
	const char *real = fs_real(machine, top);
	int fd = real ? open(fs_host_path(machine, real), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (fd < 0)
		return fail_errno(error, "search", top);
	strbuf_add(&walk.path, real);

	bool within_limit = walk_open_dir(&walk, fd, 0);

	if (walker->progress && walk.folders >= FOLDERS_PER_PROGRESS)
		walker->progress(NULL, walk.folders);
	return within_limit ||
	       fail(error, "cannot search %s: it is deeper than the limit of %d folders", top,
	            MAX_SEARCH_DEPTH);
}
