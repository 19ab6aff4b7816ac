#include "scan/binary/gpucode.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/cudnn.h"

enum {
	MAX_SHAPES = 1024 /* far above any real file */
};

struct reading {
	struct gpu_code *survey;
	struct shape part; /* the one being read */
	const struct code_target *place;
	enum fatbin_step after_cubin; /* that suits the place */
};

static bool is_same_code(const struct code *a, const struct code *b)
{
	return a->kind == b->kind && a->arch.sm == b->arch.sm &&
	       *a->arch.suffix == *b->arch.suffix && a->is_zstd == b->is_zstd &&
	       version_compare(a->format, b->format) == 0;
}

static size_t index_of(struct gpu_code *survey, const struct code *code)
{
	size_t index = 0;

	while (index < survey->entries.count && !is_same_code(survey->entries.items[index], code))
		index++;
	if (index == survey->entries.count)
		list_add(&survey->entries, COPY(code));
	return index;
}

static void end_part(struct reading *reading)
{
	struct gpu_code *survey = reading->survey;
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

static enum fatbin_step note_code(const struct code *code, size_t container, void *context)
{
	struct reading *reading = context;
	struct gpu_code *survey = reading->survey;

	if (container > survey->parts)
		end_part(reading);
	if (survey->entries.count == MAX_CODE_ENTRIES || survey->shapes.count == MAX_SHAPES) {
		survey->result = FATBIN_DAMAGED;
		return VISIT_NO_MORE;
	}
	reading->part.has[index_of(survey, code)] = true;
	reading->part.parts = 1;
	if (!reading->place || code_fit(code, reading->place) != FIT_NATIVE)
		return VISIT_NEXT_ENTRY;
	return reading->after_cubin;
}

/* A fetched release is deleted once it is read, and the next may get the same inode. */
const char *gpu_code_key(struct machine *machine, const char *path)
{
	struct stat status;

	return fs_stat(machine, path, &status)
	               ? str_fmt("%ju:%ju:%jd:%jd.%ld", (uintmax_t)status.st_dev,
	                         (uintmax_t)status.st_ino, (intmax_t)status.st_size,
	                         (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec)
	               : path;
}

/* NULL if the reading stopped at a cubin that fits. */
static struct gpu_code *survey_of(struct machine *machine, const char *path,
                                  struct reading *reading)
{
	const char *key = gpu_code_key(machine, path);
	struct gpu_code *survey = map_get(&machine->gpu_code, key);

	if (survey)
		return survey;
	reading->survey = survey = NEW(struct gpu_code);

	enum fatbin_result result =
		fatbin_read(machine, path, (struct fatbin_visitor){ note_code, reading });

	if (survey->result != FATBIN_DAMAGED) {
		if (result == FATBIN_STOPPED)
			return NULL;
		survey->result = result;
	}
	end_part(reading);
	if (reading->after_cubin != VISIT_NEXT_CONTAINER || !survey->parts)
		map_put(&machine->gpu_code, key, survey);
	return survey;
}

/* The context is a target, or NULL to stop at any code. */
static enum fatbin_step passes_hidden(const struct code *code, size_t container, void *context)
{
	(void)container;
	return context && code_fit(code, context) < FIT_UNKNOWN ? VISIT_NEXT_ENTRY : VISIT_NO_MORE;
}

enum fatbin_hiding gpu_code_find_hidden(struct machine *machine, const char *path,
                                        struct code_target *place)
{
	return fatbin_search(machine, path, !place,
	                     (struct fatbin_visitor){ passes_hidden, place });
}

/* Settles whether a file without any part has no code, or only none where it is usual. */
static void search_if_empty(struct machine *machine, const char *path, struct gpu_code *survey,
                            bool in_depth)
{
	if (survey->parts || survey->was_searched || (survey->result != FATBIN_READ && !in_depth))
		return;
	survey->was_searched = true;
	survey->is_hidden = gpu_code_find_hidden(machine, path, NULL) != HIDDEN_NOWHERE;
}

const struct gpu_code *gpu_code_read(struct machine *machine, const char *path)
{
	return gpu_code_read_for(machine, path, NULL, VISIT_NEXT_ENTRY);
}

const struct gpu_code *gpu_code_read_for(struct machine *machine, const char *path,
                                         const struct code_target *place,
                                         enum fatbin_step after_cubin)
{
	struct gpu_code *survey = survey_of(
		machine, path, &(struct reading){ .place = place, .after_cubin = after_cubin });

	if (survey)
		search_if_empty(machine, path, survey, false);
	return survey;
}

void gpu_code_add_part(struct gpu_code *survey, struct code_list entries)
{
	struct reading reading = { .survey = survey };

	for_each (struct code, code, entries)
		note_code(code, 0, &reading);
	end_part(&reading);
}

const struct gpu_code *gpu_code_of(struct code_list entries)
{
	struct gpu_code *survey = MAKE(struct gpu_code, .result = FATBIN_READ);

	gpu_code_add_part(survey, entries);
	return entries.count ? survey : NULL;
}

static void add_to(struct code_lists *lists, const struct code *code)
{
	arch_add(code->kind == CODE_PTX ? &lists->ptx : &lists->cubin, code->arch.sm,
	         code->arch.suffix);
}

/* Entries that differ only in their compression or format count as one here. */
static bool every_part_has(const struct gpu_code *survey, const struct code *code)
{
	for_each (struct shape, shape, survey->shapes) {
		bool has = false;

		for (size_t i = 0; i < survey->entries.count; i++) {
			const struct code *other = survey->entries.items[i];

			has |= shape->has[i] && other->kind == code->kind &&
			       other->arch.sm == code->arch.sm &&
			       *other->arch.suffix == *code->arch.suffix;
		}
		if (!has)
			return false;
	}
	return true;
}

bool gpu_code_has_common(const struct gpu_code *survey)
{
	for_each (struct code, code, survey->entries)
		if (code->kind != CODE_UNKNOWN && every_part_has(survey, code))
			return true;
	return false;
}

struct code_listing gpu_code_listing(const struct gpu_code *survey)
{
	struct code_listing listing = { .is_told = survey->result != FATBIN_DAMAGED &&
		                                   !survey->is_hidden };

	for_each (struct code, code, survey->entries) {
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
	struct gpu_code *survey = survey_of(machine, path, &(struct reading){ 0 });

	search_if_empty(machine, path, survey, in_depth);
	return gpu_code_listing(survey);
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
