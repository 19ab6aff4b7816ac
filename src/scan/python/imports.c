#include "scan/python/imports.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

enum {
	MAX_UNSURE_DEPTH = 2,
};

#define LOADING_SIGNS "CDLL", "LoadLibrary", "load_library", "load_nvidia_dynamic_lib", "preload"

struct tracing {
	struct machine *machine;
	const struct python *python;
	const char *name; /* of the top package */
	const char *top;  /* its folder or file */
	struct import_trace *trace;
	struct map unsure_files; /* a set: the files that are imported, but not surely */
	struct map modules;      /* those of the trace, as a set */
	size_t sources;          /* that were read */
	bool is_past_limit;
};

/* Where a statement stands. */
struct place {
	const char *dir;
	int depth;
	bool is_sure;
};

static void visit(struct tracing *tracing, const char *file, struct place from);

/* Imports each part of a dotted name below `dir`. Returns the last one if that is a folder. */
static const char *descend(struct tracing *tracing, const char *dir, const char *name,
                           struct place from)
{
	for_each (const char, part, strlist_split(name, ".")) {
		if (!sorted_strlist_has(fs_list(tracing->machine, dir, "")->names, part) ||
		    (!fs_exists(tracing->machine, str_fmt("%s/%s/__init__.py", dir, part)) &&
		     module_file(tracing->machine, tracing->python, dir, part))) {
			visit(tracing,
			      str_or(module_file(tracing->machine, tracing->python, dir, part),
			             path_join(dir, part)),
			      from);
			return NULL;
		}
		dir = path_join(dir, part);
		visit(tracing, path_join(dir, "__init__.py"), from);
	}
	return dir;
}

static const char *import_module(struct tracing *tracing, const char *name, struct place from)
{
	size_t dots = strspn(name, ".");
	const char *first = str_until(name, ".");
	const char *dir = from.dir;

	if (!dots && !str_eq(first, tracing->name)) {
		if (from.is_sure && map_first_visit(&tracing->modules, first))
			list_add(&tracing->trace->modules, first);
		return NULL;
	}
	for (size_t i = 1; i < dots && !str_eq(dir, "/"); i++)
		dir = path_dir(dir);
	return descend(tracing, dots ? dir : tracing->top, name + strlen(first), from);
}

static void follow_statement(struct tracing *tracing, const char *statement, struct place place)
{
	struct strlist words = strlist_split(statement, " \t\r\n,()\\");
	bool is_from = str_eq(strlist_first(words), "from");
	const char *dir =
		is_from && words.count > 2 ? import_module(tracing, words.items[1], place) : NULL;

	for (size_t i = is_from ? 3 : 1; i < words.count; i++) {
		if (str_eq(words.items[i], "as"))
			i++;
		else if (!is_from)
			import_module(tracing, words.items[i], place);
		else if (dir)
			descend(tracing, dir, words.items[i], place);
	}
}

/*
 * Without comments, and with the further lines that brackets or backslashes join to it. `*at`
 * moves to its end.
 */
static const char *whole_statement(const char **at)
{
	struct strbuf text = { 0 };
	bool is_open = false;

	for (;;) {
		const char *part = *at;
		size_t length = strcspn(part, "#;\n");

		strbuf_add_bytes(&text, part, length);
		strbuf_add_char(&text, ' ');
		is_open = (is_open || memchr(part, '(', length)) && !memchr(part, ')', length);
		*at = part[length] == ';' ? part + length : strchrnul(part, '\n');
		if (**at != '\n' || !(is_open || (length && part[length - 1] == '\\')))
			return text.data;
		++*at;
	}
}

static bool is_import(const char *statement)
{
	const char *rest = str_or(str_skip(statement, "import"), str_skip(statement, "from"));

	return rest && (*rest == ' ' || *rest == '\t');
}

/* The start of the next line that lies in no long string. */
static const char *next_line(const char *at)
{
	while (*(at += strcspn(at, "\n#\"'")) && *at != '\n') {
		if (*at == '#')
			at = strchrnul(at, '\n');
		else if (at[1] == at[0] && at[2] == at[0])
			at = str_or(str_after(at + 3, *at == '"' ? "\"\"\"" : "'''"), "");
		else
			at++;
	}
	return at + (*at == '\n');
}

struct statement {
	const char *text;
	bool is_at_margin;
};

LIST_OF(statement_list, struct statement);

/* Only the imports are kept, so that thousands of sources take little memory. */
static struct statement_list read_source(struct tracing *tracing, const char *file)
{
	const char *text = str_or(fs_read_in_passing(tracing->machine, file), "");
	struct statement_list imports = { 0 };

	text = text_with_unix_lines(str_or(str_skip(text, UTF8_BOM), text));
	for_each (const char, sign, STRLIST(LOADING_SIGNS))
		tracing->trace->loads_libraries |= str_has(text, sign);
	tracing->trace->shares_symbols |= str_has(text, "RTLD_GLOBAL");
	for (const char *line = text; *line; line = next_line(line)) {
		bool is_at_margin = !strspn(line, " \t");

		for (line += strspn(line, " \t"); is_import(line); line += strspn(line, "; \t"))
			list_add(&imports,
			         MAKE(struct statement, whole_statement(&line), is_at_margin));
	}
	return imports;
}

/* A loader is often imported inside a try, so those nearest the top are read too. */
static void visit(struct tracing *tracing, const char *file, struct place from)
{
	struct map *sure = &tracing->trace->files;

	if (!file || map_get(sure, file) || (!from.is_sure && from.depth > MAX_UNSURE_DEPTH) ||
	    !map_first_visit(from.is_sure ? sure : &tracing->unsure_files, file) ||
	    !str_ends(file, ".py"))
		return;
	if (tracing->sources++ >= MAX_TRACED_FILES || from.depth > MAX_IMPORT_DEPTH) {
		if (!tracing->is_past_limit)
			list_add(&tracing->machine->past_limits,
			         str_fmt("%s imports more than the limit of %d files, or more than "
			                 "%d deep",
			                 tracing->top, MAX_TRACED_FILES, MAX_IMPORT_DEPTH));
		tracing->is_past_limit = true;
		return;
	}

	const char *dir = path_dir(file);

	for_each (struct statement, import, read_source(tracing, file))
		follow_statement(tracing, import->text,
		                 (struct place){ dir, from.depth + 1,
		                                 from.is_sure && import->is_at_margin });
}

const struct import_trace *trace_import(struct machine *machine, const struct python *python,
                                        const char *module)
{
	struct tracing tracing = { .machine = machine,
		                   .python = python,
		                   .name = str_until(module, "."),
		                   .trace = map_get(&python->memory->traces, module) };
	struct place start = { .is_sure = true };

	if (tracing.trace)
		return tracing.trace;
	map_put(&python->memory->traces, module, tracing.trace = NEW(struct import_trace));
	if (!(tracing.top = python_find_module(machine, python, tracing.name)))
		return tracing.trace;
	visit(&tracing,
	      fs_is_dir(machine, tracing.top) ? path_join(tracing.top, "__init__.py") : tracing.top,
	      start);
	descend(&tracing, tracing.top, module + strlen(tracing.name), start);
	return tracing.trace;
}
