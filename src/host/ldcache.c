#include "host/ldcache.h"

#include "base/pool.h"
#include "base/str.h"

#define OLD_MAGIC "ld.so-1.7.0"
#define NEW_MAGIC "glibc-ld.so.cache1.1"
#define EXTENSION_MAGIC 0xeaa42174U

/* Offsets and sizes in the file. */
enum {
	OLD_COUNT = 12,
	OLD_HEADER = 16,
	OLD_ENTRY = 12,
	NEW_COUNT = 20,
	NEW_EXTENSION = 32,
	NEW_HEADER = 48,
	NEW_ENTRY = 24,
	EXTENSION_HEADER = 8,
	EXTENSION_SECTION = 16,
	TAG_HWCAPS = 1,
	HWCAP_IS_INDEX = 1 << 30, /* in the upper half of an entry's hwcap */
};

struct image {
	const char *bytes;
	size_t length;
	size_t strings; /* what the offsets of strings count from */
	size_t hwcaps;  /* an array of offsets of strings */
	size_t hwcaps_count;
};

static bool has_room(const struct image *image, size_t offset, size_t count, size_t size)
{
	return offset <= image->length && count <= (image->length - offset) / size;
}

static uint32_t word_at(const struct image *image, size_t offset)
{
	uint32_t word = 0;

	if (has_room(image, offset, 1, sizeof(word)))
		memcpy(&word, image->bytes + offset, sizeof(word));
	return word;
}

static const char *string_named_at(const struct image *image, size_t offset)
{
	size_t start = image->strings + word_at(image, offset);

	return start < image->length ? image->bytes + start : NULL;
}

static bool has_magic(const struct image *image, size_t offset, const char *magic)
{
	return offset < image->length && str_starts(image->bytes + offset, magic);
}

static void find_hwcaps(struct image *image, size_t extension)
{
	size_t sections = word_at(image, extension + 4);

	if (word_at(image, extension) != EXTENSION_MAGIC ||
	    !has_room(image, extension + EXTENSION_HEADER, sections, EXTENSION_SECTION))
		return;
	for (size_t i = 0; i < sections; i++) {
		size_t section = extension + EXTENSION_HEADER + i * EXTENSION_SECTION;

		if (word_at(image, section) == TAG_HWCAPS) {
			image->hwcaps = word_at(image, section + 8);
			image->hwcaps_count = word_at(image, section + 12) / sizeof(uint32_t);
		}
	}
}

static void read_hwcap(const struct image *image, size_t offset, struct ldcache_entry *entry)
{
	uint32_t low = word_at(image, offset);
	uint32_t high = word_at(image, offset + 4);

	if (!(high & HWCAP_IS_INDEX))
		entry->legacy_hwcap = (uint64_t)high << 32 | low;
	else if (low < image->hwcaps_count)
		entry->hwcaps =
			str_or(string_named_at(image, image->hwcaps + low * sizeof(uint32_t)), "?");
	else
		entry->hwcaps = "?";
}

static struct ldcache read_entries(const struct image *image, size_t first, size_t count,
                                   size_t size)
{
	struct ldcache cache = { 0 };

	if (!has_room(image, first, count, size))
		return cache;
	cache.entries = pool_alloc(count * sizeof(struct ldcache_entry));
	for (size_t offset = first; offset < first + count * size; offset += size) {
		struct ldcache_entry entry = { .flags = (int)word_at(image, offset),
			                       .name = string_named_at(image, offset + 4),
			                       .path = string_named_at(image, offset + 8) };

		if (size == NEW_ENTRY)
			read_hwcap(image, offset + 16, &entry);
		if (!entry.name || !entry.path)
			continue;
		entry.name_length = (unsigned)strlen(entry.name);
		cache.entries[cache.count++] = entry;
	}
	return cache;
}

struct ldcache ldcache_parse(const char *bytes, size_t length)
{
	struct image image = { .bytes = bytes, .length = length };
	size_t start = 0;

	if (has_magic(&image, 0, OLD_MAGIC)) {
		size_t count = word_at(&image, OLD_COUNT);

		image.strings = OLD_HEADER + count * OLD_ENTRY;
		start = (image.strings + 7) / 8 * 8;
		if (!has_magic(&image, start, NEW_MAGIC))
			return read_entries(&image, OLD_HEADER, count, OLD_ENTRY);
	}
	if (!has_magic(&image, start, NEW_MAGIC))
		return (struct ldcache){ 0 };
	image.strings = start;
	find_hwcaps(&image, word_at(&image, start + NEW_EXTENSION));
	return read_entries(&image, start + NEW_HEADER, word_at(&image, start + NEW_COUNT),
	                    NEW_ENTRY);
}
