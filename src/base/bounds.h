/* The limits on input, each far above real use. docs/scripts.md sends users here. */
#ifndef CUDACFG_BOUNDS_H
#define CUDACFG_BOUNDS_H

enum {
	KIB = 1024,
	MIB = 1024 * KIB,

	MAX_TEXT_FILE = 1 * MIB, /* rc files, templates, modulefiles, package records */
	MAX_RC_LINES = 10000,
	MAX_RC_SECTION = 200, /* the bytes of a name, which each of its keys repeats */
	MAX_SETTINGS_FILE = 64 * KIB,
	MAX_HEADER = 4 * MIB,
	MAX_FILE_LIST = 32 * MIB, /* the list of the files of one package */
	MAX_REPORT = 16 * MIB,    /* one machine's JSON report */
	MAX_REPORT_STREAM = 160 * MIB,
	MAX_CHILD_OUTPUT = 16 * MIB,
	MAX_LOADER_CACHE = 32 * MIB,
	MAX_CENSUS = 1024 * MIB, /* the list of all files of an environment */
	MAX_SEARCH_DEPTH = 128,
	MAX_LINK_DEPTH = 40, /* as in Linux */

	MAX_MODULE_WORK = 4 * MIB, /* a modulefile, with the files and values that it brings in */
	MAX_MODULE_NESTING = 64,

	MAX_LIST = 16 * MIB, /* these three are for all the lists of one check -r together */
	MAX_LIST_LINES = 200000,
	MAX_LIST_FILES = 200,
	MAX_GPU_PACKAGES = 500, /* in a list, other than frameworks */
	MAX_TOML_DOTS = 10000,  /* in one line */
	MAX_YAML_DEPTH = 100,
	MAX_SPEC = 1 * KIB,       /* the versions that one requirement of a list allows */
	MAX_SPEC_TERMS = 100,     /* such as ">=2.4", in all the requirements on one package */
	MAX_TRACED_FILES = 50000, /* the Python sources that are read for one import */
	MAX_IMPORT_DEPTH = 1000,  /* Python itself gives up earlier */

	MAX_IMAGE_ENTRIES = 4000000, /* in all its layers; the largest real ones have a tenth */
	MAX_IMAGE_LAYERS = 500,
	MAX_IMAGE_GIB = 500, /* unpacked */
	MAX_IMAGE_JSON = 4 * MIB,
	MAX_IMAGE_VARIABLES = 128 * KIB,
	MAX_IMAGE_SCRIPTS =
		2 * MIB, /* all that its entry point leads to, with their variables expanded */
	MAX_IMAGE_MANIFESTS = 1000, /* in its indexes, however nested */

	MAX_BUILD_FILE = 256 * MIB,  /* build.ninja and its like; also all of a build's commands */
	MAX_BUILD_GROWTH = 200,      /* the size of the commands over that of the files */
	MAX_BUILD_NESTING = 32,      /* of Ninja files, and of response files */
	MAX_BUILD_OBJECTS = 1000000, /* in one JSON file; an empty one takes 200 bytes of memory */
	MAX_INCLUDE_DEPTH = 200,     /* as in GCC */
	MAX_CONDITION_TERMS = 200,   /* of one #if, with its macros */
	MAX_MACRO = 1 * KIB,         /* a longer value counts as unknown */
};

#endif
