/*
 * Reading an ELF file as the loader sees it, a few bytes at a time. Nothing in it is run, and
 * every offset in the file is checked before use.
 */
#ifndef CUDACFG_ELFFILE_H
#define CUDACFG_ELFFILE_H

#include <stdint.h>

#include "host/machine.h"

enum elf_status {
	ELF_USABLE,
	ELF_ABSENT, /* or a dangling link */
	ELF_DENIED,
	ELF_UNOPENABLE, /* such as a loop of links */
	ELF_FOREIGN,    /* for another processor or word size */
	ELF_NOT_ELF,
	ELF_TRUNCATED,
	ELF_INVALID,
	ELF_UNREADABLE,
};

struct elf_file {
	const char *path;
	enum elf_status status;
	/* The rest is set for a usable file. */
	int elf_machine;
	dev_t device;
	ino_t inode;
	mode_t mode;
	const char *interpreter; /* these four may be NULL */
	const char *soname;
	const char *rpath;
	const char *runpath;
	struct strlist needed;
	bool no_default_dirs; /* DF_1_NODEFLIB */
	struct elf_reader *reader;
};

struct elf_symbol {
	uint64_t address;
	uint64_t size;
};

/* Never NULL: see the status. A file not built for `elf_machine` is foreign; 0 accepts any. */
struct elf_file *elf_file_open(struct machine *machine, const char *path, int elf_machine);

/* Gives the descriptor back. The struct stays valid, and the calls below open it again. */
void elf_file_close(struct elf_file *file);

/* The status as the end of a sentence about the file: "is truncated". */
const char *elf_status_text(enum elf_status status);

/*
 * Looks up a symbol that the file exports; `symbol` may be NULL. This and the calls below find
 * nothing in a file that is not usable.
 */
bool elf_file_symbol(struct elf_file *file, const char *name, struct elf_symbol *symbol);

/* An undefined symbol that must be bound. */
struct elf_import {
	const char *name;
	const char *version; /* or NULL */
	uint32_t hash;
};

LIST_OF(elf_import_list, struct elf_import);

/* For the thousands of lookups of a binding, these two map the file's tables, and close it. */
struct elf_import_list elf_file_imports(struct elf_file *file);
bool elf_file_defines(struct elf_file *file, const struct elf_import *import);

/* A symbol version that a file cannot load without, such as GLIBC_2.28 of libc.so.6. */
struct elf_need {
	const char *library;
	const char *version;
	unsigned index;
};

LIST_OF(elf_need_list, struct elf_need);

struct elf_need_list elf_file_needed_versions(struct elf_file *file);

/* Whether the loader lets the file serve a need for that version. One without versions does. */
bool elf_file_has_version(struct elf_file *file, const char *version);

/* Whether the loader can map its segments with pages of that size. True for an unusable file. */
bool elf_file_suits_pages(const struct elf_file *file, uint64_t page_size);

/* The text of the first note with that owner's name, or NULL. */
const char *elf_file_note(struct elf_file *file, const char *owner);

/* Copies bytes from a run-time address, and returns how many there were. */
size_t elf_file_read(struct elf_file *file, uint64_t address, void *bytes, size_t size);

/*
 * Passes `visit` the text that follows each `marker` in the read-only data, until it returns false
 * or `gap` bytes pass after a marker without another. The text lasts for the call only.
 */
void elf_file_search(struct elf_file *file, const char *marker, size_t gap,
                     bool (*visit)(const char *text, bool starts_string, void *context),
                     void *context);

/* The text after the first such marker, or NULL. */
const char *elf_file_text_after(struct elf_file *file, const char *marker);

#endif
