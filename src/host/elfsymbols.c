/* The part of elffile.h that looks symbols up, through the hash tables that the loader uses. */
#include "host/elfreader.h"

#include <libelf.h>

enum {
	MAX_SYMBOLS = 1 << 20,
	MAX_CHAIN = 4096,
	MAX_VERSION_ENTRIES = 256,
};

static bool read_exactly(struct elf_file *file, uint64_t address, void *bytes, size_t size)
{
	return elf_file_read(file, address, bytes, size) == size;
}

static bool read_word(struct elf_file *file, uint64_t table, uint64_t index, uint32_t *word)
{
	return read_exactly(file, table + index * sizeof(*word), word, sizeof(*word));
}

static bool read_symbol(struct elf_file *file, uint64_t index, Elf64_Sym *entry)
{
	return read_exactly(file, file->reader->symbols + index * sizeof(*entry), entry,
	                    sizeof(*entry));
}

static bool symbol_is(struct elf_file *file, uint64_t index, const char *name,
                      struct elf_symbol *symbol)
{
	Elf64_Sym entry;

	if (!read_symbol(file, index, &entry) || entry.st_shndx == SHN_UNDEF ||
	    !str_eq(elf_file_string(file, file->reader->strings + entry.st_name), name))
		return false;
	if (symbol)
		*symbol = (struct elf_symbol){ entry.st_value, entry.st_size };
	return true;
}

struct gnu_hash_header {
	uint32_t buckets, first_hashed, bloom_words, bloom_shift;
};

static bool find_by_gnu_hash(struct elf_file *file, const char *name, struct elf_symbol *symbol)
{
	struct gnu_hash_header header;
	uint32_t hash = (uint32_t)elf_gnu_hash(name);
	uint32_t first;
	uint32_t link = 0;

	if (!read_exactly(file, file->reader->gnu_hash, &header, sizeof(header)) || !header.buckets)
		return false;

	uint64_t buckets =
		file->reader->gnu_hash + sizeof(header) + 8 * (uint64_t)header.bloom_words;
	uint64_t chains = buckets + 4 * (uint64_t)header.buckets;

	if (!read_word(file, buckets, hash % header.buckets, &first) || first < header.first_hashed)
		return false;
	for (uint64_t i = first; first && !(link & 1) && i - first < MAX_CHAIN; i++) {
		if (!read_word(file, chains, i - header.first_hashed, &link))
			return false;
		if ((link | 1) == (hash | 1) && symbol_is(file, i, name, symbol))
			return true;
	}
	return false;
}

static bool find_by_sysv_hash(struct elf_file *file, const char *name, struct elf_symbol *symbol)
{
	uint64_t table = file->reader->sysv_hash;
	uint32_t buckets;
	uint32_t index;

	if (!read_word(file, table, 0, &buckets) || !buckets ||
	    !read_word(file, table, 2 + elf_hash(name) % buckets, &index))
		return false;
	for (int steps = 0; index && steps < MAX_CHAIN; steps++) {
		if (symbol_is(file, index, name, symbol))
			return true;
		if (!read_word(file, table, 2 + (uint64_t)buckets + index, &index))
			return false;
	}
	return false;
}

bool elf_file_symbol(struct elf_file *file, const char *name, struct elf_symbol *symbol)
{
	if (file->reader->gnu_hash)
		return find_by_gnu_hash(file, name, symbol);
	return file->reader->sysv_hash && find_by_sysv_hash(file, name, symbol);
}

/*
 * Undefined symbols stand before the hashed ones, which spares reading the many that a library
 * exports. A fixed-address program may hash some, and one that exports nothing hides their number:
 * there the table ends where the strings begin.
 */
static uint64_t import_bound(struct elf_file *file)
{
	const struct elf_reader *reader = file->reader;
	uint64_t table = reader->gnu_hash ? reader->gnu_hash : reader->sysv_hash;
	uint32_t bound;

	if (!table || !read_word(file, table, 1, &bound))
		return 0;
	if (reader->gnu_hash && (reader->is_fixed_executable || bound <= 1) &&
	    reader->strings > reader->symbols)
		return (reader->strings - reader->symbols) / sizeof(Elf64_Sym);
	return bound;
}

struct strlist elf_file_imports(struct elf_file *file, bool (*wanted)(const char *name))
{
	struct strlist names = { 0 };
	uint64_t bound = import_bound(file);
	Elf64_Sym entry;

	for (uint64_t i = 1; i < bound && i < MAX_SYMBOLS && read_symbol(file, i, &entry); i++) {
		uint64_t address = file->reader->strings + entry.st_name;
		char start[32] = { 0 };

		if (entry.st_shndx != SHN_UNDEF || ELF64_ST_BIND(entry.st_info) != STB_GLOBAL)
			continue;
		elf_file_read(file, address, start, sizeof(start) - 1);
		if (wanted(start))
			list_add(&names, elf_file_string(file, address));
	}
	return names;
}

static void add_versions(struct elf_file *file, uint64_t address, struct strlist *names)
{
	Elf64_Vernaux entry = { .vna_next = 1 };

	for (int i = 0; i < MAX_VERSION_ENTRIES && names->count < MAX_CHAIN && entry.vna_next &&
	                read_exactly(file, address, &entry, sizeof(entry));
	     i++, address += entry.vna_next)
		if (!(entry.vna_flags & VER_FLG_WEAK))
			list_add(names,
			         elf_file_string(file, file->reader->strings + entry.vna_name));
}

struct strlist elf_file_needed_versions(struct elf_file *file)
{
	struct strlist names = { 0 };
	uint64_t address = file->reader->version_needs;
	Elf64_Verneed entry = { .vn_next = address != 0 };

	for (int i = 0; i < MAX_VERSION_ENTRIES && entry.vn_next &&
	                read_exactly(file, address, &entry, sizeof(entry));
	     i++, address += entry.vn_next)
		add_versions(file, address + entry.vn_aux, &names);
	return names;
}
