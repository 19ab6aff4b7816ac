#include "host/fatbin.h"

#include <ar.h>
#include <fcntl.h>
#include <gelf.h>

#include "base/bounds.h"
#include "base/pool.h"
#include "host/elfreader.h"

/* The magic number, the version and the size of the header. */
#define CONTAINER_MARK "\x50\xed\x55\xba\x01\x00\x10\x00"

struct container_header {
	char mark[8];
	uint64_t size; /* of the entries that follow */
};

struct entry_header {
	uint16_t kind, version;
	uint32_t header_size;
	uint64_t size; /* of the payload that follows the header */
	uint32_t compressed_size, options;
	uint16_t minor, major;
	uint32_t sm;
	uint32_t name, name_length;
	uint64_t flags, unused, uncompressed_size;
};

enum {
	MACHINE_CUDA = 190, /* EM_CUDA, which glibc 2.17's elf.h lacks */
	ENTRY_VERSION = 0x101,
	KIND_PTX = 1,
	KIND_CUBIN = 2,
	FLAG_ZSTD = 0x8000,
	FLAG_A = 0x100000,
	FLAG_F = 0x200000,

	WINDOW = 512,
	MAX_PASSES = 4, /* over the file: only sections or containers that overlap take more */
	MAX_PADDING = 4 * KIB,
	MAX_STUB = 8 * KIB,
	SEARCH_BLOCK = 64 * KIB,
	SEARCH_OVERLAP = 32,
};

struct reader {
	struct fs_file file;
	uint64_t file_size;
	struct fatbin_visitor visitor;
	size_t containers;   /* that were visited */
	uint64_t bytes_read; /* of the sections and of the entries' headers */
	enum fatbin_result result;
	bool searches, bare_too;
	bool is_in_relfatbin; /* the last section was __nv_relfatbin */
	/* One read serves a container's header and its first entry. */
	uint64_t window_at;
	size_t window_size;
	char window[WINDOW];
};

/* A run of bytes of the file. */
struct span {
	uint64_t at, end;
};

static const struct code unknown_code = { .kind = CODE_UNKNOWN, .arch.suffix = "" };

static bool goes_on(const struct reader *reader)
{
	return reader->result <= FATBIN_READ;
}

static bool has_read_too_much(const struct reader *reader)
{
	return reader->bytes_read / MAX_PASSES > reader->file_size;
}

static bool read_header(struct reader *reader, struct span span, void *header, size_t size)
{
	if (span.end - span.at < size)
		return false;
	if (span.at < reader->window_at ||
	    span.at + size > reader->window_at + reader->window_size) {
		ssize_t length = fs_pread(&reader->file, reader->window, WINDOW, (off_t)span.at);

		reader->window_at = span.at;
		reader->window_size = length < 0 ? 0 : (size_t)length;
		if (reader->window_size < size)
			return false;
	}
	memcpy(header, reader->window + (span.at - reader->window_at), size);
	return true;
}

/* Reads the entry at the start of the span, and moves the span past it. */
static bool next_entry(struct reader *reader, struct span *span, struct entry_header *entry)
{
	uint64_t room = span->end - span->at;

	if (!read_header(reader, *span, entry, sizeof(*entry)) || entry->version != ENTRY_VERSION ||
	    entry->header_size < sizeof(*entry) || entry->header_size > room ||
	    entry->size > room - entry->header_size)
		return false;
	span->at += entry->header_size + entry->size;
	reader->bytes_read += sizeof(*entry);
	return true;
}

static struct code code_of(const struct entry_header *entry)
{
	if ((entry->kind != KIND_PTX && entry->kind != KIND_CUBIN) || entry->sm < 10 ||
	    entry->sm > 999)
		return unknown_code;
	return (struct code){ entry->kind == KIND_PTX ? CODE_PTX : CODE_CUBIN,
		              { (int)entry->sm, entry->flags & FLAG_A   ? "a"
		                                : entry->flags & FLAG_F ? "f"
		                                                        : "" },
		              { { entry->major, entry->minor }, 2 },
		              entry->flags & FLAG_ZSTD };
}

/*
 * Each kernel has a section named .text.NAME, and the older compression leaves that name readable.
 * Under zstd only the size can tell. These limits lie between the stubs of nvcc's default
 * architectures and cubins with one empty kernel, in CUDA 12.9 to 13.2.
 */
static bool lacks_kernels(const struct reader *reader, const struct entry_header *cubin,
                          uint64_t payload_at)
{
	char payload[MAX_STUB];

	if (cubin->flags & FLAG_ZSTD)
		return cubin->uncompressed_size < (cubin->sm < 75 ? 1400 : 2000);
	return cubin->size <= MAX_STUB && cubin->uncompressed_size <= MAX_STUB / 2 &&
	       fs_pread(&reader->file, payload, cubin->size, (off_t)payload_at) ==
	               (ssize_t)cubin->size &&
	       memmem(payload, cubin->size, ELFMAG, SELFMAG) &&
	       !memmem(payload, cubin->size, "text.", strlen("text."));
}

/* All entries of a container come from one source, so its first cubin speaks for them. */
static bool is_stub(struct reader *reader, struct span entries)
{
	struct entry_header entry;

	while (next_entry(reader, &entries, &entry))
		if (entry.kind == KIND_CUBIN)
			return lacks_kernels(reader, &entry, entries.at - entry.size);
	return false;
}

static enum fatbin_step visit(struct reader *reader, struct code code)
{
	enum fatbin_step step =
		reader->visitor.visit(&code, reader->containers, reader->visitor.context);

	if (step == VISIT_NO_MORE)
		reader->result = FATBIN_STOPPED;
	return step;
}

/* Visits the container at the start of the span, and moves the span past it. False if damaged. */
static bool read_container(struct reader *reader, struct span *span)
{
	struct container_header header;
	struct entry_header entry;

	if (!read_header(reader, *span, &header, sizeof(header)) ||
	    memcmp(header.mark, CONTAINER_MARK, sizeof(header.mark)) != 0 ||
	    header.size > span->end - span->at - sizeof(header))
		return false;

	struct span entries = { span->at + sizeof(header),
		                span->at + sizeof(header) + header.size };

	span->at = entries.end;
	if (!header.size || is_stub(reader, entries))
		return true;
	while (entries.at < entries.end) {
		if (!next_entry(reader, &entries, &entry))
			return false;
		if (visit(reader, code_of(&entry)) != VISIT_NEXT_ENTRY)
			break;
	}
	reader->containers++;
	return true;
}

/* Containers lie end to end, but clang ends each with a zero, and a linker may pad with more. */
static void read_containers(struct reader *reader, struct span span)
{
	size_t padding = 0;
	char byte;

	reader->result = FATBIN_READ;
	while (goes_on(reader) && span.at < span.end) {
		if (read_header(reader, span, &byte, 1) && !byte && padding++ < MAX_PADDING)
			span.at++;
		else if (read_container(reader, &span))
			padding = 0;
		else
			reader->result = FATBIN_DAMAGED;
	}
}

static void visit_hidden_container(struct reader *reader, struct span span)
{
	if (has_read_too_much(reader))
		visit(reader, unknown_code);
	else
		read_container(reader, &span);
}

static void visit_bare_cubin(struct reader *reader, struct span span)
{
	Elf64_Ehdr header;

	if (read_header(reader, span, &header, sizeof(header)) && header.e_machine == MACHINE_CUDA)
		visit(reader, unknown_code);
}

static void visit_bare_ptx(struct reader *reader, struct span span)
{
	(void)span;
	visit(reader, unknown_code);
}

/* All but the first are of bare code. */
static const struct sign {
	const char *mark;
	size_t length;
	void (*visit)(struct reader *reader, struct span rest);
} signs[] = {
	{ CONTAINER_MARK, sizeof(CONTAINER_MARK) - 1, visit_hidden_container },
	{ ELFMAG, SELFMAG, visit_bare_cubin },
	{ "\n.target sm_", sizeof("\n.target sm_") - 1, visit_bare_ptx },
};

static void search_data(struct reader *reader, struct span span)
{
	char block[SEARCH_BLOCK + SEARCH_OVERLAP];
	size_t sign_count = reader->bare_too ? ARRAY_SIZE(signs) : 1;

	for (; goes_on(reader) && span.at < span.end; span.at += SEARCH_BLOCK) {
		uint64_t left = span.end - span.at;
		ssize_t length =
			fs_pread(&reader->file, block, left < sizeof(block) ? left : sizeof(block),
		                 (off_t)span.at);

		for (const struct sign *sign = signs; length > 0 && sign < signs + sign_count;
		     sign++)
			for (const char *at = block; goes_on(reader) &&
			                             (at = memmem(at, (size_t)(block + length - at),
			                                          sign->mark, sign->length)) &&
			                             at < block + SEARCH_BLOCK;
			     at++)
				sign->visit(reader, (struct span){ span.at + (uint64_t)(at - block),
				                                   span.end });
	}
}

/* Where the file's layout is lost, code may lie anywhere in it. */
static void give_up(struct reader *reader)
{
	if (reader->searches)
		search_data(reader, (struct span){ 0, reader->file_size });
	if (goes_on(reader))
		reader->result = FATBIN_DAMAGED;
}

/*
 * __nv_relfatbin has the code from nvcc -dc. Once that is linked, it is only a reserve, from which
 * the driver may link again for another GPU. .cask_resource has further copies for Blackwell.
 */
static void read_section(struct reader *reader, const GElf_Shdr *section, const char *name,
                         uint64_t base, bool is_object)
{
	bool is_registered =
		str_eq(name, ".nv_fatbin") || (is_object && str_eq(name, "__nv_relfatbin"));
	bool is_data = !is_registered && section->sh_type == SHT_PROGBITS &&
	               (section->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
	uint64_t room = reader->file_size - base;

	if (reader->searches
	            ? !is_data || str_matches(name, ".eh_frame*|.gcc_except_table|.cask_resource")
	            : !is_registered)
		return;
	if (section->sh_type == SHT_NOBITS || section->sh_offset > room ||
	    section->sh_size > room - section->sh_offset) {
		give_up(reader);
		return;
	}

	struct span span = { base + section->sh_offset,
		             base + section->sh_offset + section->sh_size };

	reader->is_in_relfatbin = str_eq(name, "__nv_relfatbin");
	reader->bytes_read += section->sh_size;
	if (has_read_too_much(reader))
		give_up(reader);
	else
		(reader->searches ? search_data : read_containers)(reader, span);
}

static void read_elf(struct reader *reader, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr file;
	size_t names;

	if (!gelf_getehdr(elf, &file) || file.e_machine == MACHINE_CUDA ||
	    elf_getshdrstrndx(elf, &names) != 0 || !elf_nextscn(elf, NULL)) {
		give_up(reader);
		return;
	}
	while (goes_on(reader) && (section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
		                           ? elf_strptr(elf, names, header.sh_name)
		                           : NULL;

		if (name)
			read_section(reader, &header, name, (uint64_t)elf_getbase(elf),
			             file.e_type == ET_REL);
		else
			give_up(reader);
	}
}

/* libelf ends an archive at the first member that it cannot read, so the end is checked. */
static void read_archive(struct reader *reader, Elf *archive)
{
	uint64_t end = SARMAG;
	Elf_Cmd command = ELF_C_READ;
	Elf *member;

	while (goes_on(reader) && (member = elf_begin(reader->file.is_part ? -1 : reader->file.fd,
	                                              command, archive))) {
		const Elf_Arhdr *header = elf_getarhdr(member);

		end = (uint64_t)elf_getbase(member) + (header ? (uint64_t)header->ar_size : 0);
		if (elf_kind(member) == ELF_K_ELF)
			read_elf(reader, member);
		else if (!header || header->ar_name[0] != '/')
			give_up(reader);
		command = elf_next(member);
		elf_end(member);
	}
	if (goes_on(reader) && end != reader->file_size && end + 1 != reader->file_size)
		give_up(reader);
}

static bool is_bare_container(struct reader *reader)
{
	char mark[sizeof(CONTAINER_MARK) - 1];

	return read_header(reader, (struct span){ 0, reader->file_size }, mark, sizeof(mark)) &&
	       memcmp(mark, CONTAINER_MARK, sizeof(mark)) == 0;
}

/* The caller ends the result and closes the descriptor, even if this returns NULL. */
static Elf *open_file(struct reader *reader, struct machine *machine, const char *path)
{
	if (!fs_open(machine, path, &reader->file))
		return NULL;
	reader->file_size = (uint64_t)reader->file.status.st_size;
	/* From a cold disk, reading ahead would fetch eight times as much. */
	if (!reader->searches)
		posix_fadvise(reader->file.fd, 0, 0, POSIX_FADV_RANDOM);
	return elf_of_file(&reader->file);
}

static void close_file(struct reader *reader, Elf *elf)
{
	elf_end(elf);
	fs_close(&reader->file);
}

static enum fatbin_result read_file(struct reader *reader, struct machine *machine,
                                    const char *path)
{
	Elf *elf = open_file(reader, machine, path);

	if (elf_kind(elf) == ELF_K_ELF)
		read_elf(reader, elf);
	else if (elf_kind(elf) == ELF_K_AR)
		read_archive(reader, elf);
	else if (!is_bare_container(reader))
		reader->result = FATBIN_DAMAGED;
	else if (!reader->searches)
		read_containers(reader, (struct span){ 0, reader->file_size });
	close_file(reader, elf);
	return reader->result;
}

enum fatbin_result fatbin_read(struct machine *machine, const char *path,
                               struct fatbin_visitor visitor)
{
	return read_file(&(struct reader){ .visitor = visitor }, machine, path);
}

enum fatbin_hiding fatbin_search(struct machine *machine, const char *path, bool bare_too,
                                 struct fatbin_visitor visitor)
{
	struct reader reader = { .visitor = visitor, .searches = true, .bare_too = bare_too };

	if (read_file(&reader, machine, path) != FATBIN_STOPPED)
		return HIDDEN_NOWHERE;
	return reader.is_in_relfatbin ? HIDDEN_FOR_LINKING : HIDDEN_IN_DATA;
}

bool fatbin_is_build_product(struct machine *machine, const char *path)
{
	struct reader reader = { 0 };
	Elf *elf = open_file(&reader, machine, path);
	GElf_Ehdr header;
	bool is_product = elf_kind(elf) == ELF_K_AR || is_bare_container(&reader) ||
	                  (gelf_getehdr(elf, &header) && header.e_type == ET_REL);

	close_file(&reader, elf);
	return is_product;
}
