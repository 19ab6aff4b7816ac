/* The machine's processor family and C library, and the folder names that follow from them. */
#ifndef CUDACFG_PLATFORM_H
#define CUDACFG_PLATFORM_H

#include "base/version.h"
#include "host/machine.h"

struct processor {
	const char *name;
	int elf_machine;
	const char *triplet;
	const char *cuda_targets; /* the names below a toolkit's targets/, separated by spaces */
	const char *loader;
	int cache_flags; /* of its entries in ld.so.cache */
};

struct platform {
	struct machine *machine;
	const struct processor *processor;
	const char *hostname; /* or NULL */
	struct version glibc;
	long page_size;              /* of the kernel, in bytes; 0 for an image */
	const char *lib_token;       /* what the loader puts for $LIB */
	struct strlist library_dirs; /* the loader's default folders, in order */
	struct strlist include_dirs; /* the compiler's default folders, in order */
	bool is_wsl;
	bool is_jetson;
};

const struct platform *platform_identify(struct machine *machine);

enum enclosure {
	ENCLOSURE_UNKNOWN,
	ENCLOSURE_HOST,      /* /dev is the kernel's own */
	ENCLOSURE_CONTAINER, /* somebody else chose which devices it has */
};

/* Apptainer shares the host's /dev, and gives the GPUs by binding the driver's libraries. */
bool platform_is_apptainer(const struct platform *platform);

/* This reads several files, so it is asked only where it matters. */
enum enclosure platform_enclosure(const struct platform *platform);

#endif
