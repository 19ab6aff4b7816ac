#include "select/with.h"

#include "base/path.h"
#include "scan/installs/copies.h"
#include "scan/installs/trust.h"

/* Why the copy does not meet the requirement, as the end of "its cuRAND ..."; or NULL. */
static const char *objection(const struct wanted *wanted, const struct copy *copy)
{
	if (wanted->spec && !version_matches(copy->version, wanted->spec))
		return copy->version.count ? str_fmt("is %s", version_text(copy->version))
		                           : "is of an unknown release";
	return copy->header ? NULL : str_fmt("has no %s", wanted->component->header);
}

static struct copy *own_copy(const struct inventory *inventory, const struct toolkit *toolkit,
                             const struct component *component)
{
	struct copy *copy = copy_of_toolkit(inventory->machine, &toolkit->install, component);
	const struct listed_copy *listed = copy ? copy_at(inventory, component, copy->path) : NULL;

	if (!listed)
		return NULL;
	copy->version = listed->copy.version;
	return copy;
}

/* One that is released apart from the toolkit may lie anywhere. Our Python's is best, and
 * another environment's worst. */
static struct copy *copy_elsewhere(const struct inventory *inventory, const struct toolkit *toolkit,
                                   const struct wanted *wanted)
{
	struct listed_copy *best = NULL;
	int best_rank = 0;

	for_each (struct listed_copy, listed, list_copies_of(inventory, wanted->component)) {
		const char *dir = path_dir(listed->copy.path);
		int rank = inventory->python && path_within(dir, inventory->python->prefix)
		                   ? 2
		                   : !listed->owner || listed->owner->system == PACKAGES_OF_DEBIAN;

		if (objection(wanted, &listed->copy) ||
		    file_open_paths(inventory->machine, listed->copy.path).count ||
		    version_differs(listed->cuda, toolkit->install.version, 1))
			continue;
		if (!best || rank > best_rank ||
		    (rank == best_rank &&
		     version_compare(listed->copy.version, best->copy.version) > 0)) {
			best = listed;
			best_rank = rank;
		}
	}
	return best ? &best->copy : NULL;
}

struct install_mismatch *choose_required(const struct fitting *fitting, struct candidate *candidate)
{
	const struct inventory *inventory = fitting->inventory;
	struct wanted_list unmet = { 0 };
	struct strlist reasons = { 0 };

	for_each (const struct wanted, wanted, fitting->request->with) {
		const struct component *component = wanted->component;
		struct copy *copy = own_copy(inventory, candidate->toolkit, component);
		const char *fault = copy ? objection(wanted, copy) : "is missing";

		if (fault)
			copy = component->in_toolkit
			               ? NULL
			               : copy_elsewhere(inventory, candidate->toolkit, wanted);
		if (copy) {
			list_add(&candidate->required, copy);
			continue;
		}
		list_add(&unmet, wanted);
		list_add(&reasons, str_fmt("its %s %s", component->name, fault));
	}
	if (!unmet.count)
		return NULL;

	struct install_mismatch *mismatch =
		reject(&candidate->toolkit->install, "component-missing",
	               str_fmt("it must have %s, but %s", strlist_enumerate(wanted_texts(unmet)),
	                       strlist_enumerate(reasons)),
	               REMEDY_COMPONENTS);

	mismatch->by_request = true;
	mismatch->unmet = unmet;
	return mismatch;
}
