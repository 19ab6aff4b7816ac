/* A project, or a list of packages, as the subject: the check before an install. */
#include "cli/subject.h"

#include "base/bounds.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "catalog/products.h"
#include "cli/input.h"
#include "diagnose/list/list_review.h"
#include "diagnose/machine/target_faults.h"
#include "diagnose/reach.h"
#include "remedy/fold.h"
#include "scan/python/metadata.h"

const char *read_named_list(struct map *texts, const char *path, struct error *error)
{
	struct strbuf bytes = { 0 };
	struct input input;

	if (!input_open(&input, path, "waiting for a list of packages on standard input", error))
		return NULL;

	bool is_read = fd_read_all(input.fd, input.name, MAX_LIST, &bytes, error);

	input_close(&input);

	const char *text =
		is_read ? text_decode(strbuf_text(&bytes), bytes.length, input.name, error) : NULL;

	/* That is what a failed export leaves, and it must not pass for a list that works. */
	if (text && !text[strspn(text, " \t\r\n")])
		fail(error, "%s is empty", input.name);
	else if (text)
		map_put(texts, input.name, (void *)text);
	return map_get(texts, input.name) ? input.name : NULL;
}

static struct strlist names_in(struct strlist arguments)
{
	struct strlist names = { 0 };

	for_each (const char, list, arguments)
		add_tidy_names(&names, strlist_split(list, ", "));
	return names;
}

struct version python_version_named(const struct context *context)
{
	const char *text = last(context->options->python);

	return str_matches(text, "3.[0-9]*") &&
	                       !fs_exists(context->machine, fs_absolute(context->machine, text)) &&
	                       !text[strspn(text, "0123456789.")]
	               ? version_parse(text)
	               : (struct version){ 0 };
}

bool scan_for_list(struct context *context, struct error *error)
{
	return (python_version_named(context).count ? context_scan_driver
	                                            : context_scan_python)(context, error);
}

struct package_listing blank_listing(const struct context *context)
{
	const struct inventory *inventory = context->inventory;
	const struct python *python =
		inventory->python ? inventory->python : python_on_path(inventory);
	struct package_listing blank = { context->machine, marker_values_of(inventory, python),
		                         inventory->target->glibc, NEW(struct map),
		                         .trees = NEW(struct map) };

	if (python_version_named(context).count)
		blank.markers.python = python_version_named(context);
	blank.markers.processor = inventory->target->processor;
	blank.markers.extras = names_in(context->options->extra);
	blank.markers.groups = names_in(context->options->group);
	if (inventory->target->is_reported)
		blank.markers.kernel_release = blank.markers.kernel_version = NULL;
	return blank;
}

static bool check_platform(const struct package_listing *listing, struct error *error)
{
	const char *own = listing_conda_platform(listing);

	return !listing->conda_platform || str_eq(listing->conda_platform, own) ||
	       fail(error, "the list is for %.40s, but the target is %s", listing->conda_platform,
	            own);
}

static void report_no_file(struct diagnosis *diagnosis, const char *dir)
{
	struct strlist names = { 0 };

	for_each (const char, path, manifest_files_in(diagnosis->inventory->machine, dir))
		if (str_matches(path, "*.txt|*.y*ml"))
			list_add(&names, shell_quote(path));
	finding_unexamined(&diagnosis->findings, NULL,
	                   str_fmt("no usual file in %s lists the project's dependencies", dir),
	                   names.count ? str_fmt("name one of %s", strlist_join(names, ", "))
	                               : "install the project, and check the environment");
}

/* Projects often pin in requirements.txt what their pyproject.toml leaves open. */
static const char *about_other_files(struct machine *machine, const struct outlook *outlook,
                                     const struct judgement *judgement)
{
	struct strlist names = { 0 };

	for_each (const char, name,
	          STRLIST("requirements.txt", "environment.yml", "environment.yaml")) {
		const char *path = str_eq(judgement->kind, "project")
		                           ? path_join(judgement->path, name)
		                           : NULL;

		if (fs_exists(machine, path) && !map_get(outlook->asked->texts, path))
			list_add(&names, name);
	}
	return names.count ? str_fmt("%s was not read; if you install from it, name it",
	                             strlist_enumerate(names))
	                   : NULL;
}

struct reviewed {
	const struct diagnosis *diagnosis;
	const struct outlook *outlook;
};

static struct finding_list review_on(const struct target *target, void *context)
{
	const struct reviewed *list = context;
	struct inventory *inventory = COPY(list->diagnosis->inventory);
	struct diagnosis diagnosis = { .inventory = inventory,
		                       .silenced = list->diagnosis->silenced };

	inventory->target = target;
	review_list(&diagnosis, list->outlook);
	rule_target_driver(&diagnosis);
	return findings_fold(diagnosis.findings, diagnosis.silenced);
}

static struct strlist list_reach(const struct diagnosis *diagnosis, const struct outlook *outlook)
{
	struct reach_request request = { diagnosis->inventory->target, diagnosis->findings,
		                         .judge = review_on,
		                         .context = &(struct reviewed){ diagnosis, outlook } };

	for_each (struct consumer, consumer, diagnosis->consumers)
		request.has_verdict |= consumer->build || consumer->has_gpu_code ||
		                       consumer->verdict == VERDICT_WORKS;
	return reach_of(&request);
}

static void judge_outlook(const struct context *context, const struct outlook *outlook,
                          struct judgement *judgement)
{
	struct diagnosis *diagnosis = judgement->diagnosis;
	struct strlist omissions = { 0 };
	struct strlist reach = { 0 };

	if (outlook->file) {
		const struct list_review *review = diagnose_list(diagnosis, outlook);

		omissions = review_omissions(review);
		reach = list_reach(diagnosis, outlook);
		judgement->repair = repair_list(review, context->options->pypi_only.count);
		strlist_add(&omissions, about_other_files(context->machine, outlook, judgement));
	} else {
		report_no_file(diagnosis, judgement->path);
	}
	judgement->file = outlook->file;
	strlist_add_all(&judgement->remarks, reach);
	strlist_add_all(&judgement->remarks, omissions);
	if (context->options->json.count)
		judgement->report = json_pack(
			"{so so so so so so}", "target", json_target(context->inventory->target),
			"consumers", json_consumers(diagnosis->consumers), "findings",
			json_findings(diagnosis->findings), "unjudged", json_texts(omissions),
			"reach", json_texts(reach), "table", json_text(releases_date()));
}

static bool judge_files(struct context *context, const struct package_listing *blank,
                        struct strlist paths, const char *dir, struct judgement *judgement,
                        struct error *error)
{
	struct resolver *resolver = context_resolver(context, dir);
	struct outlook *outlook =
		MAKE(struct outlook, .resolver = resolver,
	             .knows_python = context->inventory->python || context->options->python.count);
	bool is_made =
		outlook_make(outlook, blank, paths, error) && check_platform(outlook->asked, error);

	judgement->diagnosis = MAKE(struct diagnosis, .inventory = context->inventory,
	                            .silenced = context->settings.silenced);
	if (is_made)
		judge_outlook(context, outlook, judgement);
	resolver_end(resolver);
	return is_made;
}

bool judge_list(struct context *context, struct judgement *judgement, struct error *error)
{
	if (!scan_for_list(context, error))
		return false;

	struct package_listing blank = blank_listing(context);
	struct strlist names = { 0 };

	for_each (const char, path,
	          judgement->path ? STRLIST(judgement->path) : context->options->requirement) {
		const char *name = read_named_list(blank.texts, path, error);

		if (!name)
			return false;
		list_add(&names, name);
	}

	const char *dir = fs_absolute(context->machine, path_dir(strlist_first(names)));

	return judge_files(context, &blank, names,
	                   str_eq(path_name(dir), "requirements") ? path_dir(dir) : dir, judgement,
	                   error);
}

bool judge_project(struct context *context, struct judgement *judgement, struct error *error)
{
	if (!scan_for_list(context, error))
		return false;
	/* An active environment may be another project's. */
	if (!context->options->python.count)
		context->inventory->python = NULL;

	struct package_listing blank = blank_listing(context);

	return judge_files(context, &blank, STRLIST(judgement->path), judgement->path, judgement,
	                   error);
}
