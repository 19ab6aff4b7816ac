/*
 * The files of an image: names in memory, and contents that lie somewhere in a few open files.
 *
 * Layers are laid on it from the lowest up, by the rules of the OCI's layer.md. No name in it ever
 * becomes a path of the host.
 */
#ifndef CUDACFG_FILETREE_H
#define CUDACFG_FILETREE_H

#include "host/machine.h"

/* Hard links share one. */
struct tree_file {
	mode_t mode;
	uid_t owner;
	gid_t group;
	int fd; /* that holds a regular file's bytes; -1 if they are stored in a way that is not
	           read */
	off_t start, size;
	time_t changed;
	const char *target; /* of a symbolic link */
	ino_t number;       /* which the tree gives it */
};

struct file_tree {
	struct tree_node *top;
	struct map nodes; /* a folder's number and a name -> struct tree_node */
	size_t count;     /* of the nodes that were ever made */
	int layer;        /* the caller counts it up before each layer */

	/* Who is looking. Permissions hold for all but root. */
	uid_t user;
	LIST_OF(gid_list, gid_t) groups;
};

struct file_tree *tree_new(void);

/*
 * These take the names of a tar file. Links on the way are followed inside the tree, and missing
 * folders are made. They fail with errno set.
 */
bool tree_add(struct file_tree *tree, const char *name, struct tree_file file);
bool tree_add_hard_link(struct file_tree *tree, const char *name, const char *target);
/* If the name is that of a whiteout, this removes what it hides, and returns true. */
bool tree_apply_whiteout(struct file_tree *tree, const char *name);

/* A machine with those files, and the variables that a container gets by default. */
struct machine *machine_of_tree(struct file_tree *tree);

/* The folders on the way to a file that the tree's user may not enter; none if it is not there. */
struct strlist tree_closed_dirs(const struct machine *machine, const char *path);

#endif
