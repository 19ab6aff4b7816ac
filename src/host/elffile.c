/* The part of elffile.h that reads the headers. */
#include "host/elfreader.h"

#include <elf.h>
#include <errno.h>

#include "base/bounds.h"
#include "base/pool.h"

enum {
	MAX_SEGMENTS = 16,
	MAX_NOTE_SEGMENTS = 4,
	MAX_NOTES = 4 * KIB,
	MAX_DYNAMIC_SECTION = 64 * KIB,
};

const char *elf_status_text(enum elf_status status)
{
	static const char *const texts[] = {
		[ELF_USABLE] = "is usable",
		[ELF_ABSENT] = "is missing, or a link to nothing",
		[ELF_DENIED] = "is not readable by this user",
		[ELF_UNOPENABLE] = "cannot be opened (a loop of links?)",
		[ELF_FOREIGN] = "is built for another processor",
		[ELF_NOT_ELF] = "is not an ELF file",
		[ELF_TRUNCATED] = "is truncated",
		[ELF_INVALID] = "is not a program or library that Linux can load",
		[ELF_UNREADABLE] = "cannot be read: its disk or its server gives an I/O error",
	};

	return texts[status];
}

static uint64_t padded(uint32_t size)
{
	return ((uint64_t)size + 3) / 4 * 4;
}

const char *elf_file_note(struct elf_file *file, const char *owner)
{
	for (size_t i = 0; file->status == ELF_USABLE && i < file->reader->note_count; i++) {
		const struct segment *notes = &file->reader->notes[i];
		Elf64_Nhdr note;

		for (uint64_t at = 0;
		     at < notes->size && at < MAX_NOTES &&
		     elf_file_read(file, notes->address + at, &note, sizeof(note)) == sizeof(note);
		     at += sizeof(note) + padded(note.n_namesz) + padded(note.n_descsz)) {
			uint64_t name = notes->address + at + sizeof(note);

			if (str_eq(elf_file_string(file, name), owner))
				return str_fmt("%.*s", (int)(note.n_descsz % MAX_NOTES),
				               elf_file_string(file, name + padded(note.n_namesz)));
		}
	}
	return NULL;
}

static const struct {
	int64_t tag;
	size_t field;
} table_tags[] = {
	{ DT_STRTAB, offsetof(struct elf_reader, strings) },
	{ DT_STRSZ, offsetof(struct elf_reader, strings_size) },
	{ DT_SYMTAB, offsetof(struct elf_reader, symbols) },
	{ DT_GNU_HASH, offsetof(struct elf_reader, gnu_hash) },
	{ DT_HASH, offsetof(struct elf_reader, sysv_hash) },
	{ DT_VERSYM, offsetof(struct elf_reader, symbol_versions) },
	{ DT_VERNEED, offsetof(struct elf_reader, version_needs) },
	{ DT_VERDEF, offsetof(struct elf_reader, version_definitions) },
};

static void note_table(struct elf_file *file, const Elf64_Dyn *entry)
{
	for (size_t i = 0; i < ARRAY_SIZE(table_tags); i++)
		if (entry->d_tag == table_tags[i].tag)
			memcpy((char *)file->reader + table_tags[i].field, &entry->d_un.d_val,
			       sizeof(uint64_t));
	if (entry->d_tag == DT_FLAGS_1)
		file->no_default_dirs = entry->d_un.d_val & DF_1_NODEFLIB;
}

static void note_name(struct elf_file *file, const Elf64_Dyn *entry)
{
	uint64_t address = file->reader->strings + entry->d_un.d_val;

	if (entry->d_tag == DT_NEEDED)
		list_add(&file->needed, elf_file_string(file, address));
	else if (entry->d_tag == DT_SONAME)
		file->soname = elf_file_string(file, address);
	else if (entry->d_tag == DT_RPATH)
		file->rpath = elf_file_string(file, address);
	else if (entry->d_tag == DT_RUNPATH)
		file->runpath = elf_file_string(file, address);
}

static bool read_entry(struct elf_file *file, const Elf64_Phdr *segment, uint64_t at,
                       Elf64_Dyn *entry)
{
	return at + sizeof(*entry) <= segment->p_filesz && at < MAX_DYNAMIC_SECTION &&
	       elf_reader_read(file->reader, segment->p_offset + at, (char *)entry,
	                       sizeof(*entry)) == sizeof(*entry) &&
	       entry->d_tag != DT_NULL;
}

/* The names need the string table, whose entry may come after theirs. */
static void read_dynamic(struct elf_file *file, const Elf64_Phdr *segment)
{
	Elf64_Dyn entry;

	for (uint64_t at = 0; read_entry(file, segment, at, &entry); at += sizeof(entry))
		note_table(file, &entry);
	for (uint64_t at = 0; read_entry(file, segment, at, &entry); at += sizeof(entry))
		note_name(file, &entry);
}

static enum elf_status read_segments(struct elf_file *file, const Elf64_Ehdr *header, uint64_t size)
{
	size_t count = header->e_phnum;
	struct elf_reader *reader = file->reader;
	Elf64_Phdr segment;
	Elf64_Phdr dynamic = { 0 };
	Elf64_Phdr interpreter = { 0 };

	reader->segments =
		pool_alloc((count < MAX_SEGMENTS ? count : MAX_SEGMENTS) * sizeof(struct segment));
	reader->notes = pool_alloc(MAX_NOTE_SEGMENTS * sizeof(struct segment));
	for (size_t i = 0; i < count; i++) {
		if (header->e_phoff > size ||
		    elf_reader_read(reader, header->e_phoff + i * sizeof(segment), (char *)&segment,
		                    sizeof(segment)) != sizeof(segment))
			return ELF_TRUNCATED;
		if (segment.p_type == PT_DYNAMIC)
			dynamic = segment;
		if (segment.p_type == PT_INTERP)
			interpreter = segment;
		if (segment.p_type == PT_NOTE && reader->note_count < MAX_NOTE_SEGMENTS)
			reader->notes[reader->note_count++] =
				(struct segment){ segment.p_vaddr, segment.p_offset,
				                  segment.p_filesz };
		if (segment.p_type != PT_LOAD || reader->segment_count == MAX_SEGMENTS)
			continue;
		if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
			return ELF_TRUNCATED;
		reader->segments[reader->segment_count++] =
			(struct segment){ segment.p_vaddr, segment.p_offset, segment.p_filesz };
	}
	if (interpreter.p_type)
		file->interpreter = elf_file_string(file, interpreter.p_vaddr);
	if (dynamic.p_filesz > MAX_DYNAMIC_SECTION)
		list_add(&reader->machine->past_limits,
		         str_fmt("%s has a dynamic section that is larger than the limit of %d KiB",
		                 file->path, MAX_DYNAMIC_SECTION / KIB));
	if (dynamic.p_type && dynamic.p_offset < size)
		read_dynamic(file, &dynamic);
	return reader->segment_count ? ELF_USABLE : ELF_INVALID;
}

/*
 * The order of these tests is glibc's: it passes over a foreign file, and stops at the others. They
 * read through the blocks, which takes half the system calls that libelf would.
 */
static enum elf_status read_headers(struct elf_file *file, int elf_machine, uint64_t size)
{
	Elf64_Ehdr header = { 0 };
	size_t length = elf_file_reopen(file)
	                        ? elf_reader_read(file->reader, 0, (char *)&header, sizeof(header))
	                        : 0;

	if (length && memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return ELF_NOT_ELF;
	if (length < sizeof(header))
		return ELF_TRUNCATED;
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return ELF_FOREIGN;
	if (header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    (header.e_ident[EI_OSABI] != ELFOSABI_SYSV && header.e_ident[EI_OSABI] != ELFOSABI_GNU))
		return ELF_INVALID;
	if (elf_machine && header.e_machine != elf_machine)
		return ELF_FOREIGN;
	if (header.e_type != ET_DYN && header.e_type != ET_EXEC)
		return ELF_INVALID;
	file->elf_machine = header.e_machine;
	file->reader->is_fixed_executable = header.e_type == ET_EXEC;
	return read_segments(file, &header, size);
}

bool elf_file_suits_pages(const struct elf_file *file, uint64_t page_size)
{
	for (size_t i = 0; file->status == ELF_USABLE && i < file->reader->segment_count; i++)
		if ((file->reader->segments[i].address - file->reader->segments[i].offset) %
		    page_size)
			return false;
	return true;
}

static enum elf_status status_of_errno(int cause)
{
	if (cause == ENOENT || cause == ENOTDIR || cause == EHOSTDOWN || cause == EREMOTE)
		return ELF_ABSENT;
	if (cause == EISDIR || cause == EMEDIUMTYPE)
		return ELF_NOT_ELF;
	return cause == EACCES ? ELF_DENIED : ELF_UNOPENABLE;
}

static struct elf_file *read_file(struct machine *machine, const char *path, int elf_machine)
{
	struct elf_file *file = NEW(struct elf_file);

	file->path = path;
	file->reader = MAKE(struct elf_reader, .machine = machine);
	if (!fs_open(machine, path, &file->reader->file)) {
		file->status = status_of_errno(errno);
		return file;
	}

	struct stat status = file->reader->file.status;

	file->device = status.st_dev;
	file->inode = status.st_ino;
	file->mode = status.st_mode;

	file->status = read_headers(file, elf_machine, (uint64_t)status.st_size);
	if (file->status == ELF_TRUNCATED && file->reader->has_failed_to_read)
		file->status = ELF_UNREADABLE;
	if (file->status != ELF_USABLE)
		elf_file_close(file);
	return file;
}

/* The searches meet the same few files again and again, by several names. */
struct elf_file *elf_file_open(struct machine *machine, const char *path, int elf_machine)
{
	const char *key = str_or(fs_real(machine, path), str_or(path, ""));
	struct elf_file *known = map_get(&machine->elf_files, key);

	if (!known || known->reader->wanted_machine != elf_machine) {
		map_put(&machine->elf_files, key, known = read_file(machine, path, elf_machine));
		known->reader->wanted_machine = elf_machine;
		return known;
	}

	struct elf_file *file = COPY(known);

	file->path = path;
	return file;
}
