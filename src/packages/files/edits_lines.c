/* The part of edits.h for files with a requirement on each line: pip's, setup.cfg, and conda's
 * YAML. */
#include "packages/files/edits.h"

#include "base/pool.h"

struct reading {
	const char *text;
	bool is_yaml, is_cfg;
	bool is_in_list;
	size_t pip_indent; /* of "- pip:" and 1, while its items follow; else 0 */
};

/* Where the line's content starts, after a dash and a quote of YAML. */
static size_t content_start(const char *text, size_t line)
{
	size_t at = line + strspn(text + line, " \t");

	if (str_starts(text + at, "- "))
		at += 2 + strspn(text + at + 2, " ");
	return at + (text[at] && strchr("\"'", text[at]));
}

static size_t content_end(const char *text, size_t start)
{
	const char *line = str_until(text + start, "\r\n\\");
	size_t length = strlen(line);

	for_each (const char, end, STRLIST(" #", "\t#", " -", "\t-"))
		if (strstr(line, end) && (size_t)(strstr(line, end) - line) < length)
			length = (size_t)(strstr(line, end) - line);
	if (start && strchr("\"'", text[start - 1]) && memrchr(line, text[start - 1], length))
		length = (size_t)((const char *)memrchr(line, text[start - 1], length) - line);
	return start + length;
}

/* Returns whether the line may hold a requirement. */
static bool follow_sections(struct reading *reading, const char *line)
{
	size_t indent = strspn(line, " \t");
	const char *content = line + indent;

	if (!*content || *content == '#')
		return false;
	if (reading->is_cfg && !indent)
		reading->is_in_list = str_matches(line, "install[-_]requires*") ||
		                      (*line != '[' && reading->pip_indent);
	if (reading->is_cfg && *line == '[')
		reading->pip_indent = str_matches(line, "?options.extras[-_]require*");
	if (!reading->is_yaml)
		return !reading->is_cfg || (indent && reading->is_in_list);
	if (!indent && *line != '-')
		reading->is_in_list = str_starts(line, "dependencies:");
	if (indent < reading->pip_indent)
		reading->pip_indent = 0;
	if (str_matches(content, "- pip:*|- pip :*"))
		reading->pip_indent = indent + 1;
	return reading->is_in_list && *content == '-' && !str_matches(content, "- pip:*|- pip :*");
}

static struct spot_list spots_in_lines(const char *text, const char *path)
{
	struct reading reading = { text, str_matches(path, "*.yml|*.yaml"),
		                   .is_cfg = str_ends(path, ".cfg") };
	struct spot_list spots = { 0 };

	for (size_t at = 0; text[at]; at = line_end(text, at), at += strspn(text + at, "\r\n")) {
		const char *line = str_until(text + at, "\r\n");
		size_t start = content_start(text, at);
		struct spot *spot = follow_sections(&reading, line) && text[start] != '-'
		                            ? spot_at(text, start, content_end(text, start),
		                                      reading.is_yaml && !reading.pip_indent)
		                            : NULL;
		const char *next = text + line_end(text, at);

		if (!spot)
			continue;
		spot->has_hashes = str_has(line, "--hash") ||
		                   str_starts(next + strspn(next, " \t\r\n"), "--hash");
		list_add(&spots, spot);
	}
	return spots;
}

/* The indentation, and the dash of YAML. */
static const char *lead_of(const char *text, size_t at)
{
	const char *line = text + line_start(text, at);

	return str_ndup(line, strspn(line, " \t") +
	                              (str_starts(line + strspn(line, " \t"), "- ") ? 2U : 0U));
}

/* pip-compile puts indented comments below each entry. */
static size_t end_of_entry(const struct spot *spot)
{
	const char *text = spot->text;
	size_t end = line_end(text, spot->end);

	for (size_t next; text[end]; end = line_end(text, next)) {
		next = end + (str_starts(text + end, "\r\n") ? 2 : 1);
		if (text[end - 1] != '\\' &&
		    (*lead_of(text, spot->start) || !str_starts(text + next, "    #")))
			break;
	}
	return end;
}

static const char *add_line_after(const struct spot *spot, const struct requirement *ask)
{
	return splice_line_after(spot->text, end_of_entry(spot),
	                         str_fmt("%s%s", lead_of(spot->text, spot->start),
	                                 spot_text_beside(spot, ask, NULL)));
}

static const char *remove_line(const struct spot *spot)
{
	return splice_lines_out(spot->text, spot->start, end_of_entry(spot));
}

/* The first address of an index for one kind of PyTorch from `from` on, among the options. */
static const char *tagged_address(const char *text, size_t *from)
{
	for (size_t at = *from; text[at];
	     at = line_end(text, at), at += strspn(text + at, "\r\n")) {
		const char *line = text + content_start(text, at);

		for_each (const char, word,
		          strlist_split(*line == '-' ? str_until(line, "#\r\n") : "", " \t=\"'")) {
			if (index_tag(word)) {
				*from = (size_t)(strstr(line, word) - text);
				return word;
			}
		}
	}
	return NULL;
}

static const char *revise_index(const char *text, const char *path,
                                const struct package_listing *asked,
                                const struct revision *revision)
{
	const char *line =
		revision->index ? str_fmt("--extra-index-url %s", revision->index) : NULL;
	size_t at = 0;

	for (const char *address; (address = tagged_address(text, &at));) {
		size_t start = content_start(text, line_start(text, at));

		if (!line)
			text = splice_lines_out(text, at, at);
		else if (str_ends(address, ".html"))
			text = splice(text, start, at + strlen(address), line);
		else
			text = splice(text, at, at + strlen(address), revision->index);
		at = line ? line_end(text, start) : 0;
	}
	if (!line || listing_tagged_index(asked))
		return text;
	for_each (struct spot, spot, spots_in_lines(text, path))
		if (spot->entry->tag && str_eq(spot->entry->tag, index_tag(revision->index)))
			return splice(text, line_start(text, spot->start),
			              line_start(text, spot->start),
			              str_fmt("%s%s\n", lead_of(text, spot->start), line));
	return text;
}

static const char *add_channel(const char *text, const char *channel)
{
	const char *key = str_starts(text, "channels:") ? text : strstr(text, "\nchannels:");
	const char *first = key ? strpbrk(key, "[-") : NULL;
	size_t at = first ? (size_t)(first - text) : 0;

	if (!first)
		return text;
	return splice(text, at + 1, at + 1,
	              *first == '['
	                      ? str_fmt("%s, ", channel)
	                      : str_fmt(" %s\n%s-", channel, str_until(lead_of(text, at), "-")));
}

static const char *revise_lines(const char *text, const char *path,
                                const struct package_listing *asked,
                                const struct revision *revision)
{
	if (revision->changes_index)
		text = revise_index(text, path, asked, revision);
	return revision->channel ? add_channel(text, revision->channel) : text;
}

const struct edit_syntax line_edits = { spots_in_lines, spot_change, add_line_after, remove_line,
	                                revise_lines };
