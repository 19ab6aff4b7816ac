#include "scan/binary/gpucode.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/cudnn.h"
#include "host/fatbin.h"

enum {
	/* Both are far above any real file. */
	MAX_CODES = 128,
	MAX_SHAPES = 1024,
	/* Code for a GPU in fewer than one of this many parts is too rare to count. */
	RARE_ONE_IN = 10,
};

/* The parts that have the same entries. */
struct shape {
	bool has[MAX_CODES];
	size_t parts;
};

/* A whole file's code. */
struct survey {
	LIST_OF(code_list, struct code) codes; /* each different one */
	LIST_OF(shape_list, struct shape) shapes;
	size_t parts;
	enum fatbin_result result;
	bool was_searched, hides_code;
};

struct reading {
	struct survey *survey;
	struct shape part; /* the one being read */
	const struct code_target *stop_for;
	bool stops_in_any_part;
	struct version driver; /* that the cubin at which it stopped needs */
};

static bool is_same_code(const struct code *a, const struct code *b)
{
	return a->kind == b->kind && a->arch.sm == b->arch.sm &&
	       *a->arch.suffix == *b->arch.suffix && a->is_zstd == b->is_zstd &&
	       version_compare(a->format, b->format) == 0;
}

static size_t index_of(struct survey *survey, const struct code *code)
{
	size_t index = 0;

	while (index < survey->codes.count && !is_same_code(survey->codes.items[index], code))
		index++;
	if (index == survey->codes.count) {
		list_add(&survey->codes, NEW(struct code));
		*survey->codes.items[index] = *code;
	}
	return index;
}

static void end_part(struct reading *reading)
{
	struct survey *survey = reading->survey;
	struct shape *same = NULL;

	if (!reading->part.parts)
		return;
	for_each (struct shape, shape, survey->shapes)
		if (memcmp(shape->has, reading->part.has, sizeof(shape->has)) == 0)
			same = shape;
	if (!same) {
		same = NEW(struct shape);
		memcpy(same->has, reading->part.has, sizeof(same->has));
		list_add(&survey->shapes, same);
	}
	same->parts++;
	survey->parts++;
	reading->part = (struct shape){ 0 };
}

static bool note_code(const struct code *code, size_t container, void *context)
{
	struct reading *reading = context;
	struct survey *survey = reading->survey;

	if (container > survey->parts)
		end_part(reading);
	if (survey->codes.count == MAX_CODES || survey->shapes.count == MAX_SHAPES) {
		survey->result = FATBIN_DAMAGED;
		return false;
	}
	reading->part.has[index_of(survey, code)] = true;
	reading->part.parts = 1;
	if (!reading->stop_for || (container && !reading->stops_in_any_part) ||
	    code_fit(code, reading->stop_for) != FIT_NATIVE)
		return true;
	reading->driver = code_driver_needed(code);
	return false;
}

/* Hard links are one file. */
static const char *file_key(struct machine *machine, const char *path)
{
	struct stat status;

	return fs_stat(machine, path, &status)
	               ? str_fmt("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
	               : path;
}

/* NULL if the reading stopped at a cubin that fits. */
static struct survey *survey_of(struct machine *machine, const char *path, struct reading *reading)
{
	const char *key = file_key(machine, path);
	struct survey *survey = map_get(&machine->gpu_code, key);

	if (survey)
		return survey;
	reading->survey = survey = NEW(struct survey);
	reading->stops_in_any_part = is_cuda_library(path);

	enum fatbin_result result =
		fatbin_read(machine, path, (struct fatbin_visitor){ note_code, reading });

	if (survey->result != FATBIN_DAMAGED) {
		if (result == FATBIN_STOPPED)
			return NULL;
		survey->result = result;
	}
	end_part(reading);
	map_put(&machine->gpu_code, key, survey);
	return survey;
}

/* The context is a target, or NULL to stop at any code. */
static bool passes_hidden(const struct code *code, size_t container, void *context)
{
	(void)container;
	return context && code_fit(code, context) < FIT_UNKNOWN;
}

static enum fatbin_hiding find_hidden(struct machine *machine, const char *path,
                                      struct code_target *target)
{
	return fatbin_search(machine, path, !target,
	                     (struct fatbin_visitor){ passes_hidden, target });
}

/* Settles whether a file without any part has no code, or only none where it is usual. */
static void search_if_empty(struct machine *machine, const char *path, struct survey *survey,
                            bool in_depth)
{
	if (survey->parts || survey->was_searched || (survey->result != FATBIN_READ && !in_depth))
		return;
	survey->was_searched = true;
	survey->hides_code = find_hidden(machine, path, NULL) != HIDDEN_NOWHERE;
}

static void add_to(struct code_lists *lists, const struct code *code)
{
	arch_add(code->kind == CODE_PTX ? &lists->ptx : &lists->cubin, code->arch.sm,
	         code->arch.suffix);
}

/* Entries that differ only in their compression or format count as one here. */
static bool every_part_has(const struct survey *survey, const struct code *code)
{
	for_each (struct shape, shape, survey->shapes) {
		bool has = false;

		for (size_t i = 0; i < survey->codes.count; i++) {
			const struct code *other = survey->codes.items[i];

			has |= shape->has[i] && other->kind == code->kind &&
			       other->arch.sm == code->arch.sm &&
			       *other->arch.suffix == *code->arch.suffix;
		}
		if (!has)
			return false;
	}
	return true;
}

static struct code_listing listing_of(const struct survey *survey)
{
	struct code_listing listing = { .is_told = survey->result != FATBIN_DAMAGED &&
		                                   !survey->hides_code };

	for_each (struct code, code, survey->codes) {
		listing.is_told &= code->kind != CODE_UNKNOWN;
		if (code->kind == CODE_UNKNOWN)
			continue;
		add_to(&listing.any, code);
		if (every_part_has(survey, code))
			add_to(&listing.common, code);
		if (version_compare(code_made_by(code), listing.cuda) > 0)
			listing.cuda = code_made_by(code);

		struct version *driver =
			code->kind == CODE_PTX ? &listing.ptx_driver : &listing.cubin_driver;

		if (version_compare(code_driver_needed(code), *driver) > 0)
			*driver = code_driver_needed(code);
	}
	return listing;
}

struct code_listing gpu_code_list(struct machine *machine, const char *path, bool in_depth)
{
	struct survey *survey = survey_of(machine, path, &(struct reading){ 0 });

	search_if_empty(machine, path, survey, in_depth);
	return listing_of(survey);
}

/* How well the parts fit: each by its best entry. */
struct tally {
	size_t parts[FIT_NATIVE + 1];
	struct version driver[FIT_NATIVE + 1]; /* that all parts of that fit need */
	size_t only_older_code;
};

static void count_shape(struct tally *tally, const struct survey *survey, const struct shape *shape,
                        const struct code_target *target)
{
	enum code_fit best = FIT_NONE;
	struct version least = { 0 };
	bool is_older = true;

	for (size_t i = 0; i < survey->codes.count; i++) {
		const struct code *code = survey->codes.items[i];
		enum code_fit fit = shape->has[i] ? code_fit(code, target) : FIT_NONE;

		is_older &= !shape->has[i] || (code->arch.sm < target->sm && !*code->arch.suffix);
		if (fit > best ||
		    (fit == best && version_compare(code_driver_needed(code), least) < 0)) {
			best = fit;
			least = code_driver_needed(code);
		}
	}
	tally->parts[best] += shape->parts;
	if (best == FIT_NEWER_DRIVER || (best == FIT_NONE && is_older))
		tally->only_older_code += shape->parts;
	if (version_compare(least, tally->driver[best]) > 0)
		tally->driver[best] = least;
}

/* A file whose parts have architectures in common is built for those, whatever else a few have. */
static struct code_verdict weigh(const struct survey *survey, const struct code_target *target,
                                 bool any_part_serves)
{
	struct code_lists common = listing_of(survey).common;
	bool ignores_rare_code = !any_part_serves && (common.cubin.count || common.ptx.count);
	struct tally tally = { 0 };
	enum code_fit fit = FIT_NATIVE;
	size_t reached = 0;

	for_each (struct shape, shape, survey->shapes)
		count_shape(&tally, survey, shape, target);
	for (; fit > FIT_NONE; fit--) {
		reached += tally.parts[fit];
		if (tally.parts[fit] && (fit == FIT_UNKNOWN || !ignores_rare_code ||
		                         reached * RARE_ONE_IN >= survey->parts))
			break;
	}
	return (struct code_verdict){ .has_code = survey->parts,
		                      .fit = fit,
		                      .parts = survey->parts,
		                      .served = tally.parts[FIT_NATIVE] + tally.parts[FIT_PTX],
		                      .lags = tally.only_older_code * RARE_ONE_IN >= survey->parts,
		                      .doubt = DOUBT_KIND,
		                      .driver = tally.driver[fit] };
}

static struct code_verdict unknown_fit(enum code_doubt doubt)
{
	return (struct code_verdict){ .has_code = true, .fit = FIT_UNKNOWN, .doubt = doubt };
}

static struct code_verdict judge(struct machine *machine, const char *path,
                                 struct code_target *target)
{
	struct reading reading = { .stop_for = target };
	struct survey *survey = survey_of(machine, path, &reading);

	if (!survey)
		return (struct code_verdict){ .has_code = true,
			                      .fit = FIT_NATIVE,
			                      .parts = 1,
			                      .served = 1,
			                      .driver = reading.driver };
	search_if_empty(machine, path, survey, false);
	if (survey->result == FATBIN_DAMAGED || survey->hides_code)
		return unknown_fit(survey->result == FATBIN_DAMAGED ? DOUBT_DAMAGE : DOUBT_HIDDEN);

	struct code_verdict verdict = weigh(survey, target, is_cuda_library(path));
	enum fatbin_hiding hiding = verdict.has_code && verdict.fit < FIT_UNKNOWN
	                                    ? find_hidden(machine, path, target)
	                                    : HIDDEN_NOWHERE;

	if (hiding == HIDDEN_NOWHERE)
		return verdict;
	return unknown_fit(hiding == HIDDEN_FOR_LINKING ? DOUBT_LINKING : DOUBT_HIDDEN);
}

struct code_verdict gpu_code_judge(struct machine *machine, const char *path,
                                   struct code_target target)
{
	const char *key = str_fmt("%s %d %s %s", file_key(machine, path), target.sm,
	                          version_label(target.driver), version_label(target.cuda));
	struct code_verdict *verdict = map_get(&machine->gpu_code, key);

	if (!verdict) {
		map_put(&machine->gpu_code, key, verdict = NEW(struct code_verdict));
		*verdict = judge(machine, path, &target);
	}
	return *verdict;
}

struct code_target code_target_of(const struct target *target, int sm)
{
	struct code_target place = { .sm = sm };

	if (target->driver)
		place.driver = target->driver->cuda;
	return place;
}

struct code_lists code_typical(struct code_listing listing)
{
	if (!listing.common.cubin.count)
		return listing.any;
	return (struct code_lists){ listing.common.cubin, listing.common.ptx.count
		                                                  ? listing.common.ptx
		                                                  : listing.any.ptx };
}

static const char *arches_text(struct arch_list arches)
{
	struct strlist names = arch_names(arches, "sm_");
	bool as_range = names.count > 2;

	for_each (const struct known_arch, known, cuda_tables()->arches)
		if (known->sm > arches.items[0]->sm &&
		    known->sm < arches.items[arches.count - 1]->sm)
			as_range &=
				known->tegra ||
				any_cubin_runs_on(arches, &(struct code_target){ .sm = known->sm });
	return as_range ? str_fmt("%s to %s", names.items[0], names.items[names.count - 1])
	                : strlist_enumerate(names);
}

const char *code_lists_text(struct code_lists lists)
{
	if (!lists.cubin.count)
		return lists.ptx.count ? str_fmt("%s, as PTX", arches_text(lists.ptx)) : "no GPU";
	return str_fmt("%s%s", arches_text(lists.cubin),
	               lists.ptx.count ? str_fmt(", with PTX for %s", arches_text(lists.ptx)) : "");
}

const char *gpu_code_beside(struct machine *machine, const char *path, struct gpu_list gpus)
{
	return str_fmt("built for %s; %s",
	               code_lists_text(code_typical(gpu_code_list(machine, path, false))),
	               gpus_stated(gpus));
}

struct gpu_list gpus_with_fit(struct machine *machine, const char *path,
                              const struct target *target, enum code_fit fit)
{
	struct gpu_list gpus = { 0 };

	for_each (struct gpu, gpu, target->gpus) {
		struct code_verdict verdict =
			gpu->sm ? gpu_code_judge(machine, path, code_target_of(target, gpu->sm))
				: (struct code_verdict){ 0 };

		if (verdict.has_code && verdict.fit == fit)
			list_add(&gpus, gpu);
	}
	return gpus;
}

const char *cublas_code_file(const struct toolkit *toolkit)
{
	const struct copy *cublas = copy_among(toolkit->copies, "libcublas");

	return cublas ? cublas->path : NULL;
}

const char *cudnn_part_that_tells(const char *path)
{
	struct version version = library_name_version(path);
	const struct cudnn_family *family =
		is_library_of(path, "libcudnn") ? cudnn_family_of(version) : NULL;
	const char *stem = family ? str_fmt("libcudnn_%s", family->tells_gpus) : NULL;

	if (!stem || str_eq(library_stem(path_name(path)), stem))
		return NULL;
	return str_fmt("%s/%s.so.%d", path_dir(path), stem, version.part[0]);
}

const char *cudnn_code_file(const struct cudnn *cudnn)
{
	const char *dir = path_dir(cudnn->library->path);

	return str_or(cudnn_part_that_tells(path_join(dir, cudnn->library->soname)),
	              cudnn->library->path);
}
