#include "replay/includes.h"

#include <stdint.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "catalog/components.h"
#include "host/toolchain.h"
#include "scan/binary/identity.h"

/* A project may bring its own release of these, which lead to no further part of CUDA. */
#define HEADER_LIBRARIES "cub/*|thrust/*|cuda/std/*|nv/*|nvtx3/*"

/* One #if that is open. */
struct branch {
	enum truth outside;
	enum truth taken; /* that an earlier branch of it was */
};

static enum truth evaluate(const struct include_walk *walk, const char *keyword, const char *rest)
{
	if (str_eq(keyword, "else"))
		return CERTAINLY;
	if (str_ends(keyword, "def"))
		rest = str_fmt("%sdefined %s", str_ends(keyword, "ndef") ? "!" : "", rest);
	return condition_holds(&walk->macros, rest);
}

const char *main_header_in(struct machine *machine, const char *dir)
{
	for_each (const struct component, component, components())
		if (component->header && fs_exists(machine, path_join(dir, component->header)))
			return path_join(dir, component->header);

	const char *of_nvcc = path_join(dir, "crt/host_config.h");

	return fs_exists(machine, of_nvcc) ? of_nvcc : NULL;
}

bool is_cuda_header_name(const char *top)
{
	return !str_starts(top, "cudnn_frontend") &&
	       (component_of_header(top) || is_toolkit_file(FILE_HEADER, top));
}

static bool is_main_header(const char *name)
{
	const struct component *component = component_of_header(name);

	return component ? str_eq(component->header, name)
	                 : str_matches(name, "cuda_runtime.h|cuda_runtime_api.h") ||
	                           loose_header_of(name);
}

/* Projects have headers such as cudnn_utils.h of their own, so the name alone does not tell. */
static bool is_of_cuda(const struct include_walk *walk, const struct lookup *lookup)
{
	const char *top = str_until(lookup->name, "/");
	const struct component *component = component_of_header(lookup->name);

	if (str_starts(lookup->name, "cudnn_frontend"))
		return false;
	if (!lookup->path)
		return is_main_header(lookup->name) ||
		       (component && component->header && !strchr(lookup->name, '/') &&
		        !header_on_route(walk->machine, walk->route, component->header)->path);
	return is_cuda_header_name(top) &&
	       main_header_in(walk->machine,
	                      str_ends(lookup->dir, "/cccl") ? path_dir(lookup->dir) : lookup->dir);
}

static void define_number(struct include_walk *walk, const char *names, int value)
{
	for_each (const char, name, strlist_split(names, " "))
		macro_define(&walk->macros, name, str_fmt("%d", value), CERTAINLY);
}

/* CUDA's headers are not followed, but sources choose further ones by the release. */
static void learn_releases(struct include_walk *walk, const struct lookup *lookup)
{
	if (str_eq(lookup->name, "cudnn.h") && lookup->path) {
		struct version cudnn = cudnn_header_version(walk->machine, lookup->path, NULL);

		define_number(walk, "CUDNN_MAJOR", cudnn.part[0]);
		define_number(walk, "CUDNN_MINOR", cudnn.part[1]);
		macro_define(&walk->macros, "CUDNN_VERSION", NULL, CERTAINLY);
	}
	if (map_get(&walk->macros, "CUDART_VERSION"))
		return;

	const char *header =
		header_on_route(walk->machine, walk->route, "cuda_runtime_api.h")->path;
	struct version cuda =
		header ? cuda_header_version(walk->machine, header) : (struct version){ 0 };

	if (cuda.count)
		define_number(walk, "CUDART_VERSION CUDA_VERSION",
		              cuda.part[0] * 1000 + cuda.part[1] * 10);
}

static void follow(struct include_walk *walk, const char *path, enum truth reached, int depth);

static void search(struct include_walk *walk, const char *name, enum truth reached, int depth)
{
	if (!map_first_visit(&walk->visited, str_fmt("%d<%s", reached, name)))
		return;

	const struct lookup *lookup = header_on_route(walk->machine, walk->route, name);

	if (is_of_cuda(walk, lookup)) {
		list_add(&walk->found, MAKE(struct inclusion, lookup, reached == CERTAINLY));
		learn_releases(walk, lookup);
	} else if (lookup->path && !str_eq(lookup->via, "default") &&
	           !str_matches(name, HEADER_LIBRARIES)) {
		follow(walk, lookup->path, reached, depth + 1);
	}
}

static void include(struct include_walk *walk, const char *from, const char *operand,
                    enum truth reached, int depth)
{
	const struct macro *macro = map_get(&walk->macros, leading_name(operand));

	operand = str_trim(macro && macro->value ? macro->value : operand);
	if (!str_matches(operand, "<?*>*|\"?*\"*"))
		return;

	const char *name = str_until(operand + 1, "\">");
	const char *beside = path_join(path_dir(from), name);

	if (operand[0] == '"' && fs_exists(walk->machine, beside))
		follow(walk, beside, reached, depth + 1);
	else
		search(walk, name, reached, depth);
}

/* A source of any size may name a header. As in GCC, spaces may follow the backslash. */
static const char *joined_source(struct machine *machine, const char *path)
{
	const char *text = fs_read_in_passing(machine, path);
	struct strbuf joined = { 0 };

	text = text ? text : str_or(fs_read_text(machine, path, SIZE_MAX / 4), "");
	for (const char *at = text; (at = strchr(at, '\\'));) {
		const char *end = at + 1 + strspn(at + 1, " \t");

		if (*end == '\r' || *end == '\n') {
			strbuf_add_bytes(&joined, text, (size_t)(at - text));
			text = end + 1 + str_starts(end, "\r\n");
		}
		at = end;
	}
	if (!joined.data)
		return text;
	strbuf_add(&joined, text);
	return joined.data;
}

/* The file's directives, each without its #. A directive within a comment does not count. */
static struct strlist *read_directives(struct machine *machine, const char *path)
{
	struct strlist *directives = NEW(struct strlist);
	bool in_comment = false;

	for (const char *at = joined_source(machine, path); *at;) {
		size_t length = strcspn(at += strspn(at, " \t\r\n" UTF8_BOM), "\r\n");

		if (*at == '#' && !in_comment)
			list_add(directives, str_trim(str_ndup(at + 1, length - 1)));
		in_comment = (in_comment || str_starts(at, "/*")) && !memmem(at, length, "*/", 2);
		at += length;
	}
	return directives;
}

/* Takes one directive of an #if. Returns whether the lines after it are compiled. */
static enum truth take_branch(const struct include_walk *walk, struct branch *branch,
                              const char *keyword, const char *condition)
{
	enum truth holds = evaluate(walk, keyword, condition);
	enum truth is_first = truth_and(holds, truth_not(branch->taken));

	branch->taken = truth_or(holds, branch->taken);
	return truth_and(branch->outside, is_first);
}

/* A file that was possibly reached is followed again if it certainly is, despite its guard. */
static struct strlist *without_guard(struct strlist *directives)
{
	const char *guard = str_skip(strlist_first(*directives), "ifndef");

	if (guard && directives->count > 1 &&
	    str_eq(directives->items[1], str_fmt("define %s", leading_name(guard))))
		directives->items[0] = "if 1";
	return directives;
}

static void define(struct include_walk *walk, const char *text, enum truth reached)
{
	const char *name = leading_name(text);
	const char *rest = str_after(text, name);

	macro_define(&walk->macros, name, rest[0] == '(' ? NULL : rest, reached);
}

static void follow_directives(struct include_walk *walk, const char *path,
                              struct strlist directives, enum truth reached, int depth)
{
	LIST_OF(branch_list, struct branch) open = { 0 };

	for_each (const char, directive, directives) {
		const char *keyword = leading_name(directive);
		const char *rest = str_after(directive, keyword);

		if (str_starts(keyword, "if"))
			list_add(&open, MAKE(struct branch, .outside = reached));
		if (open.count && str_matches(keyword, "if*|el*"))
			reached = take_branch(walk, open.items[open.count - 1], keyword, rest);
		else if (open.count && str_eq(keyword, "endif"))
			reached = open.items[--open.count]->outside;
		else if (reached != NEVER && str_eq(keyword, "define"))
			define(walk, rest, reached);
		else if (reached != NEVER && str_eq(keyword, "include"))
			include(walk, path, rest, reached, depth);
	}
}

static void follow(struct include_walk *walk, const char *path, enum truth reached, int depth)
{
	const char *real = fs_real(walk->machine, path);

	if (!real || depth > MAX_INCLUDE_DEPTH ||
	    !map_first_visit(&walk->visited, str_fmt("%d%s", reached, real)))
		return;
	if (!map_get(walk->directives, real))
		map_put(walk->directives, real,
		        without_guard(read_directives(walk->machine, real)));
	follow_directives(walk, real, *(struct strlist *)map_get(walk->directives, real), reached,
	                  depth);
}

void includes_follow(struct include_walk *walk, const char *source)
{
	follow(walk, source, CERTAINLY, 0);
}

void includes_add(struct include_walk *walk, const char *dir, const char *header)
{
	include(walk, path_join(dir, "source"), str_fmt("\"%s\"", header), CERTAINLY, 0);
}
