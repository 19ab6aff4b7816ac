#include "host/lookup.h"

#include "base/pool.h"

void route_add(struct route *route, struct strlist dirs, const char *via)
{
	for_each (const char, dir, dirs) {
		struct search_dir *entry = NEW(struct search_dir);

		*entry = (struct search_dir){ dir, via };
		list_add(route, entry);
	}
}
