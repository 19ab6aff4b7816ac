/* cudacfg check -r: the check before an install. */
#include "cli/report.h"

#include "base/bounds.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/products.h"
#include "cli/input.h"
#include "diagnose/list/list_review.h"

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

static bool read_lists(const struct context *context, struct package_listing *listing,
                       struct error *error)
{
	const struct options *options = context->options;
	const struct inventory *inventory = context->inventory;
	const struct python *python =
		inventory->python ? inventory->python : python_on_path(inventory);

	*listing = (struct package_listing){ context->machine,
		                             .markers = marker_values_of(inventory, python) };
	listing->markers.processor = inventory->target->processor;
	if (inventory->target->is_reported)
		listing->markers.kernel_release = listing->markers.kernel_version = NULL;
	for_each (const char, path, options->requirement)
		if (!read_list(listing, path, error))
			return false;
	return check_platform(listing, error);
}

static void print_text(const struct diagnosis *diagnosis, struct strlist omissions, bool passed)
{
	FILE *stream = passed ? stdout : stderr;

	print_verdicts(stream, diagnosis, false);
	if (!diagnosis->consumers.count)
		say_wrapped(
			stream, 0, 2,
			"The list names no framework that cudacfg knows, so nothing was judged.");
	for_each (const char, sentence, omissions)
		say_wrapped(stream, 0, 2, sentence);
	print_fix(stream, diagnosis->findings);
	print_findings(stream, diagnosis->findings, true);
	if (!passed) {
		fputc('\n', stream);
		remark("check failed");
	}
}

int check_list(const struct options *options)
{
	struct package_listing listing;
	struct context context;
	struct error error;

	if (options->import.count || options->require.count || options->cuda.count ||
	    options->cudnn.count || options->with.count || options->build.count ||
	    options->theano.count || options->root.count) {
		remark("-r judges a list, so --import, --require, --build, --cuda, --cudnn, "
		       "--with, --theano and --root do not apply");
		return STATUS_ERROR;
	}
	if (!context_open(&context, options, &error) || !context_scan_python(&context, &error) ||
	    !read_lists(&context, &listing, &error))
		return report_error(&error);

	struct diagnosis diagnosis = { .inventory = context.inventory,
		                       .silenced = context.settings.silenced };
	struct strlist omissions = diagnose_list(&diagnosis, &listing);
	bool passed = !findings_reach(diagnosis.findings,
	                              options->strict.count ? SEVERITY_WARNING : SEVERITY_ERROR);

	if (options->json.count)
		print_json(json_pack("{so so so so so}", "target",
		                     json_target(context.inventory->target), "consumers",
		                     json_consumers(diagnosis.consumers), "findings",
		                     json_findings(diagnosis.findings), "unjudged",
		                     json_texts(omissions), "table", json_text(releases_date())));
	else
		print_text(&diagnosis, omissions, passed);
	return passed ? STATUS_OK : STATUS_FAILED;
}
