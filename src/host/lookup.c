#include "host/lookup.h"

#include "base/pool.h"

void route_add(struct route *route, struct strlist dirs, const char *via)
{
	for_each (const char, dir, dirs) {
		list_add(route, MAKE(struct search_dir, dir, via));
	}
}
