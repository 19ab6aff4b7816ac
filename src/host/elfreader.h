/* What the parts of elffile.h share. */
#ifndef CUDACFG_ELFREADER_H
#define CUDACFG_ELFREADER_H

#include <libelf.h>

#include "host/elffile.h"

struct segment {
	uint64_t address, offset, size;
};

/* A mapped table. */
struct elf_view {
	uint64_t address;
	size_t size;
	const char *bytes;
};

enum {
	MAX_VIEWS = 4
};

struct elf_reader {
	struct machine *machine;
	int wanted_machine; /* that it was opened for */
	struct fs_file file;
	struct blocks *blocks; /* from malloc, while the file is open */
	struct segment *segments;
	size_t segment_count;
	struct segment *notes;
	size_t note_count;
	uint64_t symbols, strings, strings_size, gnu_hash, sysv_hash;
	uint64_t symbol_versions, version_needs, version_definitions;
	struct elf_view views[MAX_VIEWS];
	size_t view_count;
	struct symbol_tables *tables; /* once they are mapped */
	bool is_fixed_executable;
	bool has_failed_to_read, is_past_limit;
};

/* The file for libelf, or NULL. The caller ends it. */
Elf *elf_of_file(const struct fs_file *file);

/* Makes sure that a usable file has its descriptor and its blocks. */
bool elf_file_reopen(struct elf_file *file);

/* Copies bytes from an offset in a file that is open, and returns how many there were. */
size_t elf_reader_read(struct elf_reader *reader, uint64_t offset, char *bytes, size_t size);

/* The string at a run-time address; "" if there is none. */
const char *elf_file_string(struct elf_file *file, uint64_t address);

/* From now on, reads of up to `size` bytes from that address come from memory. */
void elf_file_map(struct elf_file *file, uint64_t address, uint64_t size);

#endif
