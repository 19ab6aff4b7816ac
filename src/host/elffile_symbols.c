/* The part of elffile.h that looks symbols up, through the hash tables that the loader uses. */
#include "host/elfreader.h"

#include <libelf.h>

#include "base/pool.h"

enum {
	MAX_SYMBOLS = 1 << 20,
	MAX_CHAIN = 4096,
	MAX_VERSION_ENTRIES = 256,
	MAX_VERSION_NAME = 255,
	MAX_IMPORTED_NAMES = 32 << 20, /* in bytes; any number of symbols can share one long name */
	VERSION_HIDDEN = 0x8000,
};

struct gnu_hash_header {
	uint32_t buckets, first_hashed, bloom_words, bloom_shift;
};

struct symbol_tables {
	struct gnu_hash_header header; /* all zero without such a table */
	const char **versions;         /* that the file defines, by index; or NULL */
	struct elf_import_list imports;
	bool has_imports;
};

static void note_limit(struct elf_file *file, const char *what)
{
	struct machine *machine = file->reader->machine;

	if (!file->reader->is_past_limit)
		list_add(&machine->past_limits,
		         str_fmt("%s has more %s than cudacfg reads", file->path, what));
	file->reader->is_past_limit = true;
}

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

static const char *version_name(struct elf_file *file, uint64_t offset)
{
	char name[MAX_VERSION_NAME];
	size_t length = elf_file_read(file, file->reader->strings + offset, name, sizeof(name));

	return str_ndup(name, strnlen(name, length));
}

/* It makes no copy, because a chain can lead to the same long name thousands of times. */
static bool string_is(struct elf_file *file, uint64_t offset, const char *wanted)
{
	size_t size = strlen(wanted) + 1;
	char part[256];

	for (size_t at = 0; at < size; at += sizeof(part)) {
		size_t length = size - at < sizeof(part) ? size - at : sizeof(part);

		if (!read_exactly(file, file->reader->strings + offset + at, part, length) ||
		    memcmp(part, wanted + at, length) != 0)
			return false;
	}
	return true;
}

static uint16_t version_index(struct elf_file *file, uint64_t symbol)
{
	uint16_t index = VER_NDX_GLOBAL;

	if (file->reader->symbol_versions)
		read_exactly(file, file->reader->symbol_versions + symbol * sizeof(index), &index,
		             sizeof(index));
	return index;
}

/* A definition without a version serves any. */
static bool has_version(struct elf_file *file, uint64_t symbol, const char *version)
{
	const char **versions = file->reader->tables->versions;
	unsigned index = version_index(file, symbol) & ~(unsigned)VERSION_HIDDEN;

	return index <= VER_NDX_GLOBAL || index >= MAX_VERSION_ENTRIES || !versions ||
	       !versions[index] || str_eq(versions[index], version);
}

static bool symbol_is(struct elf_file *file, uint64_t index, const struct elf_import *wanted,
                      struct elf_symbol *symbol)
{
	Elf64_Sym entry;

	if (!read_symbol(file, index, &entry) || entry.st_shndx == SHN_UNDEF ||
	    !string_is(file, entry.st_name, wanted->name) ||
	    (wanted->version && !has_version(file, index, wanted->version)))
		return false;
	if (symbol)
		*symbol = (struct elf_symbol){ entry.st_value, entry.st_size };
	return true;
}

static struct gnu_hash_header read_gnu_hash_header(struct elf_file *file)
{
	struct gnu_hash_header header;

	if (file->reader->gnu_hash &&
	    read_exactly(file, file->reader->gnu_hash, &header, sizeof(header)))
		return header;
	return (struct gnu_hash_header){ 0 };
}

/* The Bloom filter is small, so it spares most lookups a page of the large tables. */
static bool may_define(struct elf_file *file, struct gnu_hash_header header, uint32_t hash)
{
	uint64_t bits =
		(uint64_t)1 << hash % 64 | (uint64_t)1 << (hash >> header.bloom_shift % 32) % 64;
	uint64_t word;

	return header.bloom_words &&
	       read_exactly(file,
	                    file->reader->gnu_hash + sizeof(header) +
	                            sizeof(word) * (hash / 64 & (header.bloom_words - 1)),
	                    &word, sizeof(word)) &&
	       (word & bits) == bits;
}

static bool find_by_gnu_hash(struct elf_file *file, struct gnu_hash_header header,
                             const struct elf_import *wanted, struct elf_symbol *symbol)
{
	uint64_t buckets =
		file->reader->gnu_hash + sizeof(header) + 8 * (uint64_t)header.bloom_words;
	uint64_t chains = buckets + 4 * (uint64_t)header.buckets;
	uint32_t first;
	uint32_t link = 0;

	if (!header.buckets || !may_define(file, header, wanted->hash) ||
	    !read_word(file, buckets, wanted->hash % header.buckets, &first) ||
	    first < header.first_hashed)
		return false;
	for (uint64_t i = first; first && !(link & 1) && i - first < MAX_CHAIN; i++) {
		if (!read_word(file, chains, i - header.first_hashed, &link))
			return false;
		if ((link | 1) == (wanted->hash | 1) && symbol_is(file, i, wanted, symbol))
			return true;
	}
	return false;
}

static bool find_by_sysv_hash(struct elf_file *file, const struct elf_import *wanted,
                              struct elf_symbol *symbol)
{
	uint64_t table = file->reader->sysv_hash;
	uint32_t buckets;
	uint32_t index;

	if (!table || !read_word(file, table, 0, &buckets) || !buckets ||
	    !read_word(file, table, 2 + elf_hash(wanted->name) % buckets, &index))
		return false;
	for (int steps = 0; index && steps < MAX_CHAIN; steps++) {
		if (symbol_is(file, index, wanted, symbol))
			return true;
		if (!read_word(file, table, 2 + (uint64_t)buckets + index, &index))
			return false;
	}
	return false;
}

bool elf_file_symbol(struct elf_file *file, const char *name, struct elf_symbol *symbol)
{
	struct elf_import wanted = { name, NULL, (uint32_t)elf_gnu_hash(name) };

	return file->reader->gnu_hash
	               ? find_by_gnu_hash(file, read_gnu_hash_header(file), &wanted, symbol)
	               : find_by_sysv_hash(file, &wanted, symbol);
}

static const char **read_defined_versions(struct elf_file *file)
{
	uint64_t address = file->reader->version_definitions;
	const char **versions = address ? pool_alloc(MAX_VERSION_ENTRIES * sizeof(char *)) : NULL;
	Elf64_Verdef entry = { .vd_next = address != 0 };
	Elf64_Verdaux name;

	for (int i = 0; i < MAX_VERSION_ENTRIES && entry.vd_next &&
	                read_exactly(file, address, &entry, sizeof(entry));
	     i++, address += entry.vd_next)
		if (entry.vd_ndx < MAX_VERSION_ENTRIES &&
		    read_exactly(file, address + entry.vd_aux, &name, sizeof(name)))
			versions[entry.vd_ndx] = version_name(file, name.vda_name);
	if (entry.vd_next)
		note_limit(file, "symbol versions");
	return versions;
}

/* No header says how many symbols there are, but their names take more bytes than that. */
static struct symbol_tables *mapped_tables(struct elf_file *file)
{
	struct elf_reader *reader = file->reader;
	uint64_t count = reader->strings_size < MAX_SYMBOLS ? reader->strings_size : MAX_SYMBOLS;

	if (reader->tables)
		return reader->tables;
	reader->tables = NEW(struct symbol_tables);
	elf_file_map(file, reader->gnu_hash ? reader->gnu_hash : reader->sysv_hash,
	             count * sizeof(Elf64_Sym));
	elf_file_map(file, reader->symbols, count * sizeof(Elf64_Sym));
	elf_file_map(file, reader->strings, reader->strings_size);
	elf_file_map(file, reader->symbol_versions, count * sizeof(uint16_t));
	reader->tables->header = read_gnu_hash_header(file);
	reader->tables->versions = read_defined_versions(file);
	elf_file_close(file);
	return reader->tables;
}

bool elf_file_defines(struct elf_file *file, const struct elf_import *import)
{
	const struct symbol_tables *tables = mapped_tables(file);

	return file->reader->gnu_hash ? find_by_gnu_hash(file, tables->header, import, NULL)
	                              : find_by_sysv_hash(file, import, NULL);
}

bool elf_file_has_version(struct elf_file *file, const char *version)
{
	const char **versions = mapped_tables(file)->versions;

	for (size_t i = 0; versions && i < MAX_VERSION_ENTRIES; i++)
		if (str_eq(versions[i], version))
			return true;
	return !versions;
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

static void add_needs(struct elf_file *file, uint64_t address, const char *library,
                      struct elf_need_list *needs)
{
	Elf64_Vernaux entry = { .vna_next = 1 };

	for (int i = 0; i < MAX_VERSION_ENTRIES && needs->count < MAX_CHAIN && entry.vna_next &&
	                read_exactly(file, address, &entry, sizeof(entry));
	     i++, address += entry.vna_next) {
		if (entry.vna_flags & VER_FLG_WEAK)
			continue;
		list_add(needs, MAKE(struct elf_need, library, version_name(file, entry.vna_name),
		                     entry.vna_other));
	}
	if (entry.vna_next)
		note_limit(file, "symbol versions");
}

struct elf_need_list elf_file_needed_versions(struct elf_file *file)
{
	struct elf_need_list needs = { 0 };
	uint64_t address = file->reader->version_needs;
	Elf64_Verneed entry = { .vn_next = address != 0 };

	for (int i = 0; i < MAX_VERSION_ENTRIES && entry.vn_next &&
	                read_exactly(file, address, &entry, sizeof(entry));
	     i++, address += entry.vn_next)
		add_needs(file, address + entry.vn_aux,
		          elf_file_string(file, file->reader->strings + entry.vn_file), &needs);
	if (entry.vn_next)
		note_limit(file, "symbol versions");
	return needs;
}

static struct elf_import_list read_imports(struct elf_file *file)
{
	const char *versions[MAX_VERSION_ENTRIES] = { 0 };
	struct elf_import_list imports = { 0 };
	uint64_t bound = import_bound(file);
	size_t names = 0;
	Elf64_Sym entry;

	for_each (struct elf_need, need, elf_file_needed_versions(file))
		if (need->index < MAX_VERSION_ENTRIES)
			versions[need->index] = need->version;
	for (uint64_t i = 1; i < bound && i < MAX_SYMBOLS && names < MAX_IMPORTED_NAMES &&
	                     read_symbol(file, i, &entry);
	     i++) {
		if (entry.st_shndx != SHN_UNDEF || ELF64_ST_BIND(entry.st_info) != STB_GLOBAL)
			continue;

		const char *name = elf_file_string(file, file->reader->strings + entry.st_name);
		uint16_t index = version_index(file, i);

		names += strlen(name);
		list_add(&imports, MAKE(struct elf_import, name,
		                        index < MAX_VERSION_ENTRIES ? versions[index] : NULL,
		                        (uint32_t)elf_gnu_hash(name)));
	}
	if (bound > MAX_SYMBOLS || names >= MAX_IMPORTED_NAMES)
		note_limit(file, "undefined symbols");
	return imports;
}

struct elf_import_list elf_file_imports(struct elf_file *file)
{
	struct symbol_tables *tables = mapped_tables(file);

	if (!tables->has_imports)
		tables->imports = read_imports(file);
	tables->has_imports = true;
	elf_file_close(file);
	return tables->imports;
}
