#include "base/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/path.h"
#include "base/permissions.h"

/* FICLONE, which the headers of old systems lack. */
#define SHARE_BLOCKS _IOW(0x94, 9, int)

enum {
	BLOCK = 64 * KIB,
	SPARE_ROOM = 16 * MIB,
};

static int open_to_read(const char *path)
{
	return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* Some file systems of FUSE report no blocks at all. */
static bool has_room(int fd, off_t size)
{
	struct statvfs room;
	bool fits = size < MIB || fstatvfs(fd, &room) != 0 || !room.f_blocks ||
	            room.f_bavail * room.f_frsize >= (unsigned long long)size + SPARE_ROOM;

	errno = ENOSPC;
	return fits;
}

static bool copy_bytes(int source, int copy)
{
	char block[BLOCK];
	ssize_t length;

	while ((length = read(source, block, sizeof(block))) > 0)
		if (!write_all(copy, block, (size_t)length))
			return false;
	return length == 0;
}

static bool fill(int source, int copy)
{
	struct permissions permissions;
	struct stat status;

	return fstat(source, &status) == 0 && permissions_read(source, &permissions) &&
	       (ioctl(copy, SHARE_BLOCKS, source) == 0 ||
	        (has_room(copy, status.st_size) && copy_bytes(source, copy))) &&
	       futimens(copy, (struct timespec[]){ status.st_atim, status.st_mtim }) == 0 &&
	       permissions_apply(copy, &permissions) != KEPT_NOTHING;
}

bool copy_file(const char *from, const char *to, struct error *error)
{
	int source = open_to_read(from);

	if (source < 0)
		return fail_errno(error, "read", from);

	int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return close_after(source, copy >= 0 && close_after(copy, fill(source, copy))) ||
	       fail_errno(error, "make a copy of", from);
}

static bool have_same_bytes(const char *one, const char *other)
{
	int fds[] = { open_to_read(one), open_to_read(other) };
	char blocks[2][BLOCK];
	ssize_t length;

	while ((length = read(fds[0], blocks[0], BLOCK)) > 0 &&
	       read(fds[1], blocks[1], (size_t)length) == length &&
	       memcmp(blocks[0], blocks[1], (size_t)length) == 0)
		continue;
	for (size_t i = 0; i < 2; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	return length == 0;
}

bool files_are_alike(const char *one, const char *other)
{
	struct stat a, b;

	if (lstat(one, &a) != 0 || lstat(other, &b) != 0 || a.st_size != b.st_size ||
	    a.st_mtim.tv_sec != b.st_mtim.tv_sec || a.st_mtim.tv_nsec != b.st_mtim.tv_nsec)
		return false;
	return (a.st_dev == b.st_dev && a.st_ino == b.st_ino) || have_same_bytes(one, other);
}

bool make_private_folders(const char *dir, struct error *error)
{
	if (access(path_dir(dir), F_OK) != 0 && errno == ENOENT &&
	    !make_private_folders(path_dir(dir), error))
		return false;
	return (mkdir(dir, 0700) == 0 ? inherit_owner(dir) : errno == EEXIST) ||
	       fail_errno(error, "make the folder", dir);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	remove(path);
	return 0;
}

void remove_tree(const char *dir)
{
	nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
