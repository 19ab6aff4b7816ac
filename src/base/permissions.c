#include "base/permissions.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"

#define ACCESS_LIST "system.posix_acl_access"

/* A list is a header and entries. An entry starts with a tag and its rights, little-endian. */
enum {
	LIST_HEADER_SIZE = 4,
	LIST_ENTRY_SIZE = 8,
	LIST_RIGHTS_AT = 2,
	LIST_TAG_OF_GROUP = 4,
};

static bool means_no_list(int cause)
{
	return cause == ENODATA || cause == ENOTSUP;
}

bool permissions_read(int fd, struct permissions *permissions)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return false;
	*permissions = (struct permissions){ status.st_uid, status.st_gid,
		                             .mode = status.st_mode & ALLPERMS };

	ssize_t length = fgetxattr(fd, ACCESS_LIST, NULL, 0);

	if (length > 0)
		length = fgetxattr(fd, ACCESS_LIST,
		                   strbuf_reserve(&permissions->list, (size_t)length),
		                   (size_t)length);
	permissions->list.length = length > 0 ? (size_t)length : 0;
	return length >= 0 || means_no_list(errno);
}

/* With a list, the group's rights are in there, and those in the mode only limit the entries. */
static char *listed_group_rights(const struct strbuf *list)
{
	for (size_t at = LIST_HEADER_SIZE; at + LIST_ENTRY_SIZE <= list->length;
	     at += LIST_ENTRY_SIZE)
		if (list->data[at] == LIST_TAG_OF_GROUP)
			return list->data + at + LIST_RIGHTS_AT;
	return NULL;
}

static struct permissions for_another_group(const struct permissions *old)
{
	struct permissions new = { .mode = old->mode & ACCESSPERMS };
	mode_t of_everybody = old->mode & S_IRWXO;

	if (old->list.length)
		strbuf_add_bytes(&new.list, old->list.data, old->list.length);

	char *rights = listed_group_rights(&new.list);

	if (rights)
		*rights = (char)((unsigned char)*rights & of_everybody);
	else
		new.mode &= S_IRWXU | of_everybody << 3 | S_IRWXO;
	return new;
}

/* EINVAL is for an id that a user namespace does not map. */
static bool means_not_allowed(int cause)
{
	return cause == EPERM || cause == EACCES || cause == EINVAL || cause == ENOTSUP ||
	       cause == ENOSYS;
}

static enum permissions_kept apply_owner(int fd, uid_t owner, gid_t group)
{
	struct stat now;

	if (fstat(fd, &now) != 0)
		return KEPT_NOTHING;
	if ((now.st_uid == owner && now.st_gid == group) || fchown(fd, owner, group) == 0)
		return KEPT_OWNER;
	if (!means_not_allowed(errno))
		return KEPT_NOTHING;
	if (now.st_gid == group || fchown(fd, (uid_t)-1, group) == 0)
		return KEPT_GROUP;
	return means_not_allowed(errno) ? KEPT_MODE : KEPT_NOTHING;
}

/* Where there was no list, one that came from the folder's default has to go. */
static bool apply_list(int fd, const struct strbuf *list)
{
	if (list->length)
		return fsetxattr(fd, ACCESS_LIST, list->data, list->length, 0) == 0;
	return fgetxattr(fd, ACCESS_LIST, NULL, 0) <= 0 || fremovexattr(fd, ACCESS_LIST) == 0;
}

enum permissions_kept permissions_apply(int fd, const struct permissions *permissions)
{
	enum permissions_kept kept = apply_owner(fd, permissions->owner, permissions->group);
	struct permissions new = kept == KEPT_MODE ? for_another_group(permissions) : *permissions;

	if (kept != KEPT_OWNER)
		new.mode &= ~(mode_t)S_ISUID;
	if (kept == KEPT_NOTHING || !apply_list(fd, &new.list) || fchmod(fd, new.mode) != 0)
		return KEPT_NOTHING;
	return kept;
}

/* A user without an account here, as in a container, is taken to be in the group of their file. */
static bool is_in_group(uid_t user, gid_t group)
{
	const struct passwd *account = getpwuid(user);
	int count = NGROUPS_MAX;

	if (!account)
		return true;

	gid_t *groups = pool_alloc(sizeof(gid_t) * NGROUPS_MAX);

	if (getgrouplist(str_dup(account->pw_name), account->pw_gid, groups, &count) < 0)
		return false;
	for (int i = 0; i < count; i++)
		if (groups[i] == group)
			return true;
	return false;
}

bool permissions_outlast_owner(const struct permissions *permissions)
{
	const mode_t read_write = S_IROTH | S_IWOTH;
	const char *listed = listed_group_rights(&permissions->list);
	mode_t of_group =
		permissions->mode >> 3 & (listed ? (mode_t)(unsigned char)*listed : read_write);
	mode_t rights =
		is_in_group(permissions->owner, permissions->group) ? of_group : permissions->mode;

	return permissions->owner == 0 || (rights & read_write) == read_write;
}

bool is_root_in_users_folder(int dir_fd)
{
	struct stat dir;

	return geteuid() == 0 && fstat(dir_fd, &dir) == 0 && dir.st_uid != 0;
}

const char *give_to_folder_owner(int dir_fd, int fd, const char *path)
{
	struct stat dir;

	if (!is_root_in_users_folder(dir_fd) || fstat(dir_fd, &dir) != 0)
		return NULL;

	const char *owner = user_name(dir.st_uid);

	if (fchown(fd, dir.st_uid, dir.st_gid) != 0)
		return str_fmt("warning: %s could not be given to %s, who owns its folder: %s",
		               path, owner, strerror(errno));
	return str_fmt("%s was given to %s, who owns its folder", path, owner);
}

bool inherit_owner(const char *path)
{
	struct stat dir;

	return geteuid() != 0 || stat(path_dir(path), &dir) != 0 || dir.st_uid == 0 ||
	       lchown(path, dir.st_uid, dir.st_gid) == 0 || means_not_allowed(errno);
}

bool is_held_by_sticky_folder(int dir_fd, uid_t owner)
{
	uid_t user = geteuid();
	struct stat dir;

	return user != 0 && user != owner && fstat(dir_fd, &dir) == 0 && (dir.st_mode & S_ISVTX) &&
	       user != dir.st_uid;
}

const char *user_name(uid_t user)
{
	const struct passwd *account = getpwuid(user);

	return account ? str_dup(account->pw_name) : str_fmt("user %u", (unsigned)user);
}
