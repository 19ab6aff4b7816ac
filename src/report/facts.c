#include "report/facts.h"

#include "base/map.h"
#include "base/pool.h"
#include "base/str.h"

#define TOOLKIT                                                                                    \
	"CUDA {version} at {root} (nvcc {components.nvcc}, cudart {components.cudart}, "           \
	"cuBLAS {components.cublas}, headers {components.headers}, can {can})"
#define CUDNN                                                                                      \
	"cuDNN {version} for CUDA {cuda_major} at {library} "                                      \
	"({header?header }{header!no header}{header_version|}, can {can})"
#define FOLDERS " headers in {include_dirs}, libraries in {lib_dirs}"
#define FRAMEWORK "{name} {version} for CUDA {cuda}, cuDNN {cudnn}"

enum condition {
	IF_OBJECT,
	IF_NULL,
	IF_SELECTED,
	IF_MODELS_DIFFER, /* then the order of the GPUs matters */
};

/*
 * `path` leads to the values that each give a fact, with * for every member. In `text`, {a.b} is a
 * value or "-", {a|} a value or nothing, {a?words} words if it is set, {a!words} words if it is
 * not, and {@} the member's key. Host names, UUIDs and bus ids are left out, as are the accounts of
 * how something was found or chosen.
 */
static const struct row {
	const char *section;
	const char *path;
	const char *text;
	const char *if_set; /* a member that the value must have */
	enum condition condition;
	const char *added_key; /* what release 0.1.0 did not write, if the fact comes from that */
} rows[] = {
	{ "host", "host", .text = "{arch}, glibc {glibc}{wsl?, WSL}" },
	{ "driver", "driver",
	  .text = "{version} for CUDA {cuda_version} (kernel module {kernel_version}, {kind} "
	          "libcuda {library_version}){overridden?, overridden}" },
	{ "driver", "driver", "none", .condition = IF_NULL },
	{ "driver", "driver", "{in_use!not in use}", .added_key = "driver.in_use" },
	{ "gpus", "gpus.*", .text = "{name} ({arch}){visible!, hidden}" },
	{ "gpus", "gpus.*", "device {index} is {name}", "visible", IF_MODELS_DIFFER, "target" },
	{ "installs", "toolkits.*", .text = TOOLKIT },
	{ "installs", "cudnns.*", .text = CUDNN },
	{ "libraries", "components.*",
	  "{name} {version} at {path}{owner?, from }{owner|}{owner_version? }{owner_version|}",
	  .added_key = "components" },
	{ "selection", "selected", "none", .condition = IF_NULL },
	{ "selection", "toolkits.*", TOOLKIT, .condition = IF_SELECTED },
	{ "selection", "toolkits.*", "CUDA's" FOLDERS, .condition = IF_SELECTED },
	{ "selection", "cudnns.*", CUDNN, .condition = IF_SELECTED },
	{ "selection", "cudnns.*", "cuDNN's" FOLDERS, .condition = IF_SELECTED },
	{ "selection", "selected", .text = "architecture {arch}{arch_assumed? (assumed)}" },
	{ "selection", "selected", "nvcc needs -ccbin {ccbin}", .if_set = "ccbin" },
	{ "selection", "selected.compiler", "host compiler {kind} {version} at {path}",
	  .added_key = "selected.compiler" },
	{ "searches", "searches.*", "{@}: {name} is {path}", .if_set = "path" },
	{ "searches", "searches.picks.*", "{@} picks {path}", .if_set = "path" },
	{ "python", "python", .text = "Python {version} at {prefix}" },
	{ "python", "python.frameworks.*", .text = FRAMEWORK "{satisfied!, not satisfied}" },
	{ "python", "python.frameworks.*.libraries.*", "library {path}", .if_set = "path" },
	{ "python", "python.extensions.*", FRAMEWORK, .added_key = "python.extensions" },
	{ "python", "python.extensions.*.libraries.*", "extension's library {path}",
	  .added_key = "python.extensions" },
	{ "consumers", "consumers.*", "{name} {version} (ok: {ok})", .added_key = "consumers" },
	{ "target", "target", "judged for driver {driver} on {arch}, glibc {glibc}", "given",
	  .added_key = "target" },
	{ "findings", "findings.*", .text = "{severity} {id}: {message}" },
};

/* Kept for the whole run, because a cluster's reports say nearly the same. */
struct known_facts {
	struct map by_key;
	struct strbuf key;
};

struct collector {
	const json_t *report;
	const struct row *row;
	struct known_facts *known;
	struct fact_list found;
	bool models_differ;
};

/* The member that the first `length` bytes of `path` name, as in "a.b"; or NULL. */
static json_t *member(const json_t *object, const char *path, size_t length)
{
	const char *dot = memchr(path, '.', length);
	size_t first = dot ? (size_t)(dot - path) : length;
	char key[32] = "";

	memcpy(key, path, first < sizeof(key) ? first : 0);

	json_t *value = json_object_get(object, key);

	return dot ? member(value, dot + 1, length - first - 1) : value;
}

static bool is_set(const json_t *value)
{
	return value && !json_is_null(value) && !json_is_false(value);
}

static void add_value(struct strbuf *text, const json_t *value, const char *otherwise)
{
	if (json_is_string(value))
		strbuf_add(text, json_string_value(value));
	else if (json_is_integer(value))
		strbuf_addf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	else if (json_is_boolean(value))
		strbuf_add(text, json_is_true(value) ? "true" : "false");
	else if (!json_array_size(value))
		strbuf_add(text, otherwise);
	for (size_t i = 0; i < json_array_size(value); i++) {
		strbuf_add(text, i ? " " : "");
		add_value(text, json_array_get(value, i), otherwise);
	}
}

static void fill_in(struct strbuf *text, const char *form, const json_t *item, const char *key)
{
	for (const char *open; (open = strchr(form, '{')); form = strchr(open, '}') + 1) {
		const char *mark = open + strcspn(open, "?!|}");
		const json_t *value = member(item, open + 1, (size_t)(mark - open - 1));

		strbuf_add_bytes(text, form, (size_t)(open - form));
		if (open[1] == '@')
			strbuf_add(text, key);
		else if (*mark == '}' || *mark == '|')
			add_value(text, value, *mark == '}' ? "-" : "");
		else if (*mark == '?' ? is_set(value) : value && !is_set(value))
			strbuf_add_bytes(text, mark + 1, strcspn(mark + 1, "}"));
	}
	strbuf_add(text, form);
}

/* Rows that need the same key share a bit. */
static unsigned topic_of(const struct row *row)
{
	size_t first = 0;

	_Static_assert(ARRAY_SIZE(rows) <= 32, "each row may need a bit");
	while (row->added_key && !str_eq(rows[first].added_key, row->added_key))
		first++;
	return row->added_key ? 1U << first : 0;
}

/* A fact's key is a letter for its row, and then its text. */
static struct strbuf *start_key(const struct collector *collector)
{
	struct strbuf *key = &collector->known->key;

	key->length = 0;
	strbuf_add_char(key, (char)('A' + (collector->row - rows)));
	return key;
}

static const struct fact *fact_for_key(const struct collector *collector)
{
	struct known_facts *known = collector->known;
	struct fact *fact = map_get(&known->by_key, known->key.data);

	if (!fact) {
		const char *key = str_dup(known->key.data);

		fact = MAKE(struct fact, collector->row->section, key + 1, key,
		            topic_of(collector->row));
		map_put(&known->by_key, key, fact);
	}
	return fact;
}

static bool applies(const struct collector *collector, const json_t *item)
{
	const json_t *selected = json_object_get(collector->report, "selected");
	const struct row *row = collector->row;

	if (row->condition == IF_NULL)
		return !json_is_object(item);
	if (row->condition == IF_SELECTED)
		return json_equal(json_object_get(item, "id"),
		                  json_object_get(selected, "toolkit")) ||
		       json_equal(json_object_get(item, "id"), json_object_get(selected, "cudnn"));
	return json_is_object(item) &&
	       (!row->if_set || is_set(json_object_get(item, row->if_set))) &&
	       (row->condition != IF_MODELS_DIFFER || collector->models_differ);
}

static void collect(struct collector *collector, json_t *value, const char *path, const char *key)
{
	size_t length = strcspn(path, ".");
	const char *rest = path + length + (path[length] == '.');
	const char *name;
	json_t *item;

	if (*path == '*') {
		for (size_t i = 0; i < json_array_size(value); i++)
			collect(collector, json_array_get(value, i), rest, "");
		json_object_foreach (value, name, item)
			collect(collector, item, rest, name);
	} else if (*path) {
		collect(collector, member(value, path, length), rest, "");
	} else if (applies(collector, value)) {
		fill_in(start_key(collector), collector->row->text, value, key);
		if (collector->known->key.length > 1)
			list_add(&collector->found, fact_for_key(collector));
	}
}

static int compare_facts(const void *a, const void *b)
{
	return strcmp((*(const struct fact *const *)a)->key, (*(const struct fact *const *)b)->key);
}

/* Equal items become one fact with a count, so that seven GPUs differ from eight. */
static void add_counted(const struct collector *collector, struct fact_list *facts)
{
	struct fact_list found = collector->found;

	list_sort(&found, compare_facts);
	for (size_t i = 0, count = 1; i < found.count; i++, count++) {
		if (found.items[i] == found.items[i + 1])
			continue;
		if (count > 1)
			strbuf_addf(start_key(collector), "%zu x %s", count, found.items[i]->text);
		list_add(facts, count > 1 ? fact_for_key(collector) : found.items[i]);
		count = 0;
	}
}

static bool models_differ(const json_t *gpus)
{
	for (size_t i = 1; i < json_array_size(gpus); i++)
		if (!json_equal(json_object_get(json_array_get(gpus, i), "name"),
		                json_object_get(json_array_get(gpus, i - 1), "name")))
			return true;
	return false;
}

/* A key does not count as missing if its parent is null, as when nothing is selected. */
static bool lacks_key(const json_t *report, const char *path)
{
	return path && !member(report, path, strlen(path)) &&
	       !json_is_null(member(report, path, strcspn(path, ".")));
}

struct facts facts_of(json_t *report)
{
	struct collector collector = {
		.report = report,
		.known = pool_memory("facts", sizeof(struct known_facts)),
		.models_differ = models_differ(json_object_get(report, "gpus")),
	};
	struct facts facts = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		collector.row = &rows[i];
		collector.found = (struct fact_list){ 0 };
		if (lacks_key(report, rows[i].added_key))
			facts.unknown |= topic_of(&rows[i]);
		else
			collect(&collector, report, rows[i].path, "");
		add_counted(&collector, &facts.list);
	}
	list_sort(&facts.list, compare_facts);
	return facts;
}

struct strlist fact_sections(void)
{
	struct strlist sections = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		strlist_add_new(&sections, rows[i].section);
	return sections;
}
