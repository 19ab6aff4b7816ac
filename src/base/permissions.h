/* Who owns a file or folder of the host, and who may use it. All of it goes through descriptors. */
#ifndef CUDACFG_PERMISSIONS_H
#define CUDACFG_PERMISSIONS_H

#include <sys/stat.h>

#include "base/str.h"

struct permissions {
	uid_t owner;
	gid_t group;
	mode_t mode;
	struct strbuf list; /* the access list, as the kernel stores it; or empty */
};

/* False, with errno set, on failure. */
bool permissions_read(int fd, struct permissions *permissions);

/* Only root can give a file to another user, or to a group that it is not in. */
enum permissions_kept {
	KEPT_NOTHING, /* a failure, with errno set */
	KEPT_MODE,    /* and the new group gets no more than everybody had */
	KEPT_GROUP,
	KEPT_OWNER,
};

enum permissions_kept permissions_apply(int fd, const struct permissions *permissions);

/* Whether the owner could still read and write it if it were somebody else's. */
bool permissions_outlast_owner(const struct permissions *permissions);

/* Whether root is at work in a folder of another user, as under sudo. */
bool is_root_in_users_folder(int dir_fd);

/*
 * In that case, gives what was just made to the folder's owner, and returns a sentence on who has
 * it now. Otherwise NULL.
 */
const char *give_to_folder_owner(int dir_fd, int fd, const char *path);

/* The same by a path, and without a word. False, with errno set, on failure. */
bool inherit_owner(const char *path);

/* Whether the folder is sticky, and keeps this user from replacing what that owner has in it. */
bool is_held_by_sticky_folder(int dir_fd, uid_t owner);

/* The login name, or "user 1234". */
const char *user_name(uid_t user);

#endif
