/* The shapes that installs come in. A new shape is a new row in layout.c. */
#ifndef CUDACFG_LAYOUT_H
#define CUDACFG_LAYOUT_H

#include "host/platform.h"

/*
 * The folders are lists of paths below the root, separated by spaces. In them $T is a name
 * below targets/, $M the multiarch triplet, and $V the name of the root folder itself.
 */
struct layout {
	const char *name;
	const char *roots;   /* |-separated patterns, one of which the root matches; or NULL */
	const char *markers; /* paths, one of which exists below the root; or NULL */
	const char *lib_dirs;
	const char *include_dirs;
	const char *programs; /* where nvcc may be */
	enum {
		LAYOUT_ANY,
		LAYOUT_TOOLKIT_ONLY,
		LAYOUT_CUDNN_ONLY,
	} serves;
	bool is_environment;
	bool is_conda;  /* its packages name each file by its release, and leave no other records */
	bool is_shared; /* outside targets/, its folders hold other software too */
	bool is_link_farm;    /* its files may be links into a package store */
	const char *launcher; /* the script below the root through which nvcc has to be called */
};

struct placement {
	const struct layout *layout;
	const char *root;
};

enum folder_content {
	HOLDS_CUDART,
	HOLDS_CUDNN,
	HOLDS_NVCC,
};

/* The layout and root that a real folder with that content belongs to. The last row fits any. */
struct placement layout_of(const struct platform *platform, const char *dir,
                           enum folder_content content);

/* One of a layout's lists, as the real paths of those that exist below `root`. */
struct strlist layout_dirs(const struct platform *platform, const char *root, const char *list);

/* The path of `name` in the first of `dirs` that has it, or NULL. */
const char *find_in_dirs(struct machine *machine, struct strlist dirs, const char *name);

/* Folders whose files look like an install, but are not one. */
bool is_stub_dir(const char *dir);
bool is_package_cache(struct machine *machine, const char *root);

#endif
