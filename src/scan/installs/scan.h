/* The inside of a scan: sources.c says where to look, look.c looks, and the rest identify. */
#ifndef CUDACFG_SCAN_H
#define CUDACFG_SCAN_H

#include "scan/binary/identity.h"
#include "scan/installs/layout.h"

struct scan {
	struct inventory *inventory;
	struct machine *machine;
	const struct scan_request *request;
	struct map installs_by_root; /* kind, device and inode of the root -> struct install_list */
	struct map installs_by_dir;  /* real folder of libraries -> struct install_list */
	struct map facts_by_file;    /* stem and identity of a file -> struct library_facts */
	struct map listed_dirs;
	struct map homes;
	struct map unusable_paths;
	struct strlist split_roots; /* prefixes that together hold one toolkit */

	/* The source being followed, which is credited with whatever turns up. */
	const char *source;
	enum reach reach;
	const char *place;
};

/* What a scan needs of a library's bytes. The versions are unknown where those are silent. */
struct library_facts {
	enum elf_status status;
	const char *soname; /* or NULL */
	struct version version;
	struct version built_for; /* cuDNN only */
};

#endif
