/* The bytes of an ELF file, by offset or by address, from cached blocks or a mapped table. */
#include "host/elfreader.h"

#include "base/bounds.h"
#include "base/pool.h"

enum {
	BLOCK_SIZE = 2 * KIB,
	BLOCKS = 16,
	MAX_STRING = 64 * KIB,
};

/* A lookup alternates between a few tables, so a few blocks spare most reads. */
struct blocks {
	struct block {
		uint64_t offset;
		size_t length;
		char bytes[BLOCK_SIZE];
	} block[BLOCKS];
	size_t loads;
};

/* libelf takes a descriptor only from its start. */
Elf *elf_of_file(const struct fs_file *file)
{
	if (file->fd < 0 || !elf_version(EV_CURRENT))
		return NULL;
	if (!file->is_part)
		return elf_begin(file->fd, ELF_C_READ, NULL);

	size_t size = (size_t)file->status.st_size;
	const char *bytes = pool_map(file->fd, (size_t)file->start, size);

	return bytes ? elf_memory((char *)bytes, size) : NULL;
}

bool elf_file_reopen(struct elf_file *file)
{
	struct elf_reader *reader = file->reader;

	if (file->status != ELF_USABLE)
		return false;
	if (reader->file.fd < 0)
		fs_open(reader->machine, file->path, &reader->file);
	if (!reader->blocks && (reader->blocks = malloc(sizeof(struct blocks))))
		reader->blocks->loads = 0;
	return reader->file.fd >= 0 && reader->blocks;
}

void elf_file_close(struct elf_file *file)
{
	struct elf_reader *reader = file->reader;

	fs_close(&reader->file);
	free(reader->blocks);
	reader->blocks = NULL;
}

static const struct block *block_at(struct elf_reader *reader, uint64_t offset)
{
	struct blocks *blocks = reader->blocks;

	offset -= offset % BLOCK_SIZE;
	for (size_t i = 0; i < BLOCKS && i < blocks->loads; i++)
		if (blocks->block[i].offset == offset)
			return &blocks->block[i];

	struct block *block = &blocks->block[blocks->loads++ % BLOCKS];
	ssize_t length = fs_pread(&reader->file, block->bytes, BLOCK_SIZE, (off_t)offset);

	reader->has_failed_to_read |= length < 0;
	block->offset = offset;
	block->length = length < 0 ? 0 : (size_t)length;
	return block;
}

size_t elf_reader_read(struct elf_reader *reader, uint64_t offset, char *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const struct block *block = block_at(reader, offset + done);
		size_t start = (offset + done) % BLOCK_SIZE;

		if (start >= block->length)
			break;

		size_t length =
			block->length - start < size - done ? block->length - start : size - done;

		memcpy(bytes + done, block->bytes + start, length);
		done += length;
	}
	return done;
}

/* Turns an address into the part of the file from there to the end of its segment. */
static struct segment rest_of_segment(const struct elf_reader *reader, uint64_t address)
{
	for (size_t i = 0; i < reader->segment_count; i++) {
		const struct segment *segment = &reader->segments[i];
		uint64_t start = address - segment->address;

		if (address >= segment->address && start < segment->size)
			return (struct segment){ address, segment->offset + start,
				                 segment->size - start };
	}
	return (struct segment){ 0 };
}

/* The mapped bytes at an address, if there are at least `size` of them; else none. */
static struct elf_view view_at(const struct elf_reader *reader, uint64_t address, size_t size)
{
	for (size_t i = 0; i < reader->view_count; i++) {
		const struct elf_view *view = &reader->views[i];
		uint64_t start = address - view->address;

		if (address >= view->address && start < view->size && size <= view->size - start)
			return (struct elf_view){ address, view->size - start,
				                  view->bytes + start };
	}
	return (struct elf_view){ 0 };
}

void elf_file_map(struct elf_file *file, uint64_t address, uint64_t size)
{
	struct elf_reader *reader = file->reader;
	struct segment rest = rest_of_segment(reader, address);

	size = size < rest.size ? size : rest.size;
	if (!address || !size || reader->view_count == MAX_VIEWS ||
	    view_at(reader, address, size).bytes || !elf_file_reopen(file))
		return;

	const char *bytes =
		pool_map(reader->file.fd, (size_t)reader->file.start + rest.offset, size);

	if (bytes)
		reader->views[reader->view_count++] = (struct elf_view){ address, size, bytes };
}

size_t elf_file_read(struct elf_file *file, uint64_t address, void *bytes, size_t size)
{
	struct elf_view view = view_at(file->reader, address, size);

	if (view.bytes) {
		memcpy(bytes, view.bytes, size);
		return size;
	}

	struct segment rest = rest_of_segment(file->reader, address);

	return rest.size && elf_file_reopen(file)
	               ? elf_reader_read(file->reader, rest.offset, bytes,
	                                 rest.size < size ? rest.size : size)
	               : 0;
}

const char *elf_file_string(struct elf_file *file, uint64_t address)
{
	struct elf_view view = view_at(file->reader, address, 1);
	struct strbuf text = { 0 };
	char part[128];

	if (view.bytes && memchr(view.bytes, '\0', view.size < MAX_STRING ? view.size : MAX_STRING))
		return view.bytes;
	while (text.length < MAX_STRING) {
		size_t got = elf_file_read(file, address + text.length, part, sizeof(part));
		size_t length = strnlen(part, got);

		strbuf_add_bytes(&text, part, length);
		if (length < sizeof(part))
			break;
	}
	return strbuf_text(&text);
}
