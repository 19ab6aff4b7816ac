#include "cli/cli.h"

#include "cli/input.h"
#include "report/reports.h"

static struct strlist facts_in(struct fact_list facts, const char *section)
{
	struct strlist found = { 0 };

	for_each (const struct fact, fact, facts)
		if (str_eq(fact->section, section))
			list_add(&found, fact->text);
	return found;
}

static void print_fact(const char *section, char sign, const char *fact)
{
	const char *start = str_fmt("  %-10s%c ", section, sign);

	say(stdout, "%s", start);
	say_wrapped(stdout, strlen(start), strlen(start) + 2, fact);
}

static void print_groups(struct group_list groups)
{
	for_each (struct group, group, groups) {
		bool is_first = group == groups.items[0];

		say_lines(stdout, is_first ? "" : "\n");
		say_in(stdout, STYLE_BOLD, "%s", fold_names(group->names));
		say(stdout, " (%zu %s): %s\n", group->names.count,
		    group->names.count == 1 ? "report" : "reports",
		    !is_first          ? "differs"
		    : groups.count > 1 ? "the reference"
		                       : "no differences");
		for_each (const char, section, fact_sections()) {
			for_each (const char, fact, facts_in(group->lacks, section))
				print_fact(section, '-', fact);
			for_each (const char, fact, facts_in(group->adds, section))
				print_fact(section, '+', fact);
		}
	}
}

static json_t *json_differences(const struct group *group)
{
	json_t *differences = json_array();

	for_each (const char, section, fact_sections()) {
		struct strlist removed = facts_in(group->lacks, section);
		struct strlist added = facts_in(group->adds, section);

		if (removed.count || added.count)
			json_array_append_new(differences,
			                      json_pack("{ss so so}", "section", section, "removed",
			                                json_texts(removed), "added",
			                                json_texts(added)));
	}
	return differences;
}

static void print_as_json(struct group_list groups, struct node_list nodes)
{
	json_t *list = json_array();
	json_t *broken = json_array();

	for_each (struct group, group, groups)
		json_array_append_new(list, json_pack("{so so}", "nodes", json_texts(group->names),
		                                      "differences", json_differences(group)));
	for_each (struct node, node, nodes)
		if (node->problem)
			json_array_append_new(broken,
			                      json_pack("{so so}", "node", json_text(node->name),
			                                "problem", json_text(node->problem)));
	print_json(json_pack("{so so}", "groups", list, "broken", broken));
}

int diff_command(const struct options *options)
{
	struct node_list nodes = { 0 };
	bool any_broken = false;
	struct error error;

	for_each (const char, path, options->operands.count ? options->operands : STRLIST("-"))
		if (!input_read_reports(path, &nodes, &error))
			return report_error(&error);

	struct group_list groups = reports_group(nodes);

	if (groups.count && !groups.items[groups.count - 1]->is_compared) {
		remark("the reports have more than the limit of %d differences; compare fewer at a "
		       "time",
		       MAX_DIFFERENCES);
		return STATUS_ERROR;
	}
	if (options->json.count)
		print_as_json(groups, nodes);
	else
		print_groups(groups);
	for_each (struct node, node, nodes) {
		if (node->problem && !options->json.count) {
			say_lines(stdout, groups.count && !any_broken ? "\n" : "");
			say_in(stdout, STYLE_BAD, "%s", node->name);
			say(stdout, ": ");
			say_wrapped(stdout, strlen(node->name) + 2, 2, node->problem);
		}
		any_broken |= node->problem != NULL;
	}
	if (!groups.count) {
		remark("there is no report of `cudacfg detect --json` to compare");
		return STATUS_ERROR;
	}
	return groups.count > 1 || any_broken ? STATUS_FAILED : STATUS_OK;
}
