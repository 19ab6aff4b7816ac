/* A list of packages as the subject: the check before an install. */
#include "cli/subject.h"

#include "base/bounds.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/products.h"
#include "cli/input.h"
#include "diagnose/list/list_review.h"
#include "scan/python/metadata.h"

static bool read_list(struct package_listing *listing, const char *path, struct error *error)
{
	struct strbuf bytes = { 0 };
	struct input input;

	if (!input_open(&input, path, "waiting for a list of packages on standard input", error))
		return false;

	bool is_read = fd_read_all(input.fd, input.name, MAX_LIST, &bytes, error);

	input_close(&input);

	const char *text =
		is_read ? text_decode(strbuf_text(&bytes), bytes.length, input.name, error) : NULL;

	/* That is what a failed export leaves, and it must not pass for a list that works. */
	if (text && !*str_trim(text))
		return fail(error, "%s is empty", input.name);
	return text && listing_add_text(listing, text, input.name, error);
}

static bool check_platform(const struct package_listing *listing, struct error *error)
{
	const char *own = str_eq(listing->markers.processor, "x86_64")
	                          ? "linux-64"
	                          : str_fmt("linux-%s", listing->markers.processor);

	return !listing->conda_platform || str_eq(listing->conda_platform, own) ||
	       fail(error, "the list is for %s, but the target is %s", listing->conda_platform,
	            own);
}

static bool read_lists(const struct context *context, struct strlist paths,
                       struct package_listing *listing, struct error *error)
{
	const struct inventory *inventory = context->inventory;
	const struct python *python =
		inventory->python ? inventory->python : python_on_path(inventory);

	*listing = (struct package_listing){ context->machine,
		                             .markers = marker_values_of(inventory, python) };
	listing->markers.processor = inventory->target->processor;
	if (inventory->target->is_reported)
		listing->markers.kernel_release = listing->markers.kernel_version = NULL;
	for_each (const char, path, paths)
		if (!read_list(listing, path, error))
			return false;
	return check_platform(listing, error);
}

bool judge_list(struct context *context, struct judgement *judgement, struct error *error)
{
	struct package_listing listing;

	if (!context_scan_python(context, error) ||
	    !read_lists(context,
	                judgement->path ? STRLIST(judgement->path) : context->options->requirement,
	                &listing, error))
		return false;

	struct diagnosis *diagnosis = MAKE(struct diagnosis, .inventory = context->inventory,
	                                   .silenced = context->settings.silenced);

	judgement->diagnosis = diagnosis;
	judgement->remarks = diagnose_list(diagnosis, &listing);
	if (context->options->json.count)
		judgement->report = json_pack(
			"{so so so so so}", "target", json_target(context->inventory->target),
			"consumers", json_consumers(diagnosis->consumers), "findings",
			json_findings(diagnosis->findings), "unjudged",
			json_texts(judgement->remarks), "table", json_text(releases_date()));
	return true;
}
