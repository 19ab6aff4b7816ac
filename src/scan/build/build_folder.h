/* What a configured build folder is going to run, read from its files. Nothing there is started. */
#ifndef CUDACFG_BUILD_FOLDER_H
#define CUDACFG_BUILD_FOLDER_H

#include "host/machine.h"

struct build_command {
	const char *dir;      /* that it runs in */
	struct strlist words; /* with response files read in */
};

/* Those of Meson's own options that count as settings, beside the project's. */
#define MESON_BUILT_INS "cuda_args|cuda_ccbindir|c*_link_args|cmake_prefix_path"

/* An entry of CMake's cache, or an option of Meson. */
struct build_setting {
	const char *name;
	struct strlist values;
};

enum build_system {
	BUILD_CMAKE,
	BUILD_MESON,
	BUILD_OTHER, /* known only by its compile_commands.json */
};

struct build_folder {
	struct machine *machine;
	enum build_system system;
	const char *dir;
	const char *source_dir; /* for Meson; else NULL */
	const char *tool;       /* the cmake or meson that configured it, or NULL */
	LIST_OF(build_command_list, struct build_command) commands;
	LIST_OF(build_setting_list, struct build_setting) settings;
	struct strlist
		inner_dirs;       /* which it configures while it builds, as ExternalProject does */
	bool has_links;           /* otherwise the commands only compile, or there are none */
	bool is_unfinished;       /* CMake or Meson failed, usually before it wrote the commands */
	struct strlist not_found; /* the values such as X-NOTFOUND that its commands use */

	/* These are for reading it. */
	struct map texts;      /* a real path -> what the file holds */
	struct map known_dirs; /* `inner_dirs` as a set */
	size_t read, grown;    /* the bytes of those files, and of the commands made from them */
	struct error error;    /* once it is set, the reading ends */
};

/* `path` is the folder, or a file in it such as compile_commands.json. */
struct build_folder *build_read(struct machine *machine, const char *path, struct error *error);

/* The values of that setting; none if it is empty or absent. */
struct strlist build_values(const struct build_folder *build, const char *name);

/* Adds a command, and reads its response files. `read` must allow for it; see build_may_grow(). */
void build_add_command(struct build_folder *build, const char *dir, struct strlist words);

/* The rest is for ninja.c. What fails sets the build's error. */

/* A file's text, with lines that end in \n; or NULL. */
const char *build_file_text(struct build_folder *build, const char *path);

/* Counts text that is about to become part of a command. False past the limit. */
bool build_may_grow(struct build_folder *build, size_t length);

/* Adds each of the commands in a line for a shell, which may start with cd. */
void build_add_line(struct build_folder *build, const char *dir, const char *line);

#endif
