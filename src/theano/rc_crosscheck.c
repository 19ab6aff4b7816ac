/* A second opinion on a merge, from a parser that had no part in it. */
#include "theano/rc.h"

#include <ini.h>

struct feed {
	const struct rc *rc;
	size_t next;
	struct strlist entries; /* "section.option=value", one for each line of a value */
};

/* Python has a few more kinds of space than inih. */
static const char *with_plain_spaces(const struct rc *rc, const char *text)
{
	char *plain = str_dup(rc->python2 ? text : str_replace(text, "\xc2\xa0", " "));

	for (char *at = plain; (at = strpbrk(at, "\x1c\x1d\x1e\x1f"));)
		*at = ' ';
	return plain;
}

/*
 * Hands inih the lines in the form on which it agrees with Python: only continuations indented,
 * no key that starts like a section, and cut to its line limit, past which it would take the rest
 * for a new line.
 */
static char *next_line(char *buffer, int size, void *stream)
{
	struct feed *feed = stream;

	if (feed->next == feed->rc->lines.count)
		return NULL;

	const struct rc_line *line = feed->rc->lines.items[feed->next++];
	const char *text = with_plain_spaces(feed->rc, line->text + line->indent);
	const char *start = line->kind == RC_CONTINUATION          ? " "
	                    : line->kind == RC_KEY && *text == '[' ? "_"
	                                                           : "";

	snprintf(buffer, (size_t)size, "%s%.*s\n", start, size - 4,
	         line->key || line->kind == RC_SECTION ? text : "");
	return buffer;
}

static int note_entry(void *context, const char *section, const char *name, const char *value)
{
	struct feed *feed = context;

	list_add(&feed->entries, str_fmt("%s.%s=%s", section, str_lower(name), value));
	return 1;
}

static struct strlist read_entries(const struct rc *rc)
{
	struct feed feed = { .rc = rc };

	ini_parse_stream(next_line, &feed, note_entry, &feed);
	return feed.entries;
}

static const char *others(struct strlist entries, struct strlist owned)
{
	struct strlist kept = { 0 };

	for_each (const char, entry, entries)
		if (!strlist_has(owned, str_until(entry, "=")))
			list_add(&kept, entry);
	return strlist_join(kept, "\n");
}

/* inih may stop short of a value's end, at its line limit or at what it takes for a comment. */
static bool reads_as_set(const struct rc *rc, struct strlist entries, const char *key)
{
	const struct rc_line *line = rc_find(rc, key);
	const char *prefix = str_fmt("%s=", key);

	for_each (const char, entry, entries)
		if (str_starts(entry, prefix) && line &&
		    str_starts(str_trim(with_plain_spaces(rc, rc_value(rc, line))),
		               entry + strlen(prefix)))
			return true;
	return !line;
}

bool rc_crosscheck(const char *before, const struct rc *after, struct strlist owned,
                   struct error *error)
{
	const struct rc *reread = rc_parse(rc_render(after), after->path, after->python2);
	struct strlist old_entries = read_entries(rc_parse(before, after->path, after->python2));
	struct strlist new_entries = read_entries(reread);
	bool agrees = str_eq(others(old_entries, owned), others(new_entries, owned));

	for_each (const char, key, owned)
		agrees &= reads_as_set(reread, new_entries, key);
	return agrees ||
	       fail(error,
	            "%s: the merged file did not read back as meant, so it was not written; "
	            "please report this with the file",
	            after->path);
}
