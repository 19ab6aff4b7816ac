#include "report/reports.h"

#include <jansson.h>

#include "base/bounds.h"
#include "base/map.h"
#include "base/pool.h"
#include "report/target.h"

static const char *text_of(const json_t *object, const char *key)
{
	return str_or(json_string_value(json_object_get(object, key)), "-");
}

static const char *toolkit_fact(const json_t *toolkit)
{
	const json_t *parts = json_object_get(toolkit, "components");

	return str_fmt("CUDA %s at %s (nvcc %s, cudart %s, cuBLAS %s)", text_of(toolkit, "version"),
	               text_of(toolkit, "root"), text_of(parts, "nvcc"), text_of(parts, "cudart"),
	               text_of(parts, "cublas"));
}

static const char *cudnn_fact(const json_t *cudnn)
{
	const json_t *major = json_object_get(cudnn, "cuda_major");

	return str_fmt("cuDNN %s for CUDA %s at %s%s", text_of(cudnn, "version"),
	               json_is_integer(major) ? str_fmt("%d", (int)json_integer_value(major))
	                                      : text_of(cudnn, "cuda_major"),
	               text_of(cudnn, "library"),
	               json_is_string(json_object_get(cudnn, "header")) ? "" : " (no header)");
}

static const char *finding_fact(const json_t *finding)
{
	return str_fmt("%s %s: %s", text_of(finding, "severity"), text_of(finding, "id"),
	               text_of(finding, "message"));
}

static const char *gpu_fact(const json_t *gpu)
{
	return str_fmt("%s (%s)%s", text_of(gpu, "name"), text_of(gpu, "arch"),
	               json_is_false(json_object_get(gpu, "visible")) ? ", hidden" : "");
}

static const struct list_section {
	const char *key;
	const char *section;
	const char *(*describe)(const json_t *item);
	const char *selected_as;
} list_sections[] = {
	{ "gpus", "gpus", gpu_fact, NULL },
	{ "toolkits", "installs", toolkit_fact, "toolkit" },
	{ "cudnns", "installs", cudnn_fact, "cudnn" },
	{ "findings", "findings", finding_fact, NULL },
};

/* Equal items become one fact with a count, so that seven GPUs differ from eight. */
static void add_list_facts(const json_t *report, const struct list_section *section,
                           struct strlist *facts)
{
	const json_t *selected = json_object_get(report, "selected");
	struct strlist items = { 0 };
	size_t index;
	json_t *item;

	json_array_foreach (json_object_get(report, section->key), index, item) {
		list_add(&items, section->describe(item));
		if (section->selected_as &&
		    json_equal(json_object_get(selected, section->selected_as),
		               json_object_get(item, "id")))
			list_add(facts, str_fmt("selection: %s", items.items[index]));
	}
	strlist_sort(&items);
	for (size_t i = 0, count = 1; i < items.count; i++, count++) {
		if (str_eq(items.items[i], items.items[i + 1]))
			continue;
		list_add(facts, count > 1 ? str_fmt("%s: %zu x %s", section->section, count,
		                                    items.items[i])
		                          : str_fmt("%s: %s", section->section, items.items[i]));
		count = 0;
	}
}

static struct strlist facts_of(const json_t *report)
{
	const json_t *host = json_object_get(report, "host");
	const json_t *driver = json_object_get(report, "driver");
	struct strlist facts = STRLIST(
		str_fmt("host: %s, glibc %s", text_of(host, "arch"), text_of(host, "glibc")));

	if (json_is_object(driver))
		list_add(&facts,
		         str_fmt("driver: %s for CUDA %s (kernel module %s, %s libcuda %s)",
		                 text_of(driver, "version"), text_of(driver, "cuda_version"),
		                 text_of(driver, "kernel_version"), text_of(driver, "kind"),
		                 text_of(driver, "library_version")));
	else
		list_add(&facts, "driver: none");
	for (size_t i = 0; i < ARRAY_SIZE(list_sections); i++)
		add_list_facts(report, &list_sections[i], &facts);
	if (!json_is_object(json_object_get(report, "selected")))
		list_add(&facts, "selection: none");
	return facts;
}

static const char *problem_of(const json_t *report, const json_error_t *error)
{
	if (!report && json_error_code(error) == json_error_premature_end_of_input)
		return "its report is cut off";
	if (!report)
		return str_fmt("its report is broken at line %d: %s", error->line, error->text);
	if (!json_is_integer(json_object_get(report, "schema")) ||
	    !json_is_array(json_object_get(report, "toolkits")) ||
	    !json_is_array(json_object_get(report, "cudnns")))
		return "this JSON is no report of `cudacfg detect --json`";
	if (json_integer_value(json_object_get(report, "schema")) != 1)
		return "its report is from a later cudacfg";
	return NULL;
}

/* What one label has sent so far. */
struct sender {
	const char *label;    /* "" for unlabelled lines */
	struct strlist lines; /* of the present report; they point into the text */
	size_t length;
	const char *remark; /* the first line that was no report */
	size_t reports;
};

LIST_OF(sender_list, struct sender);

struct reader {
	const char *origin;
	struct map by_label;
	struct sender_list senders;
	struct node_list *nodes;
	struct strbuf document;
};

static const char *name_for(const struct reader *reader, const struct sender *sender,
                            const char *hostname)
{
	/* srun labels by task number, which says less than the host's name. */
	if (*sender->label && (str_to_int(sender->label) < 0 || !hostname))
		return str_to_int(sender->label) < 0 ? sender->label
		                                     : str_fmt("task-%s", sender->label);
	if (!*sender->label && reader->origin && !sender->reports)
		return reader->origin;
	return hostname ? hostname : str_fmt("report-%zu", sender->reports + 1);
}

/* A report that is cut off mostly still tells whose it is. */
static const char *hostname_in(const char *document)
{
	const char *name = str_after(document, "\"hostname\": \"");

	return name && strchr(name, '"') ? str_ndup(name, strcspn(name, "\"")) : NULL;
}

static void finish_report(struct reader *reader, struct sender *sender)
{
	if (!sender->lines.count)
		return;
	reader->document.length = 0;
	for_each (const char, line, sender->lines)
		strbuf_add_bytes(&reader->document, line,
		                 strcspn(line, "\n") + (line[strcspn(line, "\n")] != '\0'));

	struct node *node = NEW(struct node);
	json_error_t error = { 0 };
	json_t *report = sender->length > MAX_REPORT
	                         ? NULL
	                         : json_loadb(reader->document.data, reader->document.length,
	                                      JSON_DISABLE_EOF_CHECK, &error);
	const char *hostname =
		json_string_value(json_object_get(json_object_get(report, "host"), "hostname"));

	node->name = name_for(reader, sender,
	                      hostname ? str_dup(hostname) : hostname_in(reader->document.data));
	node->problem =
		sender->length > MAX_REPORT
			? str_fmt("its report is larger than the limit of %d MiB", MAX_REPORT / MIB)
			: problem_of(report, &error);
	if (!node->problem && str_has(reader->document.data + error.position, "\"schema\""))
		node->problem =
			"another report follows it, and does not start on a line of its own";
	if (!node->problem) {
		node->facts = facts_of(report);
		node->target = target_of_report(report);
	}
	json_decref(report);
	list_add(reader->nodes, node);
	*sender = (struct sender){ .label = sender->label, .reports = sender->reports + 1 };
}

/* Takes "label: " off the line. JSON's own lines start with a quote or a bracket, so have none. */
static struct sender *sender_of(struct reader *reader, const char **line)
{
	const char *start = *line + strspn(*line, " ");
	size_t length = strcspn(start, ": \t\"{}[]\n");
	char label[256] = "";

	if (length && length < sizeof(label) && start[length] == ':' &&
	    strchr(" \r\n", start[length + 1])) {
		memcpy(label, start, length);
		*line = start + length + 1 + (start[length + 1] == ' ');
	}

	struct sender *sender = map_get(&reader->by_label, label);

	if (!sender) {
		sender = NEW(struct sender);
		sender->label = str_dup(label);
		map_put(&reader->by_label, sender->label, sender);
		list_add(&reader->senders, sender);
	}
	return sender;
}

/* The launchers' own lines: "pdsh@login: node3: ssh exited with exit code 255". */
static bool is_launcher(const struct sender *sender)
{
	return str_matches(sender->label, "pdsh@*|clush|srun|slurmstepd");
}

static void read_line(struct reader *reader, const char *line)
{
	struct sender *sender = sender_of(reader, &line);

	if (is_launcher(sender) && sender->label[0] != 's')
		sender = sender_of(reader, &line);
	if (line[0] == '{' || (!sender->lines.count && line[strspn(line, " \t")] == '{'))
		finish_report(reader, sender);
	if (sender->lines.count || line[strspn(line, " \t")] == '{') {
		list_add(&sender->lines, line);
		sender->length += strcspn(line, "\n");
	} else if (!sender->remark && line[strspn(line, " \t\r")] > ' ') {
		sender->remark = str_trim(
			str_ndup(line, strcspn(line, "\n") < 200 ? strcspn(line, "\n") : 200));
	}
}

void reports_read(const char *text, const char *origin, struct node_list *nodes)
{
	struct reader reader = { .origin = origin, .nodes = nodes };
	size_t before = nodes->count;

	for (const char *line = text; line && *line; line = str_after(line, "\n"))
		read_line(&reader, line);
	for_each (struct sender, sender, reader.senders)
		finish_report(&reader, sender);

	/* In a file that holds one plain report, "warning: ..." is stray output and no node. */
	const struct sender *unlabelled = map_get(&reader.by_label, "");

	for_each (struct sender, sender, reader.senders) {
		if (sender->reports || !*sender->label || is_launcher(sender) ||
		    (unlabelled && unlabelled->reports))
			continue;

		struct node *node = NEW(struct node);

		node->name = name_for(&reader, sender, NULL);
		node->problem = str_fmt("it sent no report: %s",
		                        str_or(sender->remark, "only empty lines"));
		list_add(nodes, node);
	}
	if (origin && nodes->count == before) {
		list_add(nodes, NEW(struct node));
		*nodes->items[before] =
			(struct node){ .name = origin, .problem = "it holds no report" };
	}
}
