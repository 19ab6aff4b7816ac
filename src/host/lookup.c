#include "host/lookup.h"

#include "base/pool.h"

void route_add(struct route *route, struct strlist dirs, const char *via)
{
	for_each (const char, dir, dirs)
		list_add(route, MAKE(struct search_dir, dir, via));
}

void lookup_add(struct lookup *lookup, struct machine *machine, const char *path,
                struct search_dir from)
{
	if (!lookup->path) {
		lookup->path = path;
		lookup->via = from.via;
		lookup->dir = from.dir;
	} else if (!fs_same(machine, path, lookup->path)) {
		if (!lookup->displaced && str_matches(from.via, "rpath|runpath"))
			lookup->displaced = path;
		if (!fs_is_among(machine, path, lookup->shadowed))
			list_add(&lookup->shadowed, path);
	}
}
