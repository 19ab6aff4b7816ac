#include "report/stream.h"

#include <ctype.h>

#include "base/map.h"
#include "base/pool.h"
#include "base/str.h"
#include "base/text.h"
#include "report/nodeset.h"

/* The text is passed twice, to measure and then to copy, so that a line costs no memory. */
struct splitter {
	struct stream *stream;
	struct map by_label;
	struct strbuf label;
	struct sender *latest;
	struct sender *heading; /* gets the unlabelled lines */
	size_t launcher_lines;
	bool is_below_pdsh;
	bool is_copying;
};

static const char *next_line(const char *line)
{
	const char *end = strchrnul(line, '\n');

	return end + (*end != '\0');
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\r");
}

static struct sender *sender_named(struct splitter *splitter, const char *label, size_t length)
{
	struct sender *sender = splitter->latest;

	if (sender && strncmp(sender->label, label, length) == 0 && !sender->label[length])
		return sender;
	splitter->label.length = 0;
	strbuf_add_bytes(&splitter->label, label, length);
	sender = map_get(&splitter->by_label, splitter->label.data);
	if (!sender) {
		sender = MAKE(struct sender, .label = str_ndup(label, length));
		map_put(&splitter->by_label, sender->label, sender);
		list_add(&splitter->stream->senders, sender);
	}
	return splitter->latest = sender;
}

/* mpirun's "[1,RANK]<stdout>:" */
static struct sender *take_tag(struct splitter *splitter, const char *start, const char **line)
{
	const char *close = start + strcspn(start, "] \"\n");
	const char *rank = memrchr(start, ',', (size_t)(close - start));

	if (!rank || !(str_starts(close, "]<stdout>:") || str_starts(close, "]<stderr>:")))
		return NULL;
	*line = close + strlen("]<stdout>:");
	return sender_named(splitter, rank + 1, (size_t)(close - rank - 1));
}

/* Takes "label: " off the line. JSON's own lines start with a quote or a bracket, so have none. */
static struct sender *take_label(struct splitter *splitter, const char **line)
{
	const char *start = skip_blanks(*line);
	size_t length = strcspn(start, ": \t\"{}\n");

	if (*start == '[')
		return take_tag(splitter, start, line);
	if (!isalnum((unsigned char)*start) || start[length] != ':' ||
	    !strchr(" \t\r\n", start[length + 1]))
		return NULL;
	/* Below a heading, "bash: cudacfg: command not found" only looks labelled. */
	if (splitter->heading && strcspn(start, "0123456789:") >= length)
		return NULL;
	*line = start + length + 1 + (start[length + 1] == ' ');
	return sender_named(splitter, start, length);
}

/* clush draws 15 dashes, and dshbak 16. */
static bool is_rule(const char *line)
{
	size_t dashes = strspn(skip_blanks(line), "-");

	return (dashes == 15 || dashes == 16) && strchr("\r\n", skip_blanks(line)[dashes]);
}

/* The names in a heading that starts at this line, or NULL. */
static const char *heading_at(const char *line)
{
	if (is_rule(line) && is_rule(next_line(next_line(line)))) {
		const char *names = skip_blanks(next_line(line));
		const char *rest = skip_blanks(names + strcspn(names, " \r\n"));

		return rest != names && strchr("(\n", *rest) ? names : NULL;
	}

	size_t length = *line == '[' ? strcspn(line, "\"\n") : 0;
	const char *status = memmem(line, length, " [SUCCESS] ", strlen(" [SUCCESS] "));

	if (!status)
		status = memmem(line, length, " [FAILURE] ", strlen(" [FAILURE] "));
	return status ? status + strlen(" [SUCCESS] ") : NULL;
}

static void note_launcher_line(struct splitter *splitter, const char *line)
{
	struct notice *notice = splitter->is_copying ? launcher_notice(line) : NULL;

	splitter->launcher_lines += !splitter->is_copying;
	if (notice)
		list_add(&splitter->stream->notices, notice);
}

static void note_remark(struct sender *sender, const char *line)
{
	if (!sender->remark && !strchr("\n", *skip_blanks(line)))
		sender->remark = line_excerpt(line);
}

static void add_line(const struct splitter *splitter, struct sender *sender, const char *line)
{
	size_t length = (size_t)(next_line(line) - line);

	if (splitter->is_copying)
		memcpy(sender->text + sender->length, line, length);
	sender->length += length;
}

static void read_output(struct splitter *splitter, const char *whole)
{
	const char *line = whole;
	struct sender *sender = take_label(splitter, &line);

	if (splitter->heading && !splitter->is_copying)
		note_remark(splitter->heading, whole);
	if (!sender && launcher_line_within(line)) {
		note_launcher_line(splitter, launcher_line_within(line));
		return;
	}
	if (!sender)
		sender = splitter->heading ? splitter->heading : sender_named(splitter, "", 0);
	note_remark(sender, line);
	/* slurmstepd speaks through a task's output. */
	if (line != whole && str_to_int(sender->label) >= 0 && is_launcher_line(line))
		note_launcher_line(splitter, line);
	else if (!str_starts(line, "cudacfg: ")) /* a warning may arrive amid the report */
		add_line(splitter, sender, line);
}

/* clush -b counts its nodes in place, as "clush:  3/40" and a carriage return. */
static const char *skip_progress(const char *line)
{
	for (const char *count; (count = str_skip(skip_blanks(line), "clush: "));) {
		const char *end = count + strcspn(count, "\r\n");

		if (*end != '\r' || count[strspn(count, " 0123456789")] != '/')
			break;
		line = end + 1;
	}
	return line;
}

/* Returns the next line to read. */
static const char *read_line(struct splitter *splitter, const char *line)
{
	const char *start = skip_blanks(line);
	const char *names = *start == '-' || *start == '[' ? heading_at(start) : NULL;

	/* dshbak takes pdsh itself for a node, and gathers its messages under its name. */
	if (names)
		splitter->is_below_pdsh = str_starts(names, "pdsh@");
	if (names && !splitter->is_below_pdsh) {
		splitter->heading = sender_named(splitter, names, strcspn(names, " \r\n"));
		splitter->heading->is_announced = true;
	}
	if (is_launcher_line(start))
		note_launcher_line(splitter, start);
	else if (!names && splitter->is_below_pdsh && *line_excerpt(start))
		note_launcher_line(splitter, str_fmt("pdsh@: %s", line_excerpt(start)));
	else if (!names)
		read_output(splitter, line);
	return names && *start == '-' ? next_line(next_line(names)) : next_line(line);
}

static bool read_lines(struct splitter *splitter, const char *text)
{
	splitter->heading = NULL;
	splitter->is_below_pdsh = false;
	while (*text) {
		/* Each of the files that were joined may have a byte-order mark. */
		text = read_line(splitter, skip_progress(str_or(str_skip(text, UTF8_BOM), text)));
		if (splitter->stream->senders.count > MAX_NODES ||
		    splitter->launcher_lines > MAX_NODES)
			return false;
	}
	return true;
}

bool stream_split(const char *text, struct stream *stream)
{
	struct splitter splitter = { .stream = stream };

	*stream = (struct stream){ 0 };
	if (!read_lines(&splitter, text))
		return false;
	for_each (struct sender, sender, stream->senders) {
		sender->text = pool_alloc(sender->length + 1);
		sender->length = 0;
	}
	splitter.is_copying = true;
	return read_lines(&splitter, text);
}
