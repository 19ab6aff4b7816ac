#include "base/asset.h"

#include "base/str.h"

const char *asset_text(const char *name)
{
	for (const struct asset *asset = assets; asset->name; asset++)
		if (str_eq(asset->name, name))
			return asset->text;
	fprintf(stderr, "cudacfg: bug: %s is not compiled in\n", name);
	abort();
}
