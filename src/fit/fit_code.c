/* The part of fit.h that weighs the parts of GPU code. Their order never matters. */
#include "fit/fit.h"

#include "base/pool.h"

enum {
	/* Code in fewer than one of this many parts is too rare to speak for a file. */
	RARE_ONE_IN = 10
};

/* How well the parts fit, each by its best entry. */
struct tally {
	size_t parts[FIT_NATIVE + 1];
	struct version driver[FIT_NATIVE + 1]; /* that all parts of that fit need */
	size_t only_older_code;
};

static void count_shape(struct tally *tally, const struct gpu_code *code, const struct shape *shape,
                        const struct code_target *place)
{
	enum code_fit best = FIT_NONE;
	struct version least = { 0 };
	bool is_older = true;

	for (size_t i = 0; i < code->entries.count; i++) {
		const struct code *entry = code->entries.items[i];
		enum code_fit fit = shape->has[i] ? code_fit(entry, place) : FIT_NONE;

		is_older &= !shape->has[i] || (entry->arch.sm < place->sm && !*entry->arch.suffix);
		if (fit > best ||
		    (fit && fit == best && version_compare(code_driver_needed(entry), least) < 0)) {
			best = fit;
			least = code_driver_needed(entry);
		}
	}
	tally->parts[best] += shape->parts;
	if (best == FIT_NONE && is_older)
		tally->only_older_code += shape->parts;
	if (version_compare(least, tally->driver[best]) > 0)
		tally->driver[best] = least;
}

/* The best fit that enough parts reach. */
static enum code_fit prevailing_fit(const struct tally *tally, size_t enough)
{
	enum code_fit fit = FIT_NATIVE;

	for (size_t reached = 0; fit > FIT_NONE; fit--) {
		reached += tally->parts[fit];
		if (tally->parts[fit] && (fit == FIT_UNKNOWN || reached >= enough))
			break;
	}
	return fit;
}

/* Why some parts do not run on a GPU that the file is built for. */
static enum mismatch_kind kind_of_gap(const struct tally *tally, size_t tenth)
{
	if (tally->only_older_code >= tenth)
		return MISMATCH_OLDER_PARTS;
	return tally->only_older_code + tally->parts[FIT_NEWER_DRIVER] >= tenth
	               ? MISMATCH_DRIVER_FOR_PARTS
	               : MISMATCH_SOME_PARTS;
}

/* A file whose parts have architectures in common is built for those, whatever else a few have. */
static struct code_verdict weigh(const struct gpu_code *code, const struct code_target *place,
                                 bool one_part_serves)
{
	size_t tenth = (code->parts + RARE_ONE_IN - 1) / RARE_ONE_IN;
	struct tally tally = { 0 };

	for_each (struct shape, shape, code->shapes)
		count_shape(&tally, code, shape, place);

	enum code_fit fit = prevailing_fit(
		&tally, one_part_serves || tenth == 1 || !gpu_code_has_common(code) ? 1 : tenth);
	size_t served = tally.parts[FIT_NATIVE] + tally.parts[FIT_PTX];
	const enum mismatch_kind kinds[] = {
		[FIT_NONE] = served ? MISMATCH_RARE_CODE : MISMATCH_NO_CODE,
		[FIT_NEWER_DRIVER] = MISMATCH_DRIVER_FOR_CODE,
		[FIT_UNKNOWN] = MISMATCH_UNREAD_CODE,
		[FIT_PTX] = MISMATCH_ONLY_PTX,
		[FIT_NATIVE] = kind_of_gap(&tally, tenth),
	};
	struct code_verdict verdict = { .has_code = true };

	/* NVIDIA's libraries may have a cubin in several forms, so none sets the driver. */
	if (fit == FIT_PTX || (fit == FIT_NATIVE && !one_part_serves))
		verdict.driver_cuda = tally.driver[fit];
	if (fit != FIT_NATIVE || (served < code->parts && !one_part_serves))
		verdict.mismatch =
			MAKE(struct mismatch, kinds[fit],
		             .version = tally.driver[fit == FIT_NATIVE ? FIT_NEWER_DRIVER : fit],
		             .code = code, .served = served);
	return verdict;
}

static struct code_verdict unread(enum code_doubt doubt)
{
	return (struct code_verdict){ true, .mismatch = MAKE(struct mismatch, MISMATCH_UNREAD_CODE,
		                                             .doubt = doubt) };
}

/* NVIDIA's libraries choose a part by GPU, so one with a cubin that fits settles it. */
static struct code_verdict judge_file(struct machine *machine, const char *path,
                                      struct code_target *place)
{
	bool one_part_serves = is_cuda_library(path);
	const struct gpu_code *code = gpu_code_read_for(
		machine, path, place, one_part_serves ? VISIT_NO_MORE : VISIT_NEXT_CONTAINER);

	if (!code)
		return (struct code_verdict){ .has_code = true };
	if (code->result == FATBIN_DAMAGED || code->is_hidden)
		return unread(code->is_hidden ? DOUBT_HIDDEN : DOUBT_DAMAGE);
	if (!code->parts)
		return (struct code_verdict){ 0 };

	struct code_verdict verdict = weigh(code, place, one_part_serves);

	if (!verdict.mismatch || (verdict.mismatch->kind == MISMATCH_SOME_PARTS &&
	                          verdict.mismatch->served * RARE_ONE_IN >= code->parts))
		return verdict;
	/* What the parts have in common, and the message, need the entries that were skipped. */
	if ((code = gpu_code_read(machine, path))->result == FATBIN_DAMAGED)
		return unread(DOUBT_DAMAGE);
	verdict = weigh(code, place, one_part_serves);

	bool falls_short = mismatch_is_certain(verdict.mismatch) ||
	                   (verdict.mismatch && verdict.mismatch->kind == MISMATCH_RARE_CODE);
	enum fatbin_hiding hiding =
		falls_short ? gpu_code_find_hidden(machine, path, place) : HIDDEN_NOWHERE;

	if (hiding == HIDDEN_NOWHERE)
		return verdict;
	return unread(hiding == HIDDEN_FOR_LINKING ? DOUBT_LINKING : DOUBT_HIDDEN);
}

struct code_verdict fit_code(const struct needs *needs, struct code_target place)
{
	if (!needs->file)
		return needs->code ? weigh(needs->code, &place, false) : (struct code_verdict){ 0 };

	struct machine *machine = needs->machine;
	const char *key = str_fmt("%s %d %s %s", gpu_code_key(machine, needs->file), place.sm,
	                          version_label(place.driver), version_label(place.cuda));
	struct code_verdict *verdict = map_get(&machine->gpu_code, key);

	if (!verdict) {
		map_put(&machine->gpu_code, key, verdict = NEW(struct code_verdict));
		*verdict = judge_file(machine, needs->file, &place);
	}
	return *verdict;
}
