#include "resolve/lookup.h"

#include "base/pool.h"

void route_add(struct route *route, struct strlist dirs, const char *via)
{
	for_each (const char, dir, dirs) {
		struct step *step = NEW(struct step);

		*step = (struct step){ dir, via };
		list_add(route, step);
	}
}
