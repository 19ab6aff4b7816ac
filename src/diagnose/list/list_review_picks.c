/* The part of list_review.h that judges the builds that the installer takes. */
#include "diagnose/list/list_review.h"

static const char *listed_spec(const struct list_review *review, const char *name)
{
	return str_or(requirements_spec(review->listing->entries, name), "");
}

/* What the list and its frameworks ask of a wheel; NULL if nothing brings it. */
static const char *brought(const struct list_review *review, const char *wheel)
{
	const char *spec = wheel && listing_entry(review->listing, wheel) ? "" : NULL;

	for_each (const struct build, pick,
	          review->listing->is_complete ? (struct build_list){ 0 } : review->picks)
		if (wheel && requirements_spec(pick->needs, wheel))
			spec = spec_and(str_or(spec, ""), requirements_spec(pick->needs, wheel));
	return spec ? spec_and(spec, listed_spec(review, wheel)) : NULL;
}

static const struct release *cudnn_brought(const struct list_review *review, struct version cuda)
{
	const char *wheel = wheel_for("libcudnn.so", cuda);
	const char *spec = brought(review, wheel);

	return spec ? cudnn_wheel_for(wheel, spec, review->problem.target->processor, NULL) : NULL;
}

/* Whether the list installs the library. cuDNN's wheel depends on the wheel of cuBLAS. */
static bool is_brought(const struct list_review *review, const struct build *build,
                       const char *soname)
{
	const struct release *cudnn = cudnn_brought(review, build->cuda);

	if (is_library_of(soname, "libcudnn") && cudnn)
		return version_agrees(version_parse(cudnn->version), library_name_version(soname),
		                      1);
	return brought(review, wheel_for(soname, build->cuda)) ||
	       (cudnn && is_library_of(soname, "libcublas"));
}

static bool brings_any_wheel(const struct list_review *review)
{
	for_each (const struct build, pick, review->picks)
		if (build_cudnn(pick) && requirement_on(pick->needs, build_cudnn(pick)->name))
			return true;
	return listed_version(review->listing, "nvidia_cudnn_cu*").count;
}

/* Another machine may have the libraries, unless the list shows that it relies on wheels. */
static void report_absent(struct list_review *review, const struct consumer *consumer,
                          struct strlist absent)
{
	const struct target *target = review->diagnosis->inventory->target;
	bool is_elsewhere = target->gpus_are_given || target->is_reported || !target->gpus.count;
	bool is_certain = !is_elsewhere || brings_any_wheel(review);
	struct finding *finding = review_report(
		review, consumer, "component-missing",
		is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
		str_fmt("needs %s, which the list does not bring", strlist_enumerate(absent)));

	finding->is_unexamined = !is_certain;
	finding_show(finding, "%s",
	             target->is_reported ? "the target's own libraries were not considered"
	                                 : "this machine's loader does not find that either");
}

static void check_libraries(struct list_review *review, const struct consumer *consumer,
                            const struct build *build)
{
	const struct inventory *inventory = review->diagnosis->inventory;
	const struct target *target = inventory->target;
	struct strlist absent = { 0 };
	bool uses_wheels = false;

	for_each (const char, soname, build_libraries(build)) {
		uses_wheels |= is_brought(review, build, soname);
		if (!is_brought(review, build, soname) &&
		    (target->is_reported || !loader_find(inventory->loader, soname)->path))
			list_add(&absent, soname);
	}
	if (absent.count)
		report_absent(review, consumer, absent);
	else if (uses_wheels &&
	         version_matches(version_parse(build->version), build->product->blind))
		review_report(review, consumer, "lib-not-on-loader-path", SEVERITY_NOTE,
		              "does not look in NVIDIA's wheels by itself; after the install, "
		              "cudacfg fix prints the LD_LIBRARY_PATH for it")
			->leaves_doubt = false;
}

/* Installers apply the cuDNN range only with the extra, but the framework checks it itself. */
static bool is_too_old_for(const struct build *build, const struct release *cudnn)
{
	const char *spec = build->cudnn_elsewhere ? build->cudnn_elsewhere->spec : NULL;
	struct version least = version_first(spec_lowest(spec), 2);
	struct version given = version_first(version_parse(cudnn->version), 2);

	return version_agrees(least, given, 1) && version_compare(given, least) < 0;
}

static void check_cudnn(struct list_review *review, struct consumer *consumer,
                        const struct build *build)
{
	const char *wheel = wheel_for("libcudnn.so", build->cuda);
	const struct release *cudnn = cudnn_brought(review, build->cuda);

	if (!build_cudnn(build) && !build->cudnn_elsewhere)
		return;
	if (cudnn && is_too_old_for(build, cudnn))
		review_report(review, consumer, "wrong-python-package", SEVERITY_ERROR,
		              str_fmt("needs %s, but gets %s",
		                      requirement_text(build->cudnn_elsewhere), cudnn->version));
	else if (cudnn)
		review_mismatch(review, consumer,
		                cudnn_release_mismatch(version_parse(cudnn->version), cudnn->cuda,
		                                       review->problem.target));
	else if (brought(review, wheel) && !review->listing->is_complete)
		review_unexamined(review, consumer,
		                  str_fmt("gets a cuDNN that is not in cudacfg's table of %s",
		                          releases_date()));
}

/* An installer sees neither files that overwrite each other nor builds for another CUDA. */
static void check_clashes(struct list_review *review, const struct consumer *consumer,
                          const struct build *build)
{
	struct build declared = *build;

	if (!build->product->leader)
		declared.lacks = (struct requirement_list){ 0 };
	for_each (const struct build, other, review->picks) {
		struct build theirs = *other;

		if (other->product == build->product)
			return;
		theirs.lacks = (struct requirement_list){ 0 };
		if (builds_clash(&theirs, &declared))
			finding_show(
				review_report(review, consumer, "wrong-python-package",
			                      SEVERITY_ERROR,
			                      str_fmt("does not go with %s", build_label(other))),
				"%s", builds_clash(&theirs, &declared));
	}
}

static void check_listed_wheels(struct list_review *review, const struct consumer *consumer,
                                const struct build *build)
{
	for_each (struct requirement, need, build->needs)
		for_each (struct requirement, entry, review->listing->entries)
			if (wheels_overlap(need->name, entry->name) && !entry->is_optional &&
			    !findings_reach(
				    consumer_findings(consumer, review->diagnosis->findings),
				    SEVERITY_ERROR))
				review_report(
					review, consumer, "wrong-python-package", SEVERITY_ERROR,
					str_fmt("needs %s, whose files the list's %s overwrites",
				                requirement_text(need), requirement_text(entry)))
					->steps =
					STEPS(listing_entry(review->outlook->asked, entry->name)
				                      ? step_advise("take %s out of the list",
				                                    entry->written)
				                      : NULL);
}

/* Another package may limit an open range, so only an exact pin is sure to fail. */
static void check_unstated_needs(struct list_review *review, const struct consumer *consumer,
                                 const struct build *build)
{
	struct requirement_list declared = { 0 };

	for_each (const struct build, pick, review->picks)
		for_each (struct requirement, need, pick->needs)
			list_add(&declared, need);
	for_each (struct requirement, lack, build->lacks) {
		const char *allowed = spec_and(listed_spec(review, lack->name),
		                               str_or(requirements_spec(declared, lack->name), ""));
		bool comes = review->listing->is_complete
		                     ? listing_entry(review->listing, lack->name) != NULL
		                     : review->listing->entries.count > 1 ||
		                               build->product->libraries.count;

		if (wheel_component(lack->name) || product_named(lack->name))
			continue;
		if (!specs_meet(lack->spec, allowed))
			review_report(review, consumer, "wrong-python-package", SEVERITY_ERROR,
			              str_fmt("needs %s, although it does not say so",
			                      requirement_text(lack)));
		else if (comes && spec_allows(allowed, BEYOND_ANY_RELEASE))
			review_report(review, consumer, "wrong-python-package", SEVERITY_WARNING,
			              str_fmt("needs %s, which neither it nor the list asks for",
			                      requirement_text(lack)));
	}
}

static bool brings_own_libraries(const struct list_review *review, const struct build *build)
{
	if (!build->product->libraries.count)
		return true;
	if (review->listing->is_complete)
		return false;
	for_each (struct listed, listed, review->products)
		if (listed->product == build->product && !build->product->install)
			return listed->has_extra &&
			       (!build->cudnn.count || listed->has_cudnn_extra ||
			        cudnn_brought(review, build->cuda));
	return false;
}

/* The resolver has done this for an exact listing. */
static void check_wheel_exists(struct list_review *review, const struct consumer *consumer,
                               const struct build *build)
{
	const struct mismatch *mismatch =
		build_mismatch_to_install(build, review->problem.target, review->problem.python);

	if (mismatch && mismatch->kind == MISMATCH_PYTHON && !review->outlook->knows_python)
		review_report(review, consumer, mismatch_id(mismatch), SEVERITY_WARNING,
		              mismatch_text(mismatch))
			->steps = STEPS(step_advise(
			"use a Python that it has a wheel for, and name that with --python"));
	else
		review_mismatch(review, consumer, mismatch);
}

void review_pick(struct list_review *review, struct consumer *consumer, const struct build *build)
{
	const struct mismatch *mismatch = build_mismatch_to_run(build, review->problem.target);

	review_mismatch(review, consumer, mismatch);
	if (build->release && !review->listing->is_complete)
		check_wheel_exists(review, consumer, build);
	check_clashes(review, consumer, build);
	if (mismatch_is_certain(mismatch))
		return;
	if (build->defect)
		review_report(review, consumer, "wrong-python-package", SEVERITY_ERROR,
		              build->defect);
	check_listed_wheels(review, consumer, build);
	check_unstated_needs(review, consumer, build);
	check_cudnn(review, consumer, build);
	if (!brings_own_libraries(review, build))
		check_libraries(review, consumer, build);
	if (build->is_from_document)
		review_report(review, consumer, "gpu-code-unknown", SEVERITY_NOTE,
		              "was judged by its makers' documents, not by the wheel")
			->leaves_doubt = false;
}
