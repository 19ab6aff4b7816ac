#include "theano/rc_review.h"

#include "base/bounds.h"
#include "base/pool.h"
#include "base/text.h"

enum {
	MAX_REPAIRS = 100
};

static void note_repair(struct repair_list *repairs, const struct rc *rc, size_t number,
                        const char *problem, const char *action)
{
	list_add(repairs,
	         MAKE(struct repair, str_fmt("%s:%zu: %s", rc->path, number, problem), action));
}

/* Why Python cannot read the line, or NULL. */
static const char *fault_of(const struct rc *rc, const struct rc_line *line)
{
	const char *body = line->text + line->indent;

	if (!rc->python2 && !text_is_utf8(line->text))
		return "a byte that is not UTF-8, which Python cannot read; save the file as UTF-8";
	if (line->kind != RC_BAD)
		return NULL;
	if (rc->python2 && line->indent)
		return "Python 2 reads no indented key or section; move it to the margin";
	if (body[0] == '[' && strchr(body, ']') && strcspn(body + 1, "]") > MAX_RC_SECTION)
		return str_fmt("the section's name is longer than the limit of %d bytes",
		               MAX_RC_SECTION);
	if (!line->section && strpbrk(body, "=:"))
		return "a key before any section; put it under one, such as [global]";
	return "neither a [section], a key = value nor a # comment";
}

static bool refuse_bad_lines(const struct rc *rc, struct error *error)
{
	for_each (struct rc_line, line, rc->lines)
		if (fault_of(rc, line))
			return fail(error, "%s:%zu: %s", rc->path, line->number,
			            fault_of(rc, line));
	return true;
}

struct repeat {
	struct rc_line *first, *line;
};

LIST_OF(repeat_list, struct repeat);

/* Each header or key that appeared before. */
static struct repeat_list find_repeats(const struct rc *rc, enum rc_kind kind)
{
	struct repeat_list repeats = { 0 };
	struct map seen = { 0 };

	for_each (struct rc_line, line, rc->lines) {
		if (line->kind != kind || (kind == RC_SECTION && str_eq(line->section, "DEFAULT")))
			continue;

		/* The length of the section's name tells a.b under [c] from b under [c.a]. */
		const char *name =
			str_fmt("%zu]%s", strlen(line->section), str_or(line->key, line->section));
		struct rc_line *first = map_get(&seen, name);

		if (first)
			list_add(&repeats, MAKE(struct repeat, first, line));
		else
			map_put(&seen, name, line);
	}
	return repeats;
}

static bool is_set_by_cudacfg(const char *key)
{
	return str_matches(
		key, "cuda.root|cuda.include_path|dnn.include_path|dnn.library_path|dnn.bin_path");
}

static bool remove_repeated_key(struct rc *rc, const struct repeat *repeat,
                                struct repair_list *repairs, struct error *error)
{
	const struct rc_line *line = repeat->line;

	/* Removing a key can make the indented one below it part of another value. */
	if (line->kind != RC_KEY || repeat->first->kind != RC_KEY)
		return true;
	if (!str_eq(rc_value(rc, repeat->first), rc_value(rc, line)) &&
	    !is_set_by_cudacfg(line->key))
		return fail(
			error,
			"%s:%zu: %s is also set on line %zu, to another value; keep one of them",
			rc->path, line->number, line->key, repeat->first->number);
	note_repair(repairs, rc, line->number,
	            str_fmt("%s appears twice, which Python 3 refuses", line->key),
	            "removed the repeat");
	rc_remove(rc, line);
	return true;
}

/* Python 2 merges repeats quietly; to Python 3 they are fatal. */
static bool repair_repeats(struct rc *rc, struct repair_list *repairs, struct error *error)
{
	for_each (struct repeat, repeat, find_repeats(rc, RC_SECTION)) {
		if (repairs->count >= MAX_REPAIRS)
			break;
		note_repair(repairs, rc, repeat->line->number,
		            str_fmt("section [%s] appears twice, which Python 3 refuses",
		                    repeat->line->section),
		            str_fmt("joined it to the one on line %zu", repeat->first->number));
		rc_join_sections(rc, repeat->first, repeat->line);
	}
	for_each (struct repeat, repeat, find_repeats(rc, RC_KEY))
		if (repairs->count < MAX_REPAIRS &&
		    !remove_repeated_key(rc, repeat, repairs, error))
			return false;
	return repairs->count < MAX_REPAIRS ||
	       fail(error, "%s: more than %d repeated sections and keys", rc->path, MAX_REPAIRS);
}

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; count++) {
		text += strcspn(text, "\r\n");
		text += (*text != '\0') + str_starts(text, "\r\n");
	}
	return count;
}

struct rc *rc_load(const struct strbuf *bytes, const char *path, const struct theano *theano,
                   struct repair_list *repairs, struct error *error)
{
	enum encoding encoding = text_encoding(strbuf_text(bytes), bytes->length);
	const char *text = text_decode(strbuf_text(bytes), bytes->length, path, error);

	if (!text)
		return NULL;
	if (count_lines(text) > MAX_RC_LINES) {
		fail(error, "%s is longer than the limit of %d lines", path, MAX_RC_LINES);
		return NULL;
	}

	struct rc *rc = rc_parse(text, path, theano->on_python2);

	if (encoding == ENCODING_UTF8_BOM)
		note_repair(repairs, rc, 1, "a byte-order mark, which Python cannot read",
		            "removed it");
	else if (encoding != ENCODING_UTF8)
		note_repair(repairs, rc, 1, "the file is UTF-16, which Python cannot read",
		            "saved it as UTF-8");
	if (rc->python2 && str_eq(rc->ending, "\r")) {
		note_repair(repairs, rc, 1, "lines end in a lone CR, which Python 2 does not see",
		            "changed them to LF");
		rc = rc_parse(str_replace(text, "\r", "\n"), path, true);
	}
	return refuse_bad_lines(rc, error) && (rc->python2 || repair_repeats(rc, repairs, error))
	               ? rc
	               : NULL;
}

bool theano_uses_old_back_end(const struct theano *theano, const char *device)
{
	return str_eq(theano->facts->device, "gpu") &&
	       !(theano->facts->has_both_back_ends && str_starts(device, "cuda"));
}

/* The value as it was surely meant, if the rule accepts that; or NULL. */
static const char *meant_value(const char *value, const char *patterns)
{
	const char *bare = str_trim(str_until(value + strspn(value, "\"'"), "\"'"));

	for_each (const char, candidate, STRLIST(bare, str_lower(bare)))
		if (str_matches(candidate, patterns))
			return candidate;
	for_each (const char, choice, strlist_split(patterns, "|"))
		if (str_eq(str_lower(choice), str_lower(bare)))
			return choice;
	return NULL;
}

static bool repair_value(struct rc *rc, const char *key, const char *patterns,
                         struct repair_list *repairs, struct error *error)
{
	struct rc_line *line = rc_find(rc, key);

	if (!line)
		return true;
	if (str_matches(rc_value(rc, line), "*[ \t][;#]*") && rc_lift_comment(rc, line))
		note_repair(repairs, rc, line->number,
		            str_fmt("Python reads the comment as part of %s", key),
		            "moved it to a line of its own");

	const char *value = rc_value(rc, line);
	const char *meant = meant_value(value, patterns);

	if (str_has(value, "%("))
		return true;
	if (strchr(value, '\n'))
		return fail(error,
		            "%s:%zu: the indented line below %s is read as more of its value; "
		            "align it with the key",
		            rc->path, line->number, key);
	if (!meant)
		return fail(error, "%s:%zu: '%s' is not a valid value of %s, which takes %s",
		            rc->path, line->number, value, key, str_replace(patterns, "|", ", "));
	if (!str_eq(meant, value)) {
		note_repair(repairs, rc, line->number,
		            str_fmt("Theano refuses %s as a value of %s", value, key),
		            str_fmt("changed it to %s", meant));
		rc_set(rc, key, meant);
	}
	return true;
}

static void repair_device(struct rc *rc, const struct theano *theano, const char *key,
                          struct repair_list *repairs)
{
	const struct rc_line *line = rc_find(rc, key);
	const char *wanted = theano->facts->device;
	const char *unit =
		line ? str_skip(rc_value(rc, line), str_eq(wanted, "gpu") ? "cuda" : "gpu") : NULL;

	if (!unit || theano->facts->has_both_back_ends)
		return;
	note_repair(
		repairs, rc, line->number,
		str_fmt("%s has no working back end called %s", theano->label, rc_value(rc, line)),
		str_fmt("changed it to %s%s", wanted, unit));
	rc_set(rc, key, str_fmt("%s%s", wanted, unit));
}

static void retire_key(struct rc *rc, const struct theano *theano, const char *key,
                       struct repair_list *repairs)
{
	const struct rc_line *line = rc_find(rc, key);

	if (!line || !*rc_value(rc, line))
		return;
	note_repair(repairs, rc, line->number,
	            str_fmt("%s refuses any value for %s", theano->label, key),
	            "made the line a comment");
	rc_insert_before(rc, line, str_fmt("# %s", line->text + line->indent));
	rc_unset(rc, key);
}

/* Theano's successors write [dnn__conv] for [dnn.conv]. */
static const char *spelled_for(const struct theano *theano, const char *key)
{
	return version_matches(theano->version, ">=1.1")
	               ? str_replace(key, "dnn.conv.", "dnn__conv.")
	               : key;
}

bool rc_repair_values(struct rc *rc, const struct theano *theano, struct repair_list *repairs,
                      struct error *error)
{
	for_each (const struct theano_key, row, theano_tables()->keys) {
		const char *key = spelled_for(theano, row->key);

		if (row->values && !repair_value(rc, key, row->values, repairs, error))
			return false;
		if (version_matches(theano->version, row->retired_in))
			retire_key(rc, theano, key, repairs);
	}
	repair_device(rc, theano, "global.device", repairs);
	repair_device(rc, theano, "global.init_gpu_device", repairs);
	return true;
}

struct rc *rc_examine(const struct strbuf *bytes, const char *path, const struct theano *theano,
                      struct repair_list *repairs, struct error *error)
{
	struct rc *rc = rc_load(bytes, path, theano, repairs, error);

	if (rc && !theano->is_assumed)
		rc_repair_values(rc, theano, repairs, error);
	return rc;
}

static const char *where_it_belongs(const char *key)
{
	const char *option = strrchr(key, '.') + 1;

	return str_fmt("Theano reads it only as '%s' under [%.*s]",
	               str_replace(option, "floatx", "floatX"), (int)(option - key) - 1, key);
}

/* Theano has hundreds of keys, so this speaks only of those in data/theano.cfg. */
static const char *why_ignored(const struct theano *theano, const struct rc_line *line)
{
	const char *option = line->key + strlen(line->section) + 1;
	const char *meant = str_fmt("%s.%s", str_lower(str_trim(line->section)), option);
	const char *prefix = str_fmt("%s.", line->section);
	const char *misplaced = NULL;
	struct strlist siblings = { 0 };

	for_each (const struct theano_key, row, theano_tables()->keys) {
		const char *key = spelled_for(theano, row->key);
		bool is_read = !row->read_by || theano->is_assumed ||
		               version_matches(theano->version, row->read_by);

		if (str_eq(key, line->key) && !strchr(option, '.'))
			return is_read ? NULL : str_fmt("%s does not read it", theano->label);
		if (str_eq(key, meant) || str_eq(row->key, meant) || str_eq(key, option) ||
		    (!misplaced && str_eq(strrchr(key, '.') + 1, option) &&
		     str_matches(line->section, "global|cuda|dnn|nvcc|gcc|lib|gpuarray")))
			misplaced = where_it_belongs(key);
		if (str_starts(key, prefix))
			list_add(&siblings, strrchr(key, '.') + 1);
	}
	if (!misplaced && str_matches(line->section, "cuda|dnn|nvcc|gcc"))
		return str_fmt("Theano has no such key%s", text_suggestion(option, siblings));
	return misplaced;
}

struct strlist rc_ignored_keys(const struct rc *rc, const struct theano *theano)
{
	struct strlist notes = { 0 };

	for_each (struct rc_line, line, rc->lines) {
		bool is_users_key =
			line->kind == RC_KEY && line->number && !str_eq(line->section, "DEFAULT");
		const char *why = is_users_key ? why_ignored(theano, line) : NULL;

		if (why)
			list_add(&notes,
			         str_fmt("%s:%zu: '%s' under [%s] has no effect: %s", rc->path,
			                 line->number, line->key + strlen(line->section) + 1,
			                 line->section, why));
	}
	return notes;
}
