#include "report/reports.h"

#include <ctype.h>

#include "base/map.h"
#include "base/pool.h"
#include "report/extract.h"
#include "report/report_target.h"
#include "report/stream.h"

/* What starts a line of a banner or of a local program, and looks like a label. */
#define NO_NODES                                                                                   \
	"warning|note|notice|info|hint|tip|error|debug|usage|sh|bash|zsh|sbatch|cpu-bind|cudacfg|" \
	"tput|"                                                                                    \
	"stty|mesg|stdin|perl|module|lmod|manpath|real|user|sys"
#define FAILURE_WORDS "*error*|*fail*|*not found*|*cannot*|*ssh*|*denied*|*timed out*|*killed*"

struct reader {
	const char *origin;
	struct node_list nodes;
	struct map by_label; /* the latest node of each name or task number */
	struct map by_host;  /* the same for the host names in reports, without their domains */
	struct map blamed;
	long budget; /* of reports and of names, so that no text makes more work than a cluster */
	bool has_labelled, has_unlabelled, has_tasks; /* reports */
	size_t without_stack;                         /* unlabelled reports */
};

static bool is_within_limits(const struct reader *reader)
{
	return reader->budget >= 0 && reader->nodes.count <= MAX_NODES;
}

static bool is_task(const char *label)
{
	return str_to_int(label) >= 0;
}

/* Some releases of srun pad a task's number with zeros in labels only. */
static const char *key_for(const char *label)
{
	return is_task(label) ? str_fmt("%d", str_to_int(label)) : label;
}

static const char *without_domain(const char *host)
{
	return isdigit((unsigned char)*host) ? host : str_until(host, ".");
}

static struct node *add_node(struct reader *reader, struct node model, const char *label)
{
	struct node *node = COPY(&model);

	list_add(&reader->nodes, node);
	if (label && *label)
		map_put(&reader->by_label, key_for(label), node);
	return node;
}

static struct strlist names_in(struct reader *reader, const char *label)
{
	struct strlist names = expand_names(label, &reader->budget);

	return names.count ? names : STRLIST(str_ndup(label, strnlen(label, MAX_NODE_NAME)));
}

/* srun labels by task number, which says less than the host's name. */
static const char *name_for(const char *label, const char *hostname, size_t number)
{
	if (*label && !is_task(label))
		return number > 1 ? str_fmt("%s (report %zu)", label, number) : label;
	if (hostname)
		return hostname;
	return *label ? str_fmt("task-%s", label) : str_fmt("report-%zu", number);
}

static void add_report(struct reader *reader, struct strlist labels, const struct extract *extract,
                       size_t number)
{
	struct node model = { .problem = extract->problem };

	if (extract->report) {
		model.facts = facts_of(extract->report);
		model.target = target_of_report(extract->report);
		reader->without_stack += !*labels.items[0] &&
		                         json_is_null(json_object_get(extract->report, "selected"));
	}
	for_each (const char, name, labels) {
		model.name = name_for(name, extract->hostname, number);

		struct node *node = add_node(reader, model, name);

		if (extract->hostname && (!*name || is_task(name)))
			map_put(&reader->by_host, without_domain(extract->hostname), node);
	}
}

/* Says whether the sender sent anything like a report. */
static bool read_reports(struct reader *reader, const struct sender *sender)
{
	struct extractor extractor = { .at = sender->text };
	struct strlist labels = names_in(reader, sender->label);
	struct extract extract;
	bool follows_problem = false;
	size_t count = 0;

	while (is_within_limits(reader) && extract_next(&extractor, &extract)) {
		reader->budget -= (long)labels.count;
		/* What is left of a broken report is not further nodes. */
		if (!(extract.problem && extract.is_fragment && follows_problem))
			add_report(reader, labels, &extract, ++count);
		follows_problem = extract.problem != NULL;
		json_decref(extract.report);
	}
	reader->has_labelled |= count && *sender->label;
	reader->has_unlabelled |= count && !*sender->label;
	reader->has_tasks |= count && is_task(sender->label);
	return count;
}

/* Whether a label without a report is a node, and not "Note: " in a banner. */
static bool is_node(const struct reader *reader, const struct sender *sender)
{
	const char *label = sender->label;
	bool has_digit = strpbrk(label, "0123456789") != NULL;

	if (!*label)
		return false;
	if (sender->is_announced)
		return true;
	if (reader->has_unlabelled && !reader->has_labelled)
		return str_matches(str_lower(str_or(sender->remark, "")),
		                   has_digit ? FAILURE_WORDS : "*cudacfg*not found*");
	return has_digit || (islower((unsigned char)*label) && !str_matches(label, NO_NODES));
}

static void add_silent_node(struct reader *reader, const struct sender *sender)
{
	struct node model = { .problem = sender->remark
		                                 ? str_fmt("it sent no report: %s", sender->remark)
		                                 : "it sent no report" };

	for_each (const char, name, names_in(reader, sender->label)) {
		model.name = name_for(name, NULL, 1);
		if (!map_get(&reader->by_label, key_for(name)))
			add_node(reader, model, name);
	}
}

/* Only the launcher's first message about a node is kept; the later ones are consequences. */
static void blame(struct reader *reader, struct node *node, const struct notice *notice)
{
	if ((notice->may_be_normal && !node->problem && node->target) ||
	    !map_first_visit(&reader->blamed, str_fmt("%p", (void *)node)))
		return;
	node->problem =
		node->problem ? str_fmt("%s; %s", node->problem, notice->words) : notice->words;
}

static void blame_host(struct reader *reader, const char *host, const struct notice *notice)
{
	struct node *node = map_get(&reader->by_label, host);

	if (!node)
		node = map_get(&reader->by_host, without_domain(host));
	blame(reader, node ? node : add_node(reader, (struct node){ .name = host }, host), notice);
}

/* `host` may be NULL. */
static void blame_task(struct reader *reader, const char *task, const char *host,
                       const struct notice *notice)
{
	struct node *node = map_get(&reader->by_label, key_for(task));

	if (!node)
		node = add_node(reader, (struct node){ .name = name_for(task, NULL, 1) }, task);
	if (host && str_eq(key_for(str_or(str_skip(node->name, "task-"), "")), key_for(task))) {
		node->name = host;
		map_put(&reader->by_host, without_domain(host), node);
	}
	blame(reader, node, notice);
}

static struct strlist expand(struct reader *reader, const char *set)
{
	/* srun's word where the hosts are too many to look up. */
	return set && !str_eq(set, "Unknown") ? expand_names(set, &reader->budget)
	                                      : (struct strlist){ 0 };
}

static void apply_notice(struct reader *reader, const struct notice *notice)
{
	struct strlist hosts = expand(reader, notice->hosts);
	struct strlist tasks = expand(reader, notice->tasks);

	if (tasks.count && (reader->has_tasks || !reader->has_unlabelled || !hosts.count)) {
		/* Which task ran where is known only for one host, or for one task on each. */
		for (size_t i = 0; i < tasks.count; i++)
			blame_task(reader, tasks.items[i],
			           hosts.count == tasks.count ? hosts.items[i]
			           : hosts.count == 1         ? hosts.items[0]
			                                      : NULL,
			           notice);
		return;
	}
	for_each (const char, host, hosts)
		blame_host(reader, host, notice);
	if (!hosts.count && map_first_visit(&reader->blamed, notice->words))
		add_node(reader,
		         (struct node){ .name = notice->launcher, .problem = notice->words }, NULL);
}

/*
 * Without labels, the launcher's name for a node need not be the one in its report. Then the exits
 * with status 1 are normal if as many reports have no stack.
 */
static bool exits_are_explained(struct reader *reader, struct notice_list notices)
{
	size_t exits = 0;

	if (reader->has_labelled || !reader->without_stack)
		return false;
	for_each (struct notice, notice, notices)
		if (notice->may_be_normal)
			exits += expand(reader, str_or(notice->tasks, notice->hosts)).count;
	return exits <= reader->without_stack;
}

static bool read_stream(struct reader *reader, const struct stream *stream)
{
	struct sender_list silent = { 0 };

	for_each (struct sender, sender, stream->senders)
		if (!read_reports(reader, sender))
			list_add(&silent, sender);
	if (reader->nodes.count == 1 && reader->has_unlabelled && reader->origin)
		reader->nodes.items[0]->name = reader->origin;
	for_each (struct sender, sender, silent)
		if (is_node(reader, sender))
			add_silent_node(reader, sender);

	bool are_explained = exits_are_explained(reader, stream->notices);

	for_each (struct notice, notice, stream->notices)
		if (!notice->may_be_normal || !are_explained)
			apply_notice(reader, notice);
	return is_within_limits(reader);
}

void reports_read(const char *text, const char *origin, struct node_list *nodes)
{
	/* A node takes from the budget for its report, its label, and its host and task in a
	 * notice. */
	struct reader reader = { .origin = origin, .budget = 4L * MAX_NODES };
	struct node whole = { .name = str_or(origin, "standard input") };
	struct stream stream;

	if (!stream_split(text, &stream) || !read_stream(&reader, &stream))
		whole.problem = str_fmt("it has more than the limit of %d nodes, reports or "
		                        "messages of a launcher",
		                        MAX_NODES);
	else if (!reader.nodes.count)
		whole.problem = "it holds no report";
	if (whole.problem) {
		reader.nodes = (struct node_list){ 0 };
		add_node(&reader, whole, NULL);
	}
	for_each (struct node, node, reader.nodes)
		list_add(nodes, node);
}
