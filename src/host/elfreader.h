/* What elffile.c and elfsymbols.c share. */
#ifndef CUDACFG_HOST_ELFREADER_H
#define CUDACFG_HOST_ELFREADER_H

#include "host/elffile.h"

struct elf_reader {
	struct machine *machine;
	int wanted_machine; /* that it was opened for */
	int fd;
	struct blocks *blocks; /* from malloc, while the file is open */
	struct segment *segments;
	size_t segment_count;
	struct segment *notes;
	size_t note_count;
	uint64_t symbols, strings, gnu_hash, sysv_hash, version_needs;
	bool is_fixed_executable;
};

/* The string at a run-time address; "" if there is none. */
const char *elf_file_string(struct elf_file *file, uint64_t address);

#endif
