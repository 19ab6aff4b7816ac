#include "scan/installs/picks.h"

#include "base/pool.h"
#include "catalog/cuda.h"

static const char *place_named_by(struct machine *machine, const char *word)
{
	if (word[0] == '/') {
		struct strlist matches = fs_glob(machine, "/", word);

		return matches.count ? matches.items[matches.count - 1] : NULL;
	}
	if (str_eq(word, "PATH"))
		return fs_which(machine, "nvcc");
	return strlist_first(strlist_split(env_get(machine, word), ";"));
}

struct pick_list build_tool_picks(const struct inventory *inventory)
{
	struct pick_list picks = { 0 };

	for_each (const struct build_tool, tool, cuda_tables()->build_tools) {
		struct pick *pick =
			MAKE(struct pick, tool->name, .first_variable = tool->order.items[0]);

		for_each (const char, word, tool->order) {
			pick->path = place_named_by(inventory->machine, word);
			pick->via = word[0] == '/' ? "default" : word;
			if (pick->path)
				break;
		}
		pick->toolkit = inventory_toolkit_of(inventory, pick->path);
		list_add(&picks, pick);
	}
	return picks;
}

const struct pick *pick_of(struct pick_list picks, const char *tool)
{
	for_each (struct pick, pick, picks)
		if (str_eq(pick->tool, tool))
			return pick;
	return NULL;
}
