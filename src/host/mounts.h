/*
 * The host's mounts that can stop answering: NFS, Lustre, FUSE and any other that is not known to
 * be local. A call on a dead one blocks for ever, and sometimes not even SIGKILL ends it. So before
 * the first step into such a mount, a child process tries one, and can be left behind.
 *
 * Every path here is a real path of the host. The table is read once, and serves every machine.
 */
#ifndef CUDACFG_MOUNTS_H
#define CUDACFG_MOUNTS_H

#include "base/list.h"

enum mount_state {
	MOUNT_UNASKED,
	MOUNT_ANSWERS,
	MOUNT_SILENT,
};

struct mount {
	const char *point;
	const char *type;
	enum mount_state state;
	int error;        /* with which it failed at once, if it did */
	bool is_excluded; /* it is never asked merely because another mount is slow */
	bool is_missed;   /* it is among mounts_missed() */
};

LIST_OF(mount_list, struct mount);

/* Whether the host has any such mount. */
bool mounts_may_hang(void);

/* The one whose top is that very path, or NULL. This touches nothing. */
struct mount *mount_at(const char *path);
/* The first on the way to the path that is not known to answer, or NULL. It touches nothing. */
struct mount *mount_in_doubt(const char *path);
/* Whether the path lies on any of them. In names, "far" means such a mount. */
bool is_on_far_mount(const char *path);

/* Marks those at or below the folder as `is_excluded`. */
void mounts_exclude(const char *dir);

/*
 * Whether the path may be touched, given that its folder may. At the top of a mount, this asks the
 * mount, once. All dead mounts together take about six seconds.
 */
bool mount_lets_in(const char *path);

/* The silent mounts that mount_lets_in() was called for. */
struct mount_list mounts_missed(void);
/* "/data (nfs4) does not answer" */
const char *mount_trouble(const struct mount *mount);

#endif
