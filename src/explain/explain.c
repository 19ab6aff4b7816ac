/* The stages from a log to its explanation. */
#include "explain/scene.h"

static struct explanation conclude(struct logtext *log, const struct target *target)
{
	struct sightings sightings = matcher_end(log);
	const struct scene *scene = scene_of(&sightings, target);
	struct clue_list clues = clues_weigh(&sightings);
	bool is_explained = false;

	for_each (struct clue, clue, clues) {
		clue_weigh_causes(clue, scene);
		is_explained |= clue_is_telling(clue);
	}

	struct clue *guess = is_explained ? NULL : clue_guess(&sightings, scene);

	if (guess)
		list_add(&clues, guess);
	clues = clues_arrange(clues);
	for_each (struct clue, clue, clues)
		clue_tailor(clue, scene);
	return (struct explanation){ clues, sightings.omissions };
}

struct explanation explain_text(const char *bytes, size_t length)
{
	struct logtext *log = matcher_begin();

	logtext_feed(log, bytes, length);
	return conclude(log, NULL);
}

bool explain_stream(int fd, const char *name, const struct target *target,
                    struct explanation *explanation, struct error *error)
{
	struct logtext *log = matcher_begin();
	bool complete = logtext_feed_stream(log, fd, name, error);

	*explanation = conclude(log, target);
	return complete;
}

struct clue_list explain_output(const char *output)
{
	struct clue_list recognised = { 0 };

	for_each (struct clue, clue, explain_text(output, strlen(output)).clues)
		if (clue->basis == BASIS_SIGNATURE && !clue->is_aside)
			list_add(&recognised, clue);
	return recognised;
}
