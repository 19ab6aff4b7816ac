#include "plan/exclusions.h"

#include "base/pool.h"
#include "catalog/components.h"
#include "catalog/cuda.h"

/* One release of one package. */
struct row {
	const char *version;
	const struct mismatch *mismatch; /* NULL if it is not to be shut out */
	const char *text;                /* of the mismatch */
};

LIST_OF(row_list, struct row);

static void exclude(struct exclusion_list *list, const char *name, const char *spec,
                    const char *reason)
{
	list_add(list, MAKE(struct exclusion, name, spec, reason));
}

const char *exclusions_spec(struct exclusion_list exclusions, const char *name)
{
	const char *spec = "";

	for_each (struct exclusion, exclusion, exclusions)
		if (str_eq(exclusion->name, name))
			spec = spec_and(spec, exclusion->spec);
	return spec;
}

static const char *reason_of(const struct row *row)
{
	return str_fmt("%s %s", row->version, row->text);
}

/* How many rows at one end fail in a way that releases beyond them will too. */
static size_t failing_at_end(struct row_list rows, enum lean lean)
{
	size_t count = 0;

	for (; count < rows.count; count++) {
		const struct row *row =
			rows.items[lean == LEAN_EARLIER ? count : rows.count - 1 - count];

		if (!row->mismatch || mismatch_lean(row->mismatch) != lean)
			break;
	}
	return count;
}

/* The rows come newest first. */
static void exclude_rows(struct exclusion_list *list, const char *name, struct row_list rows)
{
	size_t first = failing_at_end(rows, LEAN_EARLIER);
	size_t end = rows.count - failing_at_end(rows, LEAN_LATER);

	if (!rows.count || str_eq(exclusions_spec(*list, name), NO_VERSION))
		return;
	if (first == rows.count || !end) {
		exclude(list, name, NO_VERSION, reason_of(rows.items[end ? first - 1 : 0]));
		return;
	}
	if (first)
		exclude(list, name, str_fmt("<%s", rows.items[first - 1]->version),
		        reason_of(rows.items[first - 1]));
	for (size_t i = first; i < end; i++)
		if (rows.items[i]->mismatch)
			exclude(list, name, str_fmt("!=%s", rows.items[i]->version),
			        reason_of(rows.items[i]));
	if (end < rows.count)
		exclude(list, name, str_fmt(">=%s", rows.items[end - 1]->version),
		        reason_of(rows.items[end]));
}

/* Why nothing that is built with that major runs on the target, as a clause; or NULL. */
static const char *against_major(struct version major, const struct target *target)
{
	const struct mismatch *mismatch = fit_worst(&(struct needs){ .cuda = major }, target);

	return mismatch ? str_fmt("whatever needs this %s", mismatch_text(mismatch)) : NULL;
}

/* `numbered` names the packages whose version is that of their CUDA. */
static void exclude_majors(struct exclusion_list *list, const struct target *target,
                           struct strlist numbered, bool has_wheels)
{
	for_each (const char, major, wheel_majors()) {
		const char *reason = against_major(version_parse(major), target);

		if (!reason)
			continue;
		for_each (const char, name, numbered)
			if (!*exclusions_spec(*list, name))
				exclude(list, name, str_fmt("<%s", major), reason);
		for_each (const struct component, component, components()) {
			const char *wheel = wheel_for(str_fmt("%s.so", component->library),
			                              version_parse(major));

			if (wheel && has_wheels && !*exclusions_spec(*list, wheel))
				exclude(list, wheel, NO_VERSION, reason);
		}
	}
}

static struct row_list cudnn_rows(const char *wheel, const struct target *target)
{
	struct row_list rows = { 0 };

	for_each (const struct release, release,
	          releases_of(str_replace(wheel, "_", "-"), target->processor)) {
		const struct mismatch *mismatch = cudnn_release_mismatch(
			version_parse(release->version), release->cuda, target);

		list_add(&rows, MAKE(struct row, release->version, mismatch,
		                     mismatch ? mismatch_text(mismatch) : NULL));
	}
	return rows;
}

/* A defect of an extra spares those who do without it. */
static const struct mismatch *failure_of(const struct build *build, const struct target *target)
{
	struct build plain = *build;

	plain.defect = NULL;

	const struct mismatch *mismatch =
		problem_mismatch(&(struct problem){ .target = target }, &plain);

	return mismatch_is_certain(mismatch) ? mismatch : NULL;
}

/* The tag of a build of the same version that works, or NULL. */
static const char *working_variant(const struct build *build, const struct target *target)
{
	for_each (const struct build, other, builds_of(build->product, target->processor))
		if (other->tag && str_eq(other->version, build->version) &&
		    !failure_of(other, target))
			return other->tag;
	return NULL;
}

/* A companion's leader counts as its need, since that is shut out in the same way. */
static bool needs_excluded(struct exclusion_list list, const struct build *build)
{
	for_each (struct requirement, need, build->needs)
		if (!specs_meet(exclusions_spec(list, need->name), need->spec) ||
		    str_eq(exclusions_spec(list, need->name), NO_VERSION) ||
		    (str_eq(need->name, build->product->leader) && spec_pin(need->spec)))
			return true;
	return false;
}

/* Where a project has only builds for the CPU, those are what its users mean. */
static void exclude_project(struct exclusion_list *list, const struct build *any,
                            const struct target *target, bool pypi_only)
{
	struct row_list rows = { 0 };
	bool has_cuda = false;

	for_each (const struct build, build, builds_of(any->product, target->processor)) {
		if (build->tag || !str_eq(build->project, any->project))
			continue;

		const struct mismatch *mismatch = failure_of(build, target);
		const char *tag = mismatch && !pypi_only ? working_variant(build, target) : NULL;
		const char *loss =
			tag ? str_fmt("; no range can spare its +%s build, which works", tag) : "";

		if (tag && needs_excluded(*list, build))
			mismatch = NULL;
		has_cuda |= build->cuda.count > 0;
		list_add(&rows, MAKE(struct row, build->version, mismatch,
		                     mismatch ? str_fmt("%s%s", build_mismatch_text(mismatch), loss)
		                              : NULL));
	}
	if (has_cuda)
		exclude_rows(list, package_name_tidy(any->project), rows);
}

/* The installer knows glibc itself. */
static const struct target *without_glibc(const struct target *target)
{
	struct target *copy = COPY(target);

	copy->glibc.count = 0;
	return copy;
}

struct exclusion_list exclusions_for(const struct target *target, bool pypi_only)
{
	struct exclusion_list list = { 0 };
	struct map seen = { 0 };

	target = without_glibc(target);
	exclude_majors(&list, target, packages_numbered_as_cuda(), true);
	for_each (const char, major, wheel_majors()) {
		const char *wheel = wheel_for("libcudnn.so", version_parse(major));

		exclude_rows(&list, wheel, cudnn_rows(wheel, target));
	}
	for_each (const struct product, product, products())
		for_each (const struct build, build, builds_of(product, target->processor))
			if (map_first_visit(&seen, build->project))
				exclude_project(&list, build, target, pypi_only);
	return list;
}

struct exclusion_list exclusions_for_conda(const struct target *target)
{
	struct exclusion_list list = { 0 };
	const char *wheel = NULL;

	target = without_glibc(target);
	exclude_majors(&list, target, STRLIST("cuda_version"), false);
	/* conda's cuDNN is numbered as the wheels are. The longest list of those tells most. */
	for_each (const char, major, wheel_majors())
		if (!against_major(version_parse(major), target)) {
			const char *own = wheel_for("libcudnn.so", version_parse(major));

			if (!wheel ||
			    cudnn_rows(own, target).count > cudnn_rows(wheel, target).count)
				wheel = own;
		}
	if (wheel)
		exclude_rows(&list, "cudnn", cudnn_rows(wheel, target));
	return list;
}
