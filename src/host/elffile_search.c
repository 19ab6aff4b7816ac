/* The part of elffile.h that searches the read-only data for text. */
#include "host/elfreader.h"

#include <gelf.h>

#include "base/bounds.h"

enum {
	MAX_SEARCHED = 8 * MIB,
	SEARCH_BLOCK = 32 * KIB,
	SEARCH_TEXT = 96,
};

/* Without section headers, the search covers the start of the file. */
static struct segment read_only_data(const struct elf_reader *reader)
{
	struct segment found = { .size = MAX_SEARCHED };
	Elf *elf = elf_of_file(&reader->file);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	while (elf && elf_getshdrstrndx(elf, &names) == 0 &&
	       (section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) &&
		    str_eq(elf_strptr(elf, names, header.sh_name), ".rodata")) {
			found.offset = header.sh_offset & INT64_MAX >> 1;
			found.size = header.sh_size < MAX_SEARCHED ? header.sh_size : MAX_SEARCHED;
			break;
		}
	}
	elf_end(elf);
	return found;
}

void elf_file_search(struct elf_file *file, const char *marker, size_t gap,
                     bool (*visit)(const char *text, bool starts_string, void *context),
                     void *context)
{
	char block[1 + SEARCH_BLOCK + SEARCH_TEXT + 1];
	size_t marker_length = strlen(marker);

	if (!elf_file_reopen(file))
		return;

	struct segment data = read_only_data(file->reader);
	uint64_t end = data.size;

	block[SEARCH_BLOCK] = '\0';
	for (uint64_t done = 0; done < end && done < data.size; done += SEARCH_BLOCK) {
		block[0] = block[SEARCH_BLOCK];

		ssize_t length = fs_pread(&file->reader->file, block + 1,
		                          SEARCH_BLOCK + SEARCH_TEXT, (off_t)(data.offset + done));

		if (length <= 0)
			return;
		block[1 + length] = '\0';
		for (const char *at = block + 1;
		     (at = memmem(at, (size_t)(block + 1 + length - at), marker, marker_length)) &&
		     at <= block + SEARCH_BLOCK;
		     at++) {
			if (!visit(at + marker_length, !at[-1], context))
				return;
			end = done + (uint64_t)(at - block) + gap;
		}
	}
}

static bool keep_first(const char *text, bool starts_string, void *context)
{
	(void)starts_string;
	*(const char **)context = str_ndup(text, strnlen(text, SEARCH_TEXT));
	return false;
}

const char *elf_file_text_after(struct elf_file *file, const char *marker)
{
	const char *text = NULL;

	elf_file_search(file, marker, 0, keep_first, &text);
	return text;
}
