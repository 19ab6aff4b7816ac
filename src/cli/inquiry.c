#include "cli/inquiry.h"

#include "base/path.h"
#include "cli/subject.h"
#include "remedy/package_names.h"

/*
 * A framework's bare name stands for its build with CUDA, in the form that the table
 * would install.
 */
static struct requirement *shaped(const struct requirement *entry, struct build_list builds)
{
	struct requirement *copy = COPY(entry);

	copy->build = NULL;
	for_each (const struct build, build, builds) {
		const struct requirement *word = entry_parse(build_requirement(build));

		if (build->product != product_named(entry->name) || entry->extras.count)
			continue;
		copy->name = word->name;
		copy->written = word->written;
		copy->extras = word->extras;
	}
	return copy;
}

/* The wheels of the runtime and of cuDNN are numbered as those are. */
static void add_limit(struct inquiry *inquiry, const char *library, const char *spec)
{
	for_each (const char, cuda, spec ? wheel_majors() : (struct strlist){ 0 })
		list_add(&inquiry->entries,
		         MAKE(struct requirement, wheel_for(library, version_parse(cuda)),
		              spec_for_pip(spec), .is_optional = true));
}

/* The frameworks that are installed come along, and every installed release stays where it fits. */
static const struct package_listing *add_installed(struct inquiry *inquiry)
{
	const struct question *question = inquiry->question;
	struct package_listing *kept = installed_listing(question->inventory, question->python);
	struct requirement_list all = kept->entries;
	struct problem problem = question_problem(question, true);

	kept->entries = (struct requirement_list){ 0 };
	for_each (struct requirement, entry, all)
		if (!requirement_on(inquiry->entries, entry->name))
			list_add(&kept->entries, entry);
	for_each (struct wish, wish, problem.wishes) {
		struct requirement *entry = wish->present && !wish->is_named
		                                    ? entry_parse(build_requirement(wish->present))
		                                    : NULL;

		if (entry)
			list_add(&inquiry->entries, MAKE(struct requirement, entry->name, "",
			                                 entry->written, .extras = entry->extras));
	}
	return kept;
}

const struct list_review *review_newest(const struct inquiry *inquiry,
                                        const struct package_listing *kept, bool knows_python,
                                        struct error *error)
{
	struct outlook *outlook =
		MAKE(struct outlook, inquiry->resolver, .knows_python = knows_python,
	             .locked = kept, .further = inquiry->entries);

	if (!outlook_make(outlook, &inquiry->blank, inquiry->files, error))
		return NULL;
	for_each (struct requirement, entry, outlook->asked->entries)
		if (entry->build || !str_eq(outlook->file, outlook->asked->file)) {
			fail(error, "advise takes a list for pip; for %s, run cudacfg fix",
			     outlook->file);
			return NULL;
		}
	return diagnose_list(MAKE(struct diagnosis, inquiry->question->inventory,
	                          .silenced = inquiry->context->settings.silenced),
	                     outlook);
}

static bool has_no_wheel(const struct inquiry *inquiry, const struct requirement *entry)
{
	const struct requirement *release = listing_entry(inquiry->start->listing, entry->name);

	return release && entry_is_source(release);
}

/*
 * A package such as transformers brings what runs on the GPU only with an extra. uv says which of
 * the usual ones exist, and the first of those is kept. Returns whether there is any.
 */
static bool try_extras(struct inquiry *inquiry, struct strlist extras,
                       const struct package_listing *kept, bool knows_python)
{
	struct requirement_list bare = { 0 };
	bool has_any = false;

	for_each (struct requirement, entry, inquiry->entries) {
		if (entry->extras.count || entry->is_optional || has_no_wheel(inquiry, entry))
			continue;
		entry->extras = extras;
		list_add(&bare, entry);
	}

	struct outlook outlook = { inquiry->resolver, .knows_python = knows_python, .locked = kept,
		                   .further = inquiry->entries };

	if (bare.count)
		outlook_make(&outlook, &inquiry->blank, inquiry->files, NULL);
	for_each (struct requirement, entry, bare) {
		const struct requirement *release =
			outlook.resolution.exact
				? listing_entry(outlook.resolution.exact, entry->name)
				: NULL;

		entry->extras = STRLIST(release ? strlist_first(release->extras) : NULL);
		has_any |= entry->extras.count > 0;
	}
	return has_any;
}

/* An extra for an older CUDA that still suits is better than one that names none. */
static bool add_gpu_extras(struct inquiry *inquiry, const struct package_listing *kept,
                           bool knows_python)
{
	const struct target *target = inquiry->question->inventory->target;
	int newest = cuda_for_target(target, (struct stack_wish){ .cuda = inquiry->question->cuda })
	                     .part[0];
	bool older_suits =
		!inquiry->question->cuda &&
		cuda_for_target(target, (struct stack_wish){ .cuda = str_fmt("%d", newest - 1) })
			.count;
	struct strlist first = { 0 };

	for_each (const char, extra, gpu_extras(newest))
		strlist_add(&first, older_suits && str_matches(extra, "cuda|gpu") ? NULL : extra);
	return try_extras(inquiry, first, kept, knows_python) ||
	       (older_suits && try_extras(inquiry, gpu_extras(newest - 1), kept, knows_python));
}

/* One such as torch-geometric leaves its framework to the user, and only its name tells which. */
static bool add_namesakes(struct inquiry *inquiry)
{
	size_t before = inquiry->entries.count;

	for_each (const struct product, product, products())
		for_each (struct requirement, entry, inquiry->question->entries)
			if (!product->leader && str_has(entry->name, product_key(product)) &&
			    !requirement_on(inquiry->entries, product_key(product)))
				list_add(&inquiry->entries,
				         entry_pinned(product_key(product), NULL));
	return inquiry->entries.count > before;
}

static bool start_with_extras(struct inquiry *inquiry, const struct package_listing *kept,
                              bool knows_python, struct error *error)
{
	inquiry->start = review_newest(inquiry, kept, knows_python, error);
	if (!inquiry->start || !inquiry->start->outlook->resolution.exact ||
	    inquiry->start->products.count)
		return inquiry->start;
	if (add_namesakes(inquiry) ||
	    (!review_uses_cuda(inquiry->start) && add_gpu_extras(inquiry, kept, knows_python)))
		inquiry->start = review_newest(inquiry, kept, knows_python, error);
	return inquiry->start;
}

struct search_result search_within(const struct inquiry *inquiry, bool keeps_ranges)
{
	struct search_request request = { inquiry->start, .pypi_only = true, .pins_all = true };

	for_each (struct requirement, entry, inquiry->start->outlook->asked->entries) {
		struct requirement *range = COPY(entry);

		range->is_optional = true;
		range->place = NULL;
		if (*entry->spec && (keeps_ranges || entry->is_optional))
			list_add(&request.fixed, range);
	}
	request.pypi_only = !listing_tagged_index(inquiry->start->outlook->asked);
	return search_releases(&request);
}

bool answer_by_search(const struct context *context, const struct question *question,
                      struct answer *answer, struct error *error)
{
	struct inquiry inquiry = { context, question, .blank = blank_listing(context) };
	struct problem of_table = question_problem(question, false);
	struct build_list builds =
		of_table.wishes.count ? plan_solve(&of_table) : (struct build_list){ 0 };
	bool knows_python = question->python || question->names_python;

	for_each (const char, path, context->options->requirement) {
		const char *name = read_named_list(inquiry.blank.texts, path, error);

		if (!name)
			return false;
		list_add(&inquiry.files, name);
	}
	inquiry.resolver = context_resolver(
		context, inquiry.files.count
				 ? path_dir(fs_absolute(context->machine, inquiry.files.items[0]))
				 : NULL);
	if (!inquiry.files.count) {
		map_put(inquiry.blank.texts, NO_FILE, (void *)"");
		list_add(&inquiry.files, NO_FILE);
	}
	if (!version_agrees(inquiry.blank.markers.python, question->python_version, 2))
		inquiry.blank.markers.python = question->python_version;
	for_each (struct requirement, entry, question->entries)
		list_add(&inquiry.entries, shaped(entry, builds));
	add_limit(&inquiry, "libcudart.so", question->cuda);
	add_limit(&inquiry, "libcudnn.so", question->cudnn);

	bool has_started = start_with_extras(
		&inquiry, question->python ? add_installed(&inquiry) : NULL, knows_python, error);

	if (has_started)
		*answer = search_for_answer(&inquiry);
	resolver_end(inquiry.resolver);
	return has_started;
}
