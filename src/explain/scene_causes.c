/* The part of scene.h that finds causes: among those of a signature, or where there is none. */
#include "explain/scene.h"

#include "base/pattern.h"
#include "base/pool.h"
#include "base/text.h"

/* A PyTorch for CUDA is no build for the CPU, and its release tells more. */
static void weigh_unseen_gpu(struct clue *clue, const struct scene *scene)
{
	const struct build *torch = scene_build(scene, product_named("torch"));

	if (torch && torch->cuda.count && clue_fact(clue, "torch") &&
	    (str_has(clue_fact(clue, "torch"), "+cu") || clue_fact(clue, "torch_cuda")))
		clue_put_first(clue, fit_driver_to_cuda(torch->cuda, clue_target(clue))
		                             ? "driver-too-old"
		                             : "gpu-hidden");
}

static void weigh_library(struct clue *clue, const struct scene *scene)
{
	const char *soname = clue_fact(clue, "library");
	enum truth is_brought = scene_brings(scene, soname);

	if (is_brought == NEVER && clue_cause(clue, "soname-major-mismatch")) {
		clue_put_first(clue, "soname-major-mismatch");
		list_truncate(&clue->causes, 1);
	}
	/* Without a framework, the toolkit tells which libraries the machine has. */
	if (is_brought == POSSIBLY)
		is_brought = build_loads(
			&(struct build){ .cuda = version_parse(clue_fact(clue, "nvcc")) }, soname);
	if (is_brought != POSSIBLY && clue_cause(clue, "soname-major-mismatch"))
		clue_put_first(clue, is_brought == CERTAINLY ? "lib-not-on-loader-path"
		                                             : "soname-major-mismatch");
}

static bool is_in(const struct situation *row, const struct clue *clue)
{
	return str_matches(clue->causes.items[0]->id, row->of) && clue_meets(clue, row->when) &&
	       (!row->match ||
	        pattern_is_in(signature_expand(row->match), str_or(clue->wording, clue->text))) &&
	       (!row->fix || clue_fix(clue, row->fix));
}

static void apply_situations(struct clue *clue)
{
	for_each (const struct situation, row, situations()) {
		if (!is_in(row, clue))
			continue;

		struct cause *first =
			clue_put_first(clue, str_or(row->cause, clue->causes.items[0]->id));

		clue->message = row->says ? clue_sentence(clue, row->says) : clue->message;
		if (row->fix) {
			first->own_fix = row->fix;
			first->situation = row;
			return;
		}
	}
}

void clue_weigh_causes(struct clue *clue, const struct scene *scene)
{
	if (str_eq(clue->signature->rank, "noise"))
		return;

	const struct scene_fault *fault =
		clue->signature->check ? scene_fault_for(scene, clue) : NULL;

	if (clue_wants(clue, "cpu-build") && clue_wants(clue, "fit"))
		weigh_unseen_gpu(clue, scene);
	if (clue_wants(clue, "library"))
		weigh_library(clue, scene);
	if (fault)
		clue_put_first(clue, fault->finding->id)->fault = fault;
	apply_situations(clue);
}

/* Without a line that failed, the clue points to where the log shows the package. */
static struct clue *line_about(const struct scene_fault *fault, const struct scene *scene)
{
	const struct clue *line = scene->settings.items[0];

	for_each (struct clue, setting, scene->settings)
		if (clue_fact(setting, "version") &&
		    (!clue_fact(line, "version") ||
		     str_eq(package_name_tidy(clue_fact(setting, "listed")), fault->package)))
			line = setting;
	return MAKE(struct clue, .line = line->line, .count = 1, .text = line->text,
	            .scene = scene->facts, .site_dir = line->site_dir);
}

/* The innermost of its traceback; or NULL. */
static const char *gpu_package_in(const struct clue *line)
{
	for_each (const char, name, line->packages)
		if (pattern_is_in(signature_expand("^<gpu-package>"), name))
			return name;
	return NULL;
}

static bool has_words(const char *source, const struct clue *line)
{
	return pattern_is_in(signature_expand(source), line->wording);
}

static bool fits_wording(struct clue *line, const struct signature *row)
{
	struct extent groups[PATTERN_GROUPS];
	size_t length = strlen(line->wording);
	size_t group = 0;

	if (!clue_meets(line, row->when) ||
	    !pattern_find(pattern_of(signature_expand(row->match)), line->wording, length,
	                  (struct extent){ 0, length }, groups) ||
	    (row->unless && has_words(row->unless, line)) ||
	    (row->near && !clue_fact(line, "gpu_package") && !has_words(row->near, line)))
		return false;
	for_each (const char, name, strlist_split(row->facts, " "))
		if (groups[++group].end && *name != '-')
			clue_set_fact(
				line, name,
				text_printable(str_ndup(line->wording + groups[group].start,
			                                groups[group].end - groups[group].start)));
	return true;
}

/* The first of the lines that a row fits: one that guesses a cause, or one that has none. */
static struct clue *guess_by_wording(struct clue_list lines, enum basis basis)
{
	for_each (struct clue, line, lines) {
		for_each (const struct signature, row, signatures()) {
			if (!str_eq(row->rank, "guess") ||
			    str_eq(row->causes.items[0], "not-examined") != (basis == BASIS_NONE) ||
			    !fits_wording(line, row))
				continue;
			line->signature = row;
			line->basis = basis;
			clue_interpret(line);
			return line;
		}
	}
	return NULL;
}

/* The failures; and the complaints about the GPU, unless the program failed over something else. */
static struct clue_list suspect_lines(const struct sightings *sightings, const struct clue *failure)
{
	struct clue_list lines = { 0 };

	for_each (struct clue, line, sightings->failures) {
		clue_set_fact(line, "gpu_package", gpu_package_in(line));
		if (!line_is_relay(line) && !line_is_known(line, sightings))
			list_add(&lines, line);
	}
	if (failure && failure->packages.count && !line_is_relay(failure) &&
	    !clue_fact(failure, "gpu_package") && !has_words("<gpu-word>", failure))
		return lines;
	for_each (struct clue, line, sightings->complaints)
		if (has_words("<gpu-word>", line) && !line_is_relay(line) &&
		    !line_is_known(line, sightings) && !line_is_outlived(line, sightings))
			list_add(&lines, line);
	return lines;
}

static struct clue *guess_by_versions(struct clue *failure, const struct scene_fault *fault,
                                      const struct scene *scene)
{
	static const struct signature unknown;
	struct clue *clue = failure ? failure : line_about(fault, scene);

	clue->signature = &unknown;
	clue->basis = BASIS_VERSIONS;
	clue->message = "No known message fits, but the versions in the log show a fault.";
	clue_put_first(clue, fault->finding->id)->fault = fault;
	return clue;
}

struct clue *clue_guess(const struct sightings *sightings, const struct scene *scene)
{
	struct clue *failure = last_failure(sightings);
	struct clue_list lines = suspect_lines(sightings, failure);
	const struct scene_fault *fault = scene_fault_for(scene, failure ? failure : scene->facts);
	struct clue *clue = fault ? guess_by_versions(failure, fault, scene) : NULL;

	if (!clue)
		clue = guess_by_wording(lines, BASIS_WORDING);
	for (enum basis basis = BASIS_WORDING; !clue && failure && basis <= BASIS_NONE; basis++)
		clue = guess_by_wording((struct clue_list){ (struct clue *[]){ failure, NULL }, 1 },
		                        basis);
	if (clue)
		apply_situations(clue);
	return clue;
}
